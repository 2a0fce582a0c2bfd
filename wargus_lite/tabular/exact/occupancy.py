"""What a team's choices so far lead to: the chance of each joint type, and its belief.

An agent's histories share a type when they imply the same about the state and the others' types,
which loses nothing (Oliehoek, Whiteson and Spaan, 2009).
"""

from typing import NamedTuple

import numpy as np

from wargus_lite.common.jit import kernel, rare_rule
from wargus_lite.tabular.exact.belief_graph import FULL, BeliefGraph, Transitions, expand
from wargus_lite.tabular.exact.in_place import (
    as_share,
    hash_with,
    hash_with_prob,
    largest,
    slot_of,
    sort_by,
)

_MOST_ROWS = 2**18
_SAME = 1e-13


class Occupancy(NamedTuple):
    types: np.ndarray  # (rows, agents)
    beliefs: np.ndarray  # (rows,)
    probs: np.ndarray  # (rows,) given that the episode goes on
    key: int  # the same for equal ones


class Workspace(NamedTuple):
    """Scratch. An agent's history is its type times its `choices`, plus what it then observes."""

    actions: np.ndarray  # (agents,) how many each has
    choices: np.ndarray  # (agents,) its observations, and the blank one
    types: np.ndarray  # (rows, agents)
    beliefs: np.ndarray
    probs: np.ndarray
    digests: np.ndarray  # (rows,)
    links: np.ndarray  # (agents, histories) the new type of each, or -1
    sums: np.ndarray  # (3, histories)
    order: np.ndarray  # (2, histories)
    keys: np.ndarray  # a hash table of the rows
    found: np.ndarray


def new_workspace(actions: tuple[int, ...], observations: tuple[int, ...]) -> Workspace:
    return Workspace(
        np.array(actions),
        np.array(observations) + 1,
        np.empty((_MOST_ROWS, len(actions)), np.int64),
        np.empty(_MOST_ROWS, np.int64),
        np.empty(_MOST_ROWS),
        np.empty(_MOST_ROWS, np.uint64),
        np.empty((len(actions), _MOST_ROWS), np.int64),
        np.empty((3, _MOST_ROWS)),
        np.empty((2, _MOST_ROWS), np.int64),
        np.empty(2 * _MOST_ROWS, np.uint64),
        np.empty(2 * _MOST_ROWS, np.int64),
    )


@kernel
def advance(
    table: Transitions,
    graph: BeliefGraph,
    space: Workspace,
    types: np.ndarray,
    beliefs: np.ndarray,
    probs: np.ndarray,
    rules: np.ndarray,
    links: np.ndarray,
) -> tuple[int, float, float, np.uint64]:
    """Leave the next occupancy in the workspace. `rules` is (agents, types).

    The new types are found, unless `links` gives them as the workspace's once did.
    Returns its number of rows, this step's reward, the chance of going on, and its key.
    """
    count = 0
    reward = going = 0.0
    histories = rules.shape[1] * largest(space.choices)
    for row in range(len(beliefs)):
        belief = beliefs[row]
        action = 0
        for agent in range(len(rules)):
            action = action * space.actions[agent] + rules[agent, types[row, agent]]
        for entry in range(graph.start[belief], graph.start[belief + 1] if belief else 0):
            reward += probs[row] * graph.mass[entry] * table.rewards[graph.state[entry], action]
        expand(table, graph, belief, action)
        for edge in range(graph.edges[belief, action, 0], graph.edges[belief, action, 1]):
            if count == len(space.beliefs) or histories > len(space.beliefs):
                graph.used[FULL] = 1
                return 0, 0.0, 0.0, np.uint64(0)
            space.digests[count] = 0
            for agent in range(len(rules)):
                heard = table.observations[graph.heard[edge], agent]
                space.types[count, agent] = types[row, agent] * space.choices[agent] + heard
                space.digests[count] += hash_with(np.uint64(agent << 40), space.types[count, agent])
            space.beliefs[count] = graph.belief[edge]
            space.probs[count] = probs[row] * graph.prob[edge]
            going += space.probs[count]
            count += space.probs[count] > 0
    # Types that say nothing of the state are only shared luck, which a team has no use for.
    idle = largest(space.beliefs[:count]) == -largest(space.beliefs[:count], -1.0)
    for agent in range(0 if links.size else len(rules)):
        _find_types(graph, space, count, agent, rules.shape[1] * space.choices[agent], idle)
    count, key = _merge_rows(space, links if links.size else space.links, count, going)
    return count, reward, going, key


@rare_rule
def _find_types(
    graph: BeliefGraph, space: Workspace, count: int, agent: int, size: int, idle: bool
) -> None:
    """Histories are compared by a random linear function of what they imply."""
    total, mark, projection = space.sums[0, :size], space.sums[1, :size], space.sums[2, :size]
    links = space.links[agent, :size]
    total[:] = mark[:] = projection[:] = 0
    links[:] = -1
    for row in range(count):
        history = space.types[row, agent]
        others = hash_with(space.digests[row] - hash_with(np.uint64(agent << 40), history), 0)
        projected = space.probs[row] * (1 + graph.projection[space.beliefs[row]])
        total[history] += space.probs[row]
        mark[history] += projected * (0.5 + as_share(others))
        projection[history] += projected
    present = kinds = 0
    for history in range(size):
        if total[history]:
            mark[history] /= total[history]
            space.order[0, present] = history
            present += 1
    histories = space.order[0, :present]
    sort_by(histories, mark)
    leader = 0
    for history in histories:
        if kinds and (idle or mark[history] - mark[leader] < _SAME):
            projection[leader] += projection[history]
        else:
            leader = space.order[1, kinds] = history
            kinds += 1
        total[history] = leader
    # In an order that does not depend on the way here, so that equal occupancies get equal keys.
    sort_by(space.order[1, :kinds], projection)
    for kind in range(kinds):
        links[space.order[1, kind]] = kind
    for history in histories:
        links[history] = links[np.int64(total[history])]


@rare_rule
def _merge_rows(
    space: Workspace, links: np.ndarray, count: int, going: float
) -> tuple[int, np.uint64]:
    size = 2
    while size < 2 * count:
        size *= 2
    keys = space.keys[:size]
    keys[:] = 0
    kept = 0
    for row in range(count):
        digest = hash_with(np.uint64(0), space.beliefs[row])
        for agent in range(len(space.actions)):
            space.types[kept, agent] = links[agent, space.types[row, agent]]
            digest = hash_with(digest, space.types[kept, agent])
        digest |= np.uint64(1)
        slot = slot_of(keys, digest)
        if keys[slot]:
            space.probs[space.found[slot]] += space.probs[row] / going
        else:
            keys[slot] = space.digests[kept] = digest
            space.found[slot] = kept
            space.beliefs[kept] = space.beliefs[row]
            space.probs[kept] = space.probs[row] / going
            kept += 1
    key = np.uint64(0)
    for row in range(kept):
        key += hash_with_prob(space.digests[row], space.probs[row])
    return kept, key
