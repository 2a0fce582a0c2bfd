"""Upper bounds on what a team earns from a common belief, a joint action and a number of steps.

Each begins as the value with pooled observations. Where the beliefs grow too many for that, it is
what someone would earn who also saw the state after the next step but one.
"""

from typing import NamedTuple

import numpy as np

from wargus_lite.common.jit import kernel, rare_rule
from wargus_lite.tabular.exact import belief_graph
from wargus_lite.tabular.exact.belief_graph import (
    BELIEFS,
    EDGES,
    FULL,
    BeliefGraph,
    Transitions,
    push,
)
from wargus_lite.tabular.exact.beliefs import TooLarge
from wargus_lite.tabular.exact.in_place import hash_with, slot_of
from wargus_lite.tabular.model import Model

_MOST_ROWS, _MOST_NUMBERS = 2**19, 30_000_000
_MOST_WORK = 2e9  # of the pooled values


class UpperBounds(NamedTuple):
    discount: float
    informed: np.ndarray  # (steps, states, joint actions) the values if the state were seen
    inner: int  # the beliefs below this have all their edges, and pooled values where these lead
    offsets: np.ndarray  # (steps + 2,) of the pooled values for each number of steps left
    pooled: np.ndarray
    keys: np.ndarray  # a hash table of the rows, by belief and steps left
    found: np.ndarray
    rows: np.ndarray  # (1,) how many there are
    values: np.ndarray  # (rows, joint actions)
    exact: np.ndarray  # like values: whether it is what the team can earn, and no longer a bound
    sums: np.ndarray  # (joint observations, joint actions) scratch


def bounds_for(
    model: Model, table: Transitions, graph: BeliefGraph, horizon: int, discount: float
) -> UpperBounds:
    states, actions = table.rewards.shape
    if max(horizon * states, len(table.observations)) * actions > _MOST_NUMBERS:
        raise TooLarge(
            f"a bound needs a table of more than the limit of {_MOST_NUMBERS:,} numbers. "
            "Try a shorter horizon"
        )
    informed = np.zeros((horizon, states, actions))
    steps, rows = model.steps, model.step_rows()
    for left in range(1, horizon):
        later = steps.probability * informed[left - 1].max(axis=1)[steps.state]
        later = np.bincount(rows, later, states * actions).reshape(states, actions)
        informed[left] = table.rewards + discount * later
    within = _grow(table, graph, horizon)
    counts = [0, *(within[min(step, len(within) - 1)] for step in range(horizon, 0, -1))]
    most = max(min(_MOST_ROWS, _MOST_NUMBERS // actions), 1)
    bounds = UpperBounds(
        float(discount),
        informed,
        within[-2],
        np.cumsum([0, *counts]),
        np.zeros(sum(counts)),
        np.zeros(2 * _MOST_ROWS, np.uint64),
        np.empty(2 * _MOST_ROWS, np.int32),
        np.zeros(1, np.int64),
        np.empty((most, actions)),
        np.zeros((most, actions), bool),
        np.zeros((len(table.observations), actions)),
    )
    back_up(table, graph, bounds, np.empty(actions))
    return bounds


def _grow(table: Transitions, graph: BeliefGraph, horizon: int) -> list[int]:
    """Step by step, while the work stays small: how many beliefs there are up to each."""
    most = len(graph.projection) // 2
    belief_graph.expand_all(table, graph, 0, 1, most)
    within = [1, int(graph.used[BELIEFS])]
    fan = len(table.arrival) / len(table.rewards) * (1 + table.rewards.shape[1] / 16)
    spent = numbers = 0
    for left in range(horizon - 1, 1, -1):
        edges = graph.used[EDGES]
        if not belief_graph.expand_all(table, graph, within[-2], within[-1], most):
            break
        count = int(graph.used[BELIEFS])
        spent += (graph.used[EDGES] - edges) * left
        numbers += (count - within[-1]) * left
        outer = (graph.start[count] - graph.start[within[-1]]) * fan * (left - 1)
        if spent + outer > _MOST_WORK or numbers > _MOST_NUMBERS:
            break
        within.append(count)
    return within


@kernel
def back_up(
    table: Transitions, graph: BeliefGraph, bounds: UpperBounds, scratch: np.ndarray
) -> None:
    """Fill the pooled values. Done again, it passes up what has since been found exactly."""
    for left in range(1, len(bounds.offsets) - 1):
        for belief in range(1, bounds.offsets[left + 1] - bounds.offsets[left]):
            _look_ahead(table, graph, bounds, belief, left, scratch)
            slot = slot_of(bounds.keys, _key(belief, left)) if bounds.rows[0] else 0
            best = -np.inf
            for action in range(len(scratch)):
                if bounds.keys[slot]:
                    scratch[action] = min(
                        scratch[action], bounds.values[bounds.found[slot], action]
                    )
                    bounds.values[bounds.found[slot], action] = scratch[action]
                best = max(best, scratch[action])
            bounds.pooled[bounds.offsets[left] + belief] = best


@kernel
def find_rows(
    table: Transitions,
    graph: BeliefGraph,
    bounds: UpperBounds,
    beliefs: np.ndarray,
    left: int,
    rows: np.ndarray,
) -> None:
    """Each belief's row of `values`. If there is no room for one, the graph counts as FULL."""
    for place in range(len(beliefs)):
        key = _key(beliefs[place], left)
        slot = slot_of(bounds.keys, key)
        if not bounds.keys[slot]:
            if bounds.rows[0] == len(bounds.values):
                graph.used[FULL] = 1
                return
            bounds.keys[slot] = key
            bounds.found[slot] = bounds.rows[0]
            _look_ahead(table, graph, bounds, beliefs[place], left, bounds.values[bounds.rows[0]])
            bounds.exact[bounds.rows[0]] = left == 1
            bounds.rows[0] += 1
        rows[place] = bounds.found[slot]


@rare_rule
def _key(belief: int, left: int) -> np.uint64:
    return hash_with(np.uint64(0), (belief << 16) + left) | np.uint64(1)


@rare_rule
def _look_ahead(
    table: Transitions,
    graph: BeliefGraph,
    bounds: UpperBounds,
    belief: int,
    left: int,
    values: np.ndarray,
) -> None:
    known = belief < min(bounds.inner, bounds.offsets[left + 1] - bounds.offsets[left])
    for action in range(len(values)):
        now = later = 0.0
        for entry in range(graph.start[belief], graph.start[belief + 1]):
            now += graph.mass[entry] * table.rewards[graph.state[entry], action]
        if left > 1 and known:
            for edge in range(graph.edges[belief, action, 0], graph.edges[belief, action, 1]):
                place = bounds.offsets[left - 1] + graph.belief[edge]
                later += graph.prob[edge] * bounds.pooled[place]
        elif left > 1:
            arrivals = table.touched[: push(table, graph, belief, action)]
            later = _informed_after(table, arrivals, bounds.informed[left - 1], bounds.sums)
        values[action] = now + bounds.discount * later


@rare_rule
def _informed_after(
    table: Transitions, arrivals: np.ndarray, informed: np.ndarray, sums: np.ndarray
) -> float:
    """The next action is chosen by the joint observation, and all later ones by the state."""
    for arrival in arrivals:
        own, values = sums[table.heard[arrival]], informed[table.state[arrival]]
        mass = table.masses[arrival]
        table.masses[arrival] = 0
        for action in range(len(own)):
            own[action] += mass * values[action]
    total = 0.0
    last = -1
    for arrival in arrivals:
        if table.heard[arrival] != last:  # one that comes again finds only zeros
            last = table.heard[arrival]
            best = -np.inf
            for action in range(sums.shape[1]):
                best = max(best, sums[last, action])
                sums[last, action] = 0
            total += best
    return total
