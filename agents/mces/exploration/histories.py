"""What followed each action after each history of actions and observations.

A history gets a node once it has come up a few times. Each also has a context, a node that it
shares with all histories of its length that end in the same action and observation. A context
learns from the histories that have no node, and from actions that were chosen blindly.
"""

from typing import NamedTuple

import numpy as np

from agents.common.jit import kernel, part
from agents.mces.sequences import OVER

NONE = -1
_VISITS_FOR_A_NODE = 4
_MOST_ENTRIES, _MOST_EDGES, _MOST_CONTEXTS = 3_000_000, 8_000_000, 500_000
NODES, EDGES = range(2)


class Histories(NamedTuple):
    """An entry is a node and an action. Node 0 comes before the start; its action is the reset."""

    used: np.ndarray  # of NODES and EDGES
    contexts: np.ndarray  # (horizon, last action and observation) nodes, or 0
    depth: np.ndarray  # (nodes,)
    context: np.ndarray  # (nodes,) its context, or NONE if it is one
    tries: np.ndarray  # (nodes, actions)
    total: np.ndarray  # of the rewards
    squares: np.ndarray
    head: np.ndarray  # its latest edge, or 0
    # An edge is an entry and an observation that followed.
    entry: np.ndarray
    earlier: np.ndarray  # the entry's edge before it, or 0
    heard: np.ndarray
    times: np.ndarray
    paid: np.ndarray  # the sum of the rewards on the way
    child: np.ndarray  # the history's node, or its context


def new_histories(horizon: int, actions: int, observations: int) -> Histories:
    """Its arrays take memory only as they fill."""
    contexts = min(_MOST_CONTEXTS, _MOST_ENTRIES // actions)
    width = min(actions * observations, max(contexts // horizon, 1))
    nodes = _MOST_ENTRIES // actions + horizon * width + 1
    histories = Histories(
        np.ones(2, np.int64),
        np.zeros((horizon, width), np.int32),
        np.zeros(nodes, np.int32),
        np.zeros(nodes, np.int32),
        np.zeros((nodes, actions), np.int64),
        np.zeros((nodes, actions)),
        np.zeros((nodes, actions)),
        np.zeros((nodes, actions), np.int32),
        np.zeros(_MOST_EDGES, np.int32),
        np.zeros(_MOST_EDGES, np.int32),
        np.zeros(_MOST_EDGES, np.int64),
        np.zeros(_MOST_EDGES, np.int64),
        np.zeros(_MOST_EDGES),
        np.zeros(_MOST_EDGES, np.int32),
    )
    histories.depth[0] = histories.context[0] = NONE
    return histories


def has_room(histories: Histories, steps: int) -> bool:
    return bool(histories.used[EDGES] + 2 * steps < len(histories.child))


@kernel
def record(
    histories: Histories,
    depth: int,
    places: np.ndarray,
    actions: np.ndarray,
    blind: np.ndarray,
    rewards: np.ndarray,
    heard: np.ndarray,
) -> None:
    """Take in the step to this depth, and move on each row's `places`: its node and context."""
    for row in range(len(actions)):
        node, context, action = places[0, row], places[1, row], actions[row]
        if node == NONE and context == NONE:
            continue
        seen = OVER if depth == len(histories.contexts) else heard[row]
        places[0, row] = NONE
        following = NONE if seen == OVER else _context(histories, depth, action, seen)
        places[1, row] = following
        if context != NONE and (node == NONE or blind[row]):
            _note(histories, context, action, rewards[row], seen, following)
        edge = _note(histories, node, action, rewards[row], seen, following) if node != NONE else 0
        if not edge:
            continue
        room = histories.used[NODES] + histories.contexts.size < len(histories.depth)
        common = histories.times[edge] >= _VISITS_FOR_A_NODE
        if histories.child[edge] == following and common and room:
            histories.child[edge] = _new_node(histories, depth, following)
        if histories.child[edge] != following:
            places[0, row] = histories.child[edge]


@kernel
def descend(
    histories: Histories, depth: int, places: np.ndarray, actions: np.ndarray, heard: np.ndarray
) -> None:
    """Move `places` on without learning anything."""
    for row in range(len(actions)):
        known = histories.contexts[depth, _slot(histories, actions[row], heard[row])]
        node = places[0, row]
        edge = _edge(histories, node, actions[row], heard[row]) if node != NONE else 0
        places[0, row] = histories.child[edge] if edge and histories.child[edge] != known else NONE
        places[1, row] = known if known else NONE


@part
def _slot(histories: Histories, action: int, seen: int) -> int:
    """Where contexts are too many, some share a node."""
    return (seen * histories.tries.shape[1] + action) % histories.contexts.shape[1]


@part
def _context(histories: Histories, depth: int, action: int, seen: int) -> int:
    slot = _slot(histories, action, seen)
    if not histories.contexts[depth, slot]:
        histories.contexts[depth, slot] = _new_node(histories, depth, NONE)
    return int(histories.contexts[depth, slot])


@part
def _new_node(histories: Histories, depth: int, context: int) -> int:
    node = histories.used[NODES]
    histories.used[NODES] += 1
    histories.depth[node] = depth
    histories.context[node] = context
    return node


@part
def _edge(histories: Histories, node: int, action: int, seen: int) -> int:
    edge = int(histories.head[node, action])
    while edge and histories.heard[edge] != seen:
        edge = histories.earlier[edge]
    return edge


@part
def _note(
    histories: Histories, node: int, action: int, reward: float, seen: int, context: int
) -> int:
    """Returns the edge, or 0 at an episode's end."""
    histories.tries[node, action] += 1
    histories.total[node, action] += reward
    histories.squares[node, action] += reward * reward
    if seen == OVER:
        return 0
    edge = _edge(histories, node, action, seen)
    if not edge:
        edge = histories.used[EDGES]
        histories.used[EDGES] += 1
        histories.entry[edge] = node * histories.tries.shape[1] + action
        histories.earlier[edge] = histories.head[node, action]
        histories.heard[edge] = seen
        histories.child[edge] = context
        histories.head[node, action] = edge
    histories.times[edge] += 1
    histories.paid[edge] += reward
    return edge
