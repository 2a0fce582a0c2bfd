"""A battle before it begins: the ground, the units on it, and what is at stake."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from wargus_lite.battle.types import ENEMY, OPEN, TEAM, WALL, Missile, Terrain
from wargus_lite.common.errors import InputError

MAX_SIDE = 256  # tiles
MAX_UNITS = 512
MAX_STEPS = 1_000_000
DEFAULT_STEPS = 200
DEFAULT_REWARDS = {"kill": 1.0, "friendly_kill": -1.0, "death": -1.0, "win": 20.0}


@dataclass(frozen=True, eq=False)
class Scenario:
    """The ground, the units and the stakes of one battle. `load_scenario` makes one.

    Attributes:
        name: What pictures and `metadata["scenario"]` call it.
        ground: (height, width) uint8, a `Terrain` for each tile.
        units: A record for each unit: the team first, and on each side the armed first.
        kinds: Each unit's type.
        looks: The stock type that each unit is drawn as.
        max_steps: The time limit.
        rewards: What each event pays.
        settings: Its own `fog`, `moves`, `terrain`, `mana` and `reward`.
    """

    name: str
    ground: np.ndarray
    units: np.ndarray
    kinds: tuple[str, ...]
    looks: tuple[str, ...]
    max_steps: int = DEFAULT_STEPS
    rewards: dict[str, float] = field(default_factory=DEFAULT_REWARDS.copy)
    settings: dict[str, bool | str] = field(default_factory=dict)

    @property
    def unit_names(self) -> tuple[str, ...]:
        return self.names_seen_by(TEAM)

    def names_seen_by(self, viewer: int) -> tuple[str, ...]:
        """Such as `archer_0` for a unit of this side, and `enemy_archer_0` for the other's."""
        seen: Counter[str] = Counter()
        names = []
        for kind, side in zip(self.kinds, self.units["side"], strict=True):
            prefix = f"enemy_{kind}" if side != viewer else kind
            names.append(f"{prefix}_{seen[prefix]}")
            seen[prefix] += 1
        return tuple(names)

    @property
    def siege(self) -> tuple[bool, ...]:
        """For each unit, whether it is a siege engine: one that walks and fires bolts."""
        bolts = self.units["missile"] == Missile.BOLT
        return tuple((bolts & (self.units["walk_cycles"] > 0)).tolist())

    def agents(self, side: int) -> np.ndarray:
        """The rows of a side's armed units."""
        return np.flatnonzero((self.units["side"] == side) & (self.units["attack_cycles"] > 0))

    def without(self, *kinds: str) -> "Scenario":
        """The same battle with the team's units of these types left out."""
        enemy = self.units["side"] == ENEMY
        if unknown := set(kinds) - set(_select(self.kinds, ~enemy)):
            raise InputError(f"the team of {self.name} has no {' or '.join(sorted(unknown))}")
        kept = enemy | ~np.isin(self.kinds, kinds)
        if not (kept & ~enemy & (self.units["attack_cycles"] * self.units["present"] > 0)).any():
            raise InputError(f"that leaves the team of {self.name} no unit that can attack")
        return replace(
            self,
            name=f"{self.name} without {', '.join(kinds)}",
            units=self.units[kept],
            kinds=_select(self.kinds, kept),
            looks=_select(self.looks, kept),
        )

    def walking_grid(self) -> np.ndarray:
        """OPEN or WALL for each tile, inside a border of WALL. Buildings are walls."""
        blocked = self.ground >= Terrain.FOREST
        buildings = self.units[(self.units["walk_cycles"] == 0) & (self.units["present"] == 1)]
        for x, y, size in buildings[["post_x", "post_y", "size"]].tolist():
            blocked[y : y + size, x : x + size] = True
        return np.pad(np.where(blocked, WALL, OPEN), 1, constant_values=WALL).astype(np.uint8)


def _select(items: Iterable[str], kept: np.ndarray) -> tuple[str, ...]:
    return tuple(item for item, keep in zip(items, kept, strict=True) if keep)
