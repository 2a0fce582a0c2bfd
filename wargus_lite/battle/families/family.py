"""A family's battles at one difficulty and team size."""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from wargus_lite.battle.families.armies import Plan, Squad
from wargus_lite.battle.families.splits import DIFFICULTIES, FAMILIES, Variant, split_of
from wargus_lite.battle.scenarios.reader import DATA, placement, stock_types
from wargus_lite.battle.scenarios.scenario import Scenario
from wargus_lite.battle.scenarios.schema import UnitType, behaviour_fields, derive_type
from wargus_lite.battle.scenarios.terrain import HEIGHT, TILES, WIDTH
from wargus_lite.battle.types import ENEMY, TEAM
from wargus_lite.common.arguments import flag, one_of, whole_number
from wargus_lite.common.errors import InputError
from wargus_lite.common.jit import specialise
from wargus_lite.common.rng import seed_word

SMALLEST_TEAM, LARGEST_TEAM = 5, 32
# Under reward="shares" a loss earns at most 10, and a win at least 20 - 5 - 1.
REWARDS = {"kill": 10.0, "friendly_kill": -5.0, "death": -1.0, "win": 20.0}
_LAST_NUMBER = 2**24 - 1
_NEW_UNITS = {
    (TEAM, "archer"): "crossbowman",
    (TEAM, "footman"): "pikeman",
    (ENEMY, "archer"): "ranger",
    (ENEMY, "knight"): "lancer",
    (ENEMY, "tower"): "cannon_tower",
}
# For those that charge, shoot, wait, plunder, and fight whoever they meet.
_USUAL_ENEMIES = (
    ("rush", "focus", "raid"),
    ("rush", "focus", "kite"),
    ("guard",) * 3,
    ("rush", "focus", "raid"),
    ("rush", "rush", "focus"),
)
_NEW_ENEMIES = (
    ("stalk", "dodge"),
    ("stalk", "dodge"),
    ("hunt",) * 2,
    ("dodge",) * 2,
    ("stalk", "dodge"),
)
_kernels: dict[str, Callable[..., None]] = {}


@dataclass(frozen=True)
class Family:
    """The `Maker` of those of a family's battles that have the same rows."""

    name: str
    difficulty: str
    sizes: range  # of the team
    mirrored: bool
    rows: str | None  # the split, if it has rows of its own

    def scenario(self, number: int) -> Scenario:
        rules = _rules(self.name)
        ground, units = self._generate(number, np.empty(TILES, np.uint8))
        kinds = _roster(self)[0]
        looks = tuple(str(_types()[kind].like) for kind in kinds)
        settings = {
            "fog": rules.FOG,
            "moves": True,
            "terrain": True,
            "mana": True,
            "reward": "shares",
        }
        name = f"{self.name}:{number}"
        return Scenario(
            name,
            ground,
            units,
            kinds,
            looks,
            rules.MAX_STEPS[self.difficulty],
            dict(REWARDS),
            settings,
        )

    def lay_out(self, number: int, grid: np.ndarray) -> np.ndarray:
        return self._generate(number, grid)[1]

    def ground_key(self, number: int) -> int:
        return -(FAMILIES.index(self.name) + 1) * (_LAST_NUMBER + 1) - number

    def checked(self, number: object) -> int:
        number = whole_number("a family's battle", number, 0, _LAST_NUMBER)
        if _own_rows(split_of(number)) != self.rows:
            home = ":".join(filter(None, (self.name, split_of(number))))
            raise InputError(f"battle {number} has other units than these; it is one of {home}")
        return number

    def _generate(self, number: int, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        plan = _plan(self, split_of(number))
        ground = np.empty((HEIGHT, WIDTH), np.uint8)
        units = np.zeros(len(plan.stock), plan.stock.dtype)
        word = np.array([seed_word(number)], np.uint64)
        scratch = np.empty((2, HEIGHT + 2), np.int64)
        arrays = word, plan, ground, units, grid.reshape(HEIGHT + 2, -1), scratch
        if self.name not in _kernels:
            _kernels[self.name] = specialise(_rules(self.name).generate, *arrays)
        _kernels[self.name](*arrays)
        return ground, units


def family(name: str, split: str | None, variant: Variant) -> Family:
    difficulty = "normal" if variant.difficulty is None else variant.difficulty
    one_of("difficulty", difficulty, DIFFICULTIES)
    if flag("mirrored", variant.mirrored) and name != "skirmish":
        raise InputError(f"only skirmish can be mirrored, not {name}")
    if variant.mirrored and difficulty != "normal":
        raise InputError(f"mirrored armies are equal, so they cannot be {difficulty}")
    low, high = _sizes(_rules(name).TEAM_SIZE if variant.team_size is None else variant.team_size)
    if split == "larger":
        low, high = high + 1, 2 * high
    if high > LARGEST_TEAM:
        doubled = ", as larger has with that team_size," * (split == "larger")
        raise InputError(
            f"a team of {high:,}{doubled} is too large for the map; the most is {LARGEST_TEAM}"
        )
    return Family(name, difficulty, range(low, high + 1), bool(variant.mirrored), _own_rows(split))


def _sizes(size: Any) -> tuple[int, int]:
    if isinstance(size, range) and size and size.step == 1:
        size = size[0], size[-1]
    ends = size if isinstance(size, list | tuple) and len(size) == 2 else (size, size)
    try:
        low, high = (whole_number("team_size", end, SMALLEST_TEAM, np.inf) for end in ends)
    except InputError:
        low, high = 1, 0
    if low > high:
        raise InputError(
            f"team_size is a whole number from {SMALLEST_TEAM} to {LARGEST_TEAM}, "
            f"or the least and the most, as (6, 9); not {size!r}"
        )
    return low, high


def _own_rows(split: str | None) -> str | None:
    return split if split in ("larger", "new-units") else None


def _rules(name: str) -> Any:
    return import_module(f"{__package__}.{name.replace('-', '_')}")


@cache
def _types() -> dict[str, UnitType]:
    tables = tomllib.loads((DATA / "family_units.toml").read_text(encoding="utf-8"))
    stock = stock_types()
    return stock | {name: derive_type(name, table, stock) for name, table in tables.items()}


@lru_cache(maxsize=256)
def _roster(family: Family) -> tuple[Any, ...]:
    """Each row's type, and then the first four parts of a `Plan`."""
    rules = _rules(family.name)
    squads: Sequence[Squad] = rules.MIRRORED_SQUADS if family.mirrored else rules.SQUADS
    counts = np.array(
        [
            [
                [max(round(share * size), each.least) for share in (each.low, each.high)]
                for each in squads
            ]
            for size in family.sizes
        ]
    )
    armed = [each.side == TEAM and _types()[each.kind].attack_cycles > 0 for each in squads]
    counts[:, 0] = 0
    rows = counts[..., 1].max(axis=0)
    rows[0] = np.max(family.sizes - counts[:, armed, 0].sum(axis=1))
    if family.mirrored:
        rows = np.tile(rows[: len(rows) // 2], 2)
    swaps = _NEW_UNITS if family.rows == "new-units" else {}
    types = [
        (swaps.get((TEAM if family.mirrored else each.side, each.kind), each.kind), each.side)
        for each, count in zip(squads, rows, strict=True)
        for _ in range(count)
    ]
    stock = np.array([placement(_types()[kind], side) for kind, side in types])
    kin = np.array([types.index(entry) for entry in types])
    return tuple(kind for kind, _ in types), stock, kin, np.cumsum([0, *rows]), counts


@lru_cache(maxsize=256)
def _plan(family: Family, split: str | None) -> Plan:
    pools = _NEW_ENEMIES if split == "new-enemies" else _USUAL_ENEMIES
    behaviours = np.array([[behaviour_fields(name)[0] for name in pool] for pool in pools])
    strength, twist = map(float, _rules(family.name).LEVELS[family.difficulty])
    _, stock, kin, starts, counts = _roster(family)
    sizes = np.array(family.sizes)
    ridges = split == "new-ground"
    return Plan(
        stock, kin, starts, counts, sizes, behaviours, strength, twist, ridges, family.mirrored
    )
