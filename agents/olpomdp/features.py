"""The features g(s, a) of Equation 2, as short lists of the ones that are not zero."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from agents.common.columns import Columns, columns_of
from agents.common.forms import is_shared, shared_arrays
from agents.common.jit import kernel, part
from agents.common.observation import unit_tables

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
_BINNED, _LEVELS = len(_EDGES), 1024
_ENGAGEMENT, _KIND = _BINNED, _BINNED + 1
_DISTANCE = QUANTITIES.index("distance")
_SIDE = len(QUANTITIES) * BINS  # the friends' features come first, then the enemies'
_HOLD = 8  # the kind of one's own row


class Active(NamedTuple):
    """What each observer may do, and each action's features."""

    legal: np.ndarray  # (observers, actions) int8
    indices: np.ndarray  # (observers, actions, active) unsigned
    values: np.ndarray | None  # like indices; None when all are 1


class Features(Protocol):
    size: int

    def __call__(self, observation: Mapping[str, Any]) -> Active: ...


class BattleFeatures:
    """180 indicators: friend or enemy × 9 quantities × 10 bins. Move actions are not offered."""

    size = 2 * _SIDE
    definition = repr((QUANTITIES, BINS, _EDGES, _HOLD))  # what gives each weight its meaning

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._columns = columns_of(metadata)
        self._sources = np.array([getattr(self._columns, name) for name in _EDGES])
        levels = np.arange(_LEVELS + 1) / _LEVELS
        self._bins = np.empty((_BINNED, _LEVELS + 1), np.uint8)
        for quantity, (name, edges) in enumerate(_EDGES.items()):
            half = metadata["observation_halves"].get(name)
            natural = np.array(edges)
            shown = natural / (natural + half) if half else natural
            self._bins[quantity] = quantity * BINS + np.searchsorted(shown, levels)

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

    def __call__(self, observation: Mapping[str, Any]) -> Active:
        if is_shared(observation) and "attackers" not in observation:  # so there is no fog
            units, rows, targets, masks, own = shared_arrays(observation, self._columns)
            indices = np.empty((rows.size, units.shape[1], len(QUANTITIES)), np.uint8)
            known = self._columns, self._sources, self._bins
            _expand_shared(units, rows, targets, own[self._columns.distance], *known, indices)
            return Active(masks.reshape(rows.size, -1), indices, None)
        tables, masks = unit_tables(observation, self._columns)
        indices = np.empty((*tables.shape[:2], len(QUANTITIES)), np.uint8)
        _expand(tables, masks, self._columns, self._sources, self._bins, indices)
        return Active(masks, indices, None)


@kernel
def _expand(
    tables: np.ndarray,
    masks: np.ndarray,
    columns: Columns,
    sources: np.ndarray,
    bins: np.ndarray,
    indices: np.ndarray,
) -> None:
    for observer in range(len(tables)):
        table = tables[observer]
        reach = np.float32(0)
        for row in range(len(table)):
            reach += table[row, columns.self] * table[row, columns.range]
        for row in range(len(table)):
            if masks[observer, row]:
                seen, active = table[row], indices[observer, row]
                _of_the_unit(seen, columns, sources, bins, active)
                aimed, own = seen[columns.target] > 0, seen[columns.self] > 0
                _of_the_pair(seen, seen[columns.distance], reach, aimed, own, columns, bins, active)


@kernel(allocates=True)
def _expand_shared(
    units: np.ndarray,
    own_rows: np.ndarray,
    targets: np.ndarray,
    distances: np.ndarray,
    columns: Columns,
    sources: np.ndarray,
    bins: np.ndarray,
    indices: np.ndarray,
) -> None:
    alike = np.zeros(indices.shape[1:], np.uint8)
    for team in range(len(units)):
        seen = units[team], own_rows[team], targets[team], distances[team]
        _expand_team(*seen, columns, sources, bins, alike, indices[team * own_rows.shape[1] :])


@kernel
def _expand_team(
    table: np.ndarray,
    own_rows: np.ndarray,
    targets: np.ndarray,
    distances: np.ndarray,
    columns: Columns,
    sources: np.ndarray,
    bins: np.ndarray,
    alike: np.ndarray,
    indices: np.ndarray,
) -> None:
    """What does not depend on the observer is found once, in `alike`."""
    for row in range(len(table)):
        _of_the_unit(table[row], columns, sources, bins, alike[row])
    whole = alike.reshape(alike.size)
    for agent in range(len(own_rows)):
        me = own_rows[agent]
        out = indices[agent].reshape(alike.size)
        for place in range(len(whole)):
            out[place] = whole[place]
        reach = table[me, columns.range]
        living = table[me, columns.alive] > 0
        for row in range(0 if living else me, len(table) if living else me + 1):
            own = living and row == me
            aimed = row == targets[agent] and row != me
            distance = distances[agent, row]
            _of_the_pair(
                table[row], distance, reach, aimed, own, columns, bins, indices[agent, row]
            )


@part
def _level(share: float) -> Any:
    return min(np.uint32(share * _LEVELS), _LEVELS)


@part
def _of_the_unit(
    seen: np.ndarray, columns: Columns, sources: np.ndarray, bins: np.ndarray, active: np.ndarray
) -> None:
    side = _SIDE * (seen[columns.enemy] > 0)
    for quantity in range(_BINNED):
        active[quantity] = side + bins[quantity, _level(seen[sources[quantity]])]
    kind = (seen[columns.speed] > 0) + 2 * (seen[columns.damage] > 0)
    kind += 4 * (seen[columns.objective] > 0) * (seen[columns.speed] == 0)
    active[_KIND] = side + _KIND * BINS + kind


@part
def _of_the_pair(
    seen: np.ndarray,
    distance: float,
    reach: float,
    aimed: bool,
    own: bool,
    columns: Columns,
    bins: np.ndarray,
    active: np.ndarray,
) -> None:
    side = _SIDE * (seen[columns.enemy] > 0)
    active[_DISTANCE] = side + bins[_DISTANCE, _level(distance)]
    engagement = aimed + 2 * (distance <= reach) + 4 * (distance <= seen[columns.range])
    active[_ENGAGEMENT] = side + _ENGAGEMENT * BINS + engagement
    if own:
        active[_KIND] = side + _KIND * BINS + _HOLD


class LinearFeatures:
    """For any environment: each action has its own weights on the flat observation, and a bias."""

    def __init__(self, inputs: int, actions: int) -> None:
        self.size = actions * (inputs + 1)
        self._indices = np.arange(self.size, dtype=np.uint32).reshape(actions, inputs + 1)

    def __call__(self, observation: Mapping[str, Any]) -> Active:
        actions, active = self._indices.shape
        legal = np.asarray(observation["action_mask"], np.int8).reshape(-1, actions)
        inputs = np.ones((len(legal), 1, active))
        inputs[:, 0, 1:] = np.reshape(observation["observation"], (len(legal), active - 1))
        shape = len(legal), actions, active
        return Active(legal, np.broadcast_to(self._indices, shape), np.broadcast_to(inputs, shape))
