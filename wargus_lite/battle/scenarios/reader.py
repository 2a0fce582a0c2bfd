"""Reading a scenario from TOML."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from wargus_lite.battle.scenarios import checks, schema
from wargus_lite.battle.scenarios.scenario import MAX_SIDE, MAX_UNITS, Scenario
from wargus_lite.battle.scenarios.schema import Group, ScenarioFile, UnitType
from wargus_lite.battle.types import ENEMY, PLACEMENT, TEAM, Missile, Terrain
from wargus_lite.common.errors import InputError

DATA = Path(__file__).parent / "data"
MAX_BYTES = 2**20
SYMBOLS = {
    ".": Terrain.GRASS,
    ",": Terrain.ROAD,
    "T": Terrain.FOREST,
    "~": Terrain.WATER,
    "#": Terrain.ROCK,
}


@cache
def stock_types() -> dict[str, UnitType]:
    tables = tomllib.loads((DATA / "units.toml").read_text(encoding="utf-8"))
    return {name: schema.parse(UnitType, table | {"like": name}) for name, table in tables.items()}


def read_scenario(path: Path) -> Scenario:
    """Raises InputError with the file, the place and the cause of the first mistake."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"a scenario file may hold at most {MAX_BYTES:,} bytes")
        return parse_scenario(path.read_text(encoding="utf-8-sig"), path.stem)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except RecursionError:
        raise InputError(f"{path}: its brackets are nested too deeply") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_scenario(text: str, name: str = "custom", trusted: bool = False) -> Scenario:
    """A `trusted` battle is not checked to be playable, which spares loading SciPy's labelling."""
    file = schema.parse(ScenarioFile, _tables(text))
    ground = parse_ground(file.ground)
    count = sum(len(group.at) for group in (*file.team, *file.enemy))
    if count > MAX_UNITS:
        raise InputError(f"{count:,} units are placed; the limit is {MAX_UNITS}")
    types = dict(stock_types())
    for type_name, table in file.types.items():
        types[type_name] = schema.derive_type(type_name, table, types)
    placed = []
    for side, label, groups in ((TEAM, "team", file.team), (ENEMY, "enemy", file.enemy)):
        for number, group in enumerate(groups, 1):
            if group.type not in types:
                cause = schema.unknown("unit type", group.type, types)
                raise InputError(f"{label} #{number}.type: {cause}")
            for x, y in group.at:
                place = f"{label} #{number}: the {group.type} at [{x}, {y}]"
                if group.target and file.win == "all":
                    raise InputError(f'{place} is a target, but win is "all"')
                checks.on_open_ground(ground, x, y, types[group.type].size, place)
                _check_arrival(group, types[group.type], file.max_cycles, place)
                unit = _place(file, group, types[group.type], side, x, y)
                placed.append((unit, group.type, place))
    placed.sort(key=lambda entry: (entry[0]["side"], entry[0]["attack_cycles"] == 0))
    units, kinds, places = zip(*placed, strict=True)
    looks = tuple(types[kind].like or _nearest_look(types[kind]) for kind in kinds)
    rewards = file.rewards.model_dump()
    settings = file.model_dump(include={"fog", "moves", "terrain", "reward"}, exclude_unset=True)
    settings |= {"mana": True} if any(types[kind].heal_range for kind in kinds) else {}
    scenario = Scenario(
        name, ground, np.array(units), kinds, looks, file.max_cycles, rewards, settings
    )
    if not trusted:
        checks.playable(scenario, places)
    return scenario


def placement(unit_type: UnitType, side: int) -> np.ndarray:
    """A PLACEMENT record with a type's figures."""
    unit = np.zeros((), PLACEMENT)
    for figure, value in unit_type.model_dump(exclude={"like", "hit_points", "missile"}).items():
        unit[figure] = value
    unit["max_hit_points"] = unit_type.hit_points
    unit["missile"] = Missile[unit_type.missile.upper()]
    unit["side"] = side
    return unit


def _tables(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1] if found else text[-40:]
        raise InputError(f"not valid TOML: {error}: {line[:60]!r}") from None
    except ValueError:  # from Python's limit on an integer's digits
        raise InputError("a number has too many digits") from None


def _place(
    file: ScenarioFile, group: Group, unit_type: UnitType, side: int, x: int, y: int
) -> np.ndarray:
    unit = placement(unit_type, side)
    unit["present"] = 1
    unit["post_x"] = x
    unit["post_y"] = y
    unit["objective"] = group.target or file.win == "all"
    behaviours = getattr(group, "behaviour", None) or file.defenders
    unit["behaviour"], unit["behaviours"] = schema.behaviour_fields(behaviours)
    unit["arrives"] = getattr(group, "arrives", 0)
    return unit


def _check_arrival(group: Group, unit_type: UnitType, max_steps: int, place: str) -> None:
    arrives = getattr(group, "arrives", 0)
    if arrives and not unit_type.walk_cycles:
        raise InputError(f"{place} is a building, which cannot arrive later")
    if arrives >= max_steps:
        raise InputError(f"{place} arrives after step {arrives}, but max_cycles is {max_steps}")


def _nearest_look(unit_type: UnitType) -> str:
    if not unit_type.walk_cycles:
        return "tower" if unit_type.attack_cycles else "lumbermill"
    if unit_type.heal_range:
        return "paladin"
    return {"none": "footman", "arrow": "archer", "bolt": "ballista"}[unit_type.missile]


def parse_ground(text: str) -> np.ndarray:
    rows = [line.strip().upper() for line in text.splitlines() if line.strip()]
    if not rows:
        raise InputError("ground: is empty")
    width = len(rows[0])
    if max(width, len(rows)) > MAX_SIDE:
        raise InputError(f"ground: {width}×{len(rows)} tiles; the limit is {MAX_SIDE}×{MAX_SIDE}")
    for y, row in enumerate(rows):
        if stray := next((symbol for symbol in row if symbol not in SYMBOLS), None):
            legend = ", ".join(
                f"{symbol!r} {kind.name.lower()}" for symbol, kind in SYMBOLS.items()
            )
            raise InputError(f"ground: {stray!r} at [{row.index(stray)}, {y}] is none of {legend}")
        if len(row) != width:
            raise InputError(f"ground: the row at y = {y} has {len(row)} tiles, the first {width}")
    return np.array([[SYMBOLS[symbol] for symbol in row] for row in rows], np.uint8)
