"""The role paper's features of a target: g(s, a) of its Equation 2."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.jit import kernel, part
from agents.common.observation.reader import Reader, View
from agents.features.linear import Active

BINS = 10
# Where each quantity's bins part, in the battle's own units. Counts stop early, so that a
# larger army falls in bins that a small one has met.
_EDGES = {
    "speed": (0.1, 0.7, 1.3, 1.7, 2.1, 2.8, 3.5, 5, 8),
    "range": (0.5, 1.5, 3.5, 5.5, 6.5, 7.5, 9.5, 12.5, 16.5),
    "hit_points": (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
    "attackers": (0.5, 1.5, 2.5, 3.5),
    "allies_near": (0.5, 1.5, 2.5, 3.5),
    "distance": (1.5, 2.5, 4.5, 6.5, 8.5, 10.5, 13.5, 17.5, 22.5),
    "towers_covering": (0.5, 1.5),
}
QUANTITIES = (*_EDGES, "engagement", "kind")
(_SPEED, _RANGE, _HEALTH, _ATTACKERS, _ALLIES_NEAR, DISTANCE, TOWERS_COVERING, _ENGAGEMENT,
 _KIND) = range(len(QUANTITIES))  # fmt: skip
_SIDE = len(QUANTITIES) * BINS  # the friends' features come first, then the enemies'
_HOLD = 8  # the kind of one's own row
_LEVELS = 1024  # to which health is rounded down


def _bins_at(name: str, values: np.ndarray) -> np.ndarray:
    return np.searchsorted(_EDGES[name], values).astype(np.uint8)


_SPEED_EDGES = np.array(_EDGES["speed"]) + 1e-3  # so that a speed on an edge stays below it
_HEALTH_BINS = _bins_at("hit_points", np.arange(_LEVELS + 1) / _LEVELS)
# The other quantities are whole numbers.
_RANGE_BINS, _COUNT_BINS, _DISTANCE_BINS, _TOWER_BINS = (
    _bins_at(name, np.arange(32)) for name in ("range", "attackers", "distance", "towers_covering")
)


class BattleFeatures:
    """180 indicators: friend or enemy × 9 quantities × 10 bins. Move actions are not offered.

    Args:
        metadata: The battle's.
    """

    size = 2 * _SIDE
    definition = repr((QUANTITIES, BINS, _EDGES, _HOLD))  # what gives each weight its meaning

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._read = Reader(metadata)
        self._alike = np.zeros((len(metadata["unit_is_siege"]), len(QUANTITIES)), np.uint8)

    @staticmethod
    def effective(weights: np.ndarray) -> np.ndarray:
        """(units, 180) without what can never change a choice, so that equal policies are equal.

        That is the bins that nothing falls in, and whatever is added to every target alike.
        """
        sizes = [*(len(edges) + 1 for edges in _EDGES.values()), 8, _HOLD + 1]
        used = np.arange(BINS) < np.array(sizes)[:, None]
        used = np.stack([used, used])
        used[:, _KIND, [5, 7]] = used[1, _KIND, _HOLD] = False
        groups = weights.reshape(-1, *used.shape) * used
        means = groups.sum(axis=-1, keepdims=True) / used.sum(axis=-1, keepdims=True)
        for_enemies = (means[:, 1] - means[:, 0]).sum(axis=1) / np.sqrt(
            np.sum(1 / used.sum(axis=-1))
        )
        return np.hstack([(groups - means)[:, used], for_enemies])

    def __call__(self, observation: Any) -> Active:
        view = self._read(observation)
        indices = np.empty((len(view.table), *self._alike.shape), np.uint8)
        _expand(view, self._alike, indices)
        return Active(view.masks, indices, None)


@kernel
def _expand(view: View, alike: np.ndarray, indices: np.ndarray) -> None:
    """What does not depend on the observer is found once for each table, in `alike`."""
    whole = alike.reshape(alike.size)
    for observer in range(len(indices)):
        units = view.units[view.table[observer]]
        if observer == 0 or view.table[observer] != view.table[observer - 1]:
            for row in range(len(units)):
                if units[row].alive:
                    _of_the_unit(units[row], alike[row])
        out = indices[observer].reshape(alike.size)
        for place in range(len(whole)):
            out[place] = whole[place]
        me, target = view.own_row[observer], view.target[observer]
        if not view.alive[observer]:
            indices[observer, me] = 0
            continue
        for row in range(len(units)):
            if view.masks[observer, row]:
                relation, aimed = view.relations[observer, row], row == target and row != me
                _of_the_pair(units[me], units[row], relation, aimed, indices[observer, row])
        indices[observer, me, _KIND] = _KIND * BINS + _HOLD


@part
def _bin(bins: np.ndarray, whole: float) -> int:
    return bins[np.uint32(min(whole + 0.5, len(bins) - 1))]


@part
def _of_the_unit(unit: Any, active: np.ndarray) -> None:
    side = _SIDE * unit.enemy
    faster = 0
    for edge in _SPEED_EDGES:
        faster += unit.speed > edge
    kind = (unit.speed > 0) + 2 * (unit.damage > 0) + 4 * unit.objective * (unit.speed == 0)
    active[_SPEED] = side + _SPEED * BINS + faster
    active[_RANGE] = side + _RANGE * BINS + _bin(_RANGE_BINS, unit.range)
    active[_HEALTH] = side + _HEALTH * BINS + _bin(_HEALTH_BINS, np.floor(unit.health * _LEVELS))
    active[TOWERS_COVERING] = (
        side + TOWERS_COVERING * BINS + _bin(_TOWER_BINS, unit.towers_covering)
    )
    active[_KIND] = side + _KIND * BINS + kind


@part
def _of_the_pair(me: Any, other: Any, relation: Any, aimed: bool, active: np.ndarray) -> None:
    side = _SIDE * other.enemy
    distance = relation.distance
    engagement = aimed + 2 * (distance < me.range + 0.5) + 4 * (distance < other.range + 0.5)
    active[_ATTACKERS] = side + _ATTACKERS * BINS + _bin(_COUNT_BINS, relation.attackers)
    active[_ALLIES_NEAR] = side + _ALLIES_NEAR * BINS + _bin(_COUNT_BINS, relation.allies_near)
    active[DISTANCE] = side + DISTANCE * BINS + _bin(_DISTANCE_BINS, distance)
    active[_ENGAGEMENT] = side + _ENGAGEMENT * BINS + engagement
