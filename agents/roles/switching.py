"""Situations in which a unit leaves its own role for another.

A situation is a range for each of a few quantities that the unit sees; an array of them is
(situations, low and high, QUANTITIES). The first that holds counts.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.columns import Columns, columns_of
from agents.common.errors import InputError
from agents.common.jit import kernel
from agents.common.observation import check_rows, unit_tables
from agents.olpomdp.features import Active, Features
from agents.roles.units import choice_features

QUANTITIES = (
    "walking enemies in sight",
    "towers",
    "own siege engines in sight",
    "fog",
    "fighters in sight",
    "its hit points in tenths",
    "tiles to the nearest walking enemy",
    "its objective's hit points in tenths",
)
_ENEMIES, _TOWERS, _ENGINES, _FOG, _FIGHTERS, _HEALTH, _GAP, _HOME = range(len(QUANTITIES))
STAY = -1
MOST_SITUATIONS = 5
NEVER = np.zeros((0, 2, len(QUANTITIES)))
_UNSEEN = 99  # tiles


def situation(ranges: Mapping[int, tuple[float, float]]) -> np.ndarray:
    """From the least and the most of some quantities."""
    return np.transpose([ranges.get(q, (-np.inf, np.inf)) for q in range(len(QUANTITIES))])


def holds(situations: np.ndarray, quantities: np.ndarray) -> np.ndarray:
    """(observers, situations)."""
    seen = quantities[:, None]
    return np.asarray(((situations[:, 0] <= seen) & (seen <= situations[:, 1])).all(axis=-1))


def in_words(one: np.ndarray) -> str:
    parts = []
    for name, low, high in zip(QUANTITIES, *one, strict=True):
        if low == high or high == 0:
            parts.append(f"{name} = {high:g}")
        else:
            parts += [f"{name} >= {low:g}"] * int(low > -np.inf)
            parts += [f"{name} <= {high:g}"] * int(high < np.inf)
    return " and ".join(parts)


def stored_situations(content: Mapping[str, Any], source: object) -> tuple[np.ndarray, np.ndarray]:
    """A file's situations, and the places of their switches among those that it stores.

    A library of format 1 and a team of format 2 have no ranges, but a place for each of four.
    """
    if "situations" in content:
        situations = np.asarray(content["situations"])
        sound = situations.dtype.kind == "f" and not np.isnan(situations).any()
        if sound and situations.shape[1:] == NEVER.shape[1:] and len(situations) <= MOST_SITUATIONS:
            return situations, np.arange(len(situations))
    elif (successors := np.asarray(content.get("successors"))).shape == (4,):
        none, some = (-np.inf, 0), (1, np.inf)
        written: list[dict[int, tuple[float, float]]] = [
            {_TOWERS: none, _ENEMIES: none},
            {_TOWERS: none, _ENEMIES: some},
            {_TOWERS: some, _ENGINES: none, _FOG: none},
            {_TOWERS: some, _ENGINES: some, _ENEMIES: none, _FOG: none},
        ]
        used = np.flatnonzero(successors != STAY)
        return np.array([situation(each) for each in written])[used], used
    raise InputError(f"{source} is damaged: its switches have no situations")


class Quantities:
    """Reads (observers, QUANTITIES) from an observation. A dead unit has no hit points."""

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._columns = columns_of(metadata)
        self._siege = np.array(metadata["unit_is_siege"])
        self._known = bool(metadata["fog"]), float(metadata["observation_halves"]["distance"])

    def __call__(self, observation: Mapping[str, Any]) -> np.ndarray:
        tables, _ = unit_tables(observation, self._columns)
        check_rows(tables, self._siege)
        return _count(tables, self._columns, self._siege, *self._known)

    @staticmethod
    def living(quantities: np.ndarray) -> np.ndarray:
        return quantities[:, _HEALTH] > 0


class SwitchingFeatures:
    """The choices' features once for a unit's own role, and once more for each situation."""

    def __init__(self, metadata: Mapping[str, Any], size: int, situations: np.ndarray) -> None:
        self.size = size
        self._plain = choice_features(metadata, size // (1 + len(situations)))
        self._quantities = Quantities(metadata)
        self._situations = situations

    def blocks(self, observation: Mapping[str, Any]) -> np.ndarray:
        """For each observer 0, or 1 + the situation that it is in."""
        return _first_to_hold(self._situations, self._quantities(observation))

    def __call__(self, observation: Mapping[str, Any]) -> Active:
        legal, indices, _ = self._plain(observation)
        offsets = (self.blocks(observation) * self._plain.size).astype(np.uint16)
        shifted = indices.reshape(len(indices), -1) + offsets[:, None]
        return Active(legal, shifted.reshape(indices.shape), None)


def features_for(metadata: Mapping[str, Any], size: int, situations: np.ndarray) -> Features:
    """Those of a team with so many weights a unit, which switches roles in these situations."""
    if len(situations):
        return SwitchingFeatures(metadata, size, situations)
    return choice_features(metadata, size)


@kernel(allocates=True)
def _first_to_hold(situations: np.ndarray, quantities: np.ndarray) -> np.ndarray:
    blocks = np.zeros(len(quantities), np.int64)
    for observer in range(len(quantities)):
        for number in range(len(situations), 0, -1):
            inside = True
            for index in range(quantities.shape[1]):
                low, high = situations[number - 1, 0, index], situations[number - 1, 1, index]
                inside &= low <= quantities[observer, index] <= high
            blocks[observer] = number if inside else blocks[observer]
    return blocks


@kernel(allocates=True)
def _count(
    tables: np.ndarray, columns: Columns, is_siege: np.ndarray, fog: bool, half: float
) -> np.ndarray:
    found = np.zeros((len(tables), _HOME + 1), np.int16)
    for observer in range(len(tables)):
        found[observer, _FOG] = fog
        gap, home = np.inf, 1.0
        for row in range(tables.shape[1]):
            mobile = tables[observer, row, columns.speed] > 0
            health = tables[observer, row, columns.hit_points]
            if tables[observer, row, columns.enemy] > 0:
                shown = tables[observer, row, columns.distance]
                gap = min(gap, half * shown / (1 - shown)) if mobile else gap
                found[observer, _ENEMIES] += mobile
                found[observer, _TOWERS] += not mobile and tables[observer, row, columns.damage] > 0
                continue
            found[observer, _ENGINES if is_siege[row] else _FIGHTERS] += mobile
            home = min(home, health) if tables[observer, row, columns.objective] else home
            if tables[observer, row, columns.self]:
                found[observer, _HEALTH] = np.ceil(10 * health)
        found[observer, _GAP] = np.rint(min(gap, _UNSEEN))
        found[observer, _HOME] = np.ceil(10 * home)
    return found
