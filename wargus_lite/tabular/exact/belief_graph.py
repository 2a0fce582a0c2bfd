"""The beliefs of someone who hears every agent, and what each action and observation makes of them.

They are numbered as they turn up, and equal ones share a number. Belief 0 comes before the start:
its action 0 is the reset.
"""

from typing import NamedTuple

import numpy as np

from wargus_lite.common.jit import kernel, rare_rule
from wargus_lite.tabular.exact.beliefs import check_branches, distinct, expected_rewards
from wargus_lite.tabular.exact.in_place import as_share, hash_with, hash_with_prob, slot_of, sort_by
from wargus_lite.tabular.model import Model

_MOST_BELIEFS, _MOST_ENTRIES, _MOST_EDGES = 2**20, 24_000_000, 12_000_000
BELIEFS, ENTRIES, EDGES, FULL = range(4)


class Transitions(NamedTuple):
    """The model. An arrival is a joint observation with a state; they are sorted by the former."""

    first: np.ndarray
    arrival: np.ndarray  # (outcomes,) or -1 where the episode ends
    prob: np.ndarray  # (outcomes,)
    heard: np.ndarray  # (arrivals,) the number of its joint observation
    state: np.ndarray  # (arrivals,)
    observations: np.ndarray  # (joint observations, agents)
    rewards: np.ndarray  # (states, joint actions)
    masses: np.ndarray  # (arrivals,) scratch, all zero between uses
    touched: np.ndarray  # (arrivals,) scratch
    numbers: np.ndarray  # (arrivals,) 0, 1, 2 and so on


class BeliefGraph(NamedTuple):
    used: np.ndarray  # of BELIEFS, ENTRIES and EDGES; and whether any ran FULL
    keys: np.ndarray  # a hash table of the beliefs
    found: np.ndarray  # their numbers in it
    start: np.ndarray  # (beliefs + 1,) of its entries
    state: np.ndarray  # (entries,)
    mass: np.ndarray
    projection: np.ndarray  # (beliefs,) a random linear function of it, which tells mixtures apart
    edges: np.ndarray  # (beliefs, joint actions, 2) their first and their end; zeros until known
    heard: np.ndarray  # (edges,)
    prob: np.ndarray
    belief: np.ndarray


def transitions_of(model: Model) -> Transitions:
    outcomes = model.outcomes
    check_branches(model.states * model.joint_actions)
    examples, heard = distinct(list(outcomes.observations.T))
    first, arrival = distinct([heard, outcomes.state])
    return Transitions(
        model.first.astype(np.int64),
        np.where(model.terminal[outcomes.state], -1, arrival),
        np.ascontiguousarray(outcomes.probability),
        heard[first],
        outcomes.state[first],
        outcomes.observations[examples],
        expected_rewards(model),
        np.zeros(len(first)),
        np.zeros(len(first), np.int64),
        np.arange(len(first)),
    )


def new_graph(table: Transitions) -> BeliefGraph:
    """Its arrays take memory only as they fill."""
    states, actions = table.rewards.shape
    most = max(min(_MOST_BELIEFS, _MOST_ENTRIES // actions), 2)
    graph = BeliefGraph(
        np.array([1, 1, 1, 0]),
        np.zeros(2 * _MOST_BELIEFS, np.uint64),
        np.empty(2 * _MOST_BELIEFS, np.int32),
        np.zeros(most + 1, np.int64),
        np.empty(_MOST_ENTRIES, np.int32),
        np.empty(_MOST_ENTRIES),
        np.empty(most),
        np.zeros((most, actions, 2), np.int32),
        np.empty(_MOST_EDGES, np.int32),
        np.empty(_MOST_EDGES),
        np.empty(_MOST_EDGES, np.int32),
    )
    graph.start[1] = graph.mass[0] = 1
    graph.state[0] = states  # the model's last row is this state's first
    return graph


def dense(graph: BeliefGraph, beliefs: np.ndarray, states: int) -> np.ndarray:
    check_branches(len(beliefs) * states)
    rows = np.zeros((len(beliefs), states))
    for row, belief in zip(rows, beliefs, strict=True):
        own = slice(graph.start[belief], graph.start[belief + 1])
        row[graph.state[own]] = graph.mass[own]
    return rows


def add(graph: BeliefGraph, probs: np.ndarray) -> int:
    """The number of the belief that is proportional to these chances of the states."""
    states = np.flatnonzero(probs)
    return _add(graph, states, np.arange(len(probs)), probs)


@kernel
def _add(graph: BeliefGraph, places: np.ndarray, states: np.ndarray, masses: np.ndarray) -> int:
    return _number(graph, places, states, masses)[0]


@rare_rule
def _number(
    graph: BeliefGraph, places: np.ndarray, states: np.ndarray, masses: np.ndarray
) -> tuple[int, float]:
    """Of the belief with these places of `states` and `masses`; and their sum."""
    total = projection = 0.0
    key = np.uint64(0)
    for place in places:
        total += masses[place]
    for place in places:
        digest = hash_with(np.uint64(0), states[place])
        projection += as_share(digest) * masses[place] / total
        key += hash_with_prob(digest, masses[place] / total)
    key |= np.uint64(1)
    slot = slot_of(graph.keys, key)
    if graph.keys[slot]:
        return int(graph.found[slot]), total
    belief, entry = graph.used[BELIEFS], graph.used[ENTRIES]
    if belief == len(graph.projection) or entry + len(places) > len(graph.mass):
        graph.used[FULL] = 1
        return 1, total
    for place in places:
        graph.state[entry] = states[place]
        graph.mass[entry] = masses[place] / total
        entry += 1
    graph.keys[slot] = key
    graph.found[slot] = belief
    graph.projection[belief] = projection
    graph.start[belief + 1] = graph.used[ENTRIES] = entry
    graph.used[BELIEFS] += 1
    return belief, total


@rare_rule
def push(table: Transitions, graph: BeliefGraph, belief: int, action: int) -> int:
    """Put the chances of the arrivals into the table's scratch, and count them."""
    count = 0
    for entry in range(graph.start[belief], graph.start[belief + 1]):
        row = graph.state[entry] * table.rewards.shape[1] + action
        for outcome in range(table.first[row], table.first[row + 1]):
            arrival = table.arrival[outcome]
            mass = graph.mass[entry] * table.prob[outcome]
            if arrival >= 0 and mass > 0:
                if not table.masses[arrival]:
                    table.touched[count] = arrival
                    count += 1
                table.masses[arrival] += mass
    return count


@rare_rule
def expand(table: Transitions, graph: BeliefGraph, belief: int, action: int) -> None:
    """Find its edges, unless they are known. If the graph is then FULL, they are wrong."""
    if graph.edges[belief, action, 0]:
        return
    arrivals = table.touched[: push(table, graph, belief, action)]
    sort_by(arrivals, table.numbers)
    graph.edges[belief, action, 0] = graph.used[EDGES]
    low = 0
    for high in range(1, len(arrivals) + 1):
        heard = table.heard[arrivals[low]]
        if high == len(arrivals) or table.heard[arrivals[high]] != heard:
            edge = graph.used[EDGES]
            if edge == len(graph.prob):
                graph.used[FULL] = 1
                break
            following, prob = _number(graph, arrivals[low:high], table.state, table.masses)
            graph.heard[edge], graph.prob[edge], graph.belief[edge] = heard, prob, following
            graph.used[EDGES] += 1
            low = high
    graph.edges[belief, action, 1] = graph.used[EDGES]
    for arrival in arrivals:
        table.masses[arrival] = 0


@kernel
def expand_all(table: Transitions, graph: BeliefGraph, low: int, high: int, most: int) -> bool:
    """Every action of these beliefs, or the reset. False if it stopped at the `most` beliefs."""
    for belief in range(low, high):
        for action in range(table.rewards.shape[1] if belief else 1):
            expand(table, graph, belief, action)
        if graph.used[BELIEFS] > most or 3 * graph.used[ENTRIES] > len(graph.mass):
            return False
        if 2 * graph.used[EDGES] > len(graph.prob):
            return False
    return True
