"""Situations in which a unit leaves its own role for another.

A situation is a range for each of a few quantities that the unit sees; an array of them is
(situations, low and high, QUANTITIES). The first that holds counts.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.common.errors import InputError
from agents.common.jit import kernel
from agents.common.observation.reader import Reader, View
from agents.features.linear import Active, Features
from agents.features.sets import TARGETS, feature_set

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


def is_living(quantities: np.ndarray) -> np.ndarray:
    return quantities[:, _HEALTH] > 0


class PolicyLayout(NamedTuple):
    """What a unit's weights are for: a feature set once, and again for each situation."""

    feature_set: str | None = TARGETS.name
    situations: np.ndarray = NEVER

    @property
    def plain(self) -> bool:
        return self.feature_set == TARGETS.name and not len(self.situations)

    def features(self, metadata: Mapping[str, Any]) -> Features:
        if len(self.situations):
            return SwitchingFeatures(metadata, self)
        return feature_set(self.feature_set).for_battle(metadata)


class SwitchingFeatures:
    def __init__(self, metadata: Mapping[str, Any], layout: PolicyLayout) -> None:
        self._read = Reader(metadata)
        self._plain = feature_set(layout.feature_set).for_battle(metadata)
        self._situations = layout.situations
        self.size = self._plain.size * (1 + len(layout.situations))

    def blocks(self, observation: Any) -> np.ndarray:
        """For each observer 0, or 1 + the situation that it is in."""
        return _first_to_hold(self._situations, quantities_of(self._read(observation)))

    def __call__(self, observation: Any) -> Active:
        view = self._read(observation)
        legal, indices, _ = self._plain(view)
        offsets = (self.blocks(view) * self._plain.size).astype(np.uint16)
        shifted = indices.reshape(len(indices), -1) + offsets[:, None]
        return Active(legal, shifted.reshape(indices.shape), None)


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
def quantities_of(view: View) -> np.ndarray:
    """(observers, QUANTITIES). A dead unit has no hit points."""
    found = np.zeros((len(view.table), _HOME + 1), np.int16)
    for observer in range(len(found)):
        units = view.units[view.table[observer]]
        nearest, home = np.inf, 1.0
        for row in range(len(units) if view.alive[observer] else 0):
            unit = units[row]
            if not view.masks[observer, row]:
                continue
            mobile = unit.speed > 0
            if unit.enemy:
                if mobile:
                    nearest = min(nearest, view.relations[observer, row].distance)
                found[observer, _ENEMIES] += mobile
                found[observer, _TOWERS] += not mobile and unit.damage > 0
                continue
            found[observer, _ENGINES if unit.siege else _FIGHTERS] += mobile
            home = min(home, unit.health) if unit.objective else home
            if row == view.own_row[observer]:
                found[observer, _HEALTH] = np.ceil(10 * unit.health)
        found[observer, _FOG] = view.fog[observer]
        found[observer, _GAP] = np.rint(min(nearest, _UNSEEN))
        found[observer, _HOME] = np.ceil(10 * home)
    return found
