"""What a team's choices so far lead to: the chance of each joint type, and its belief.

An agent's histories share a type when they imply the same about the state and the others' types,
which loses nothing (Oliehoek, Whiteson and Spaan, 2009).
"""

from typing import NamedTuple

import numpy as np

from wargus_lite.common.jit import kernel, rare_rule
from wargus_lite.tabular.exact.belief_graph import FULL, Graph, Table, expand
from wargus_lite.tabular.exact.in_place import (
    as_share,
    largest,
    mixed,
    slot_of,
    sort_by,
    with_chance,
)

_MOST_ROWS = 2**18
_SAME = 1e-13


class Occupancy(NamedTuple):
    types: np.ndarray  # (rows, agents)
    beliefs: np.ndarray  # (rows,)
    chances: np.ndarray  # (rows,) given that the episode goes on
    key: int  # the same for equal ones


class Workshop(NamedTuple):
    """Scratch. An agent's history is its type times its `choices`, plus what it then observes."""

    actions: np.ndarray  # (agents,) how many each has
    choices: np.ndarray  # (agents,) its observations, and the blank one
    types: np.ndarray  # (rows, agents)
    beliefs: np.ndarray
    chances: np.ndarray
    words: np.ndarray  # (rows,)
    links: np.ndarray  # (agents, histories) the new type of each, or -1
    sums: np.ndarray  # (3, histories)
    order: np.ndarray  # (2, histories)
    keys: np.ndarray  # a hash table of the rows
    found: np.ndarray


def new_workshop(actions: tuple[int, ...], observations: tuple[int, ...]) -> Workshop:
    return Workshop(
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
    table: Table,
    graph: Graph,
    shop: Workshop,
    types: np.ndarray,
    beliefs: np.ndarray,
    chances: np.ndarray,
    rules: np.ndarray,
    links: np.ndarray,
) -> tuple[int, float, float, np.uint64]:
    """Leave the next occupancy in the workshop. `rules` is (agents, types).

    The new types are found, unless `links` gives them as the workshop's once did.
    Returns its number of rows, this step's reward, the chance of going on, and its key.
    """
    count = 0
    reward = going = 0.0
    histories = rules.shape[1] * largest(shop.choices)
    for row in range(len(beliefs)):
        belief = beliefs[row]
        action = 0
        for agent in range(len(rules)):
            action = action * shop.actions[agent] + rules[agent, types[row, agent]]
        for entry in range(graph.start[belief], graph.start[belief + 1] if belief else 0):
            reward += chances[row] * graph.mass[entry] * table.rewards[graph.state[entry], action]
        expand(table, graph, belief, action)
        for edge in range(graph.edges[belief, action, 0], graph.edges[belief, action, 1]):
            if count == len(shop.beliefs) or histories > len(shop.beliefs):
                graph.used[FULL] = 1
                return 0, 0.0, 0.0, np.uint64(0)
            shop.words[count] = 0
            for agent in range(len(rules)):
                heard = table.observations[graph.heard[edge], agent]
                shop.types[count, agent] = types[row, agent] * shop.choices[agent] + heard
                shop.words[count] += mixed(np.uint64(agent << 40), shop.types[count, agent])
            shop.beliefs[count] = graph.belief[edge]
            shop.chances[count] = chances[row] * graph.chance[edge]
            going += shop.chances[count]
            count += shop.chances[count] > 0
    # Types that say nothing of the state are only shared luck, which a team has no use for.
    idle = largest(shop.beliefs[:count]) == -largest(shop.beliefs[:count], -1.0)
    for agent in range(0 if links.size else len(rules)):
        _find_types(graph, shop, count, agent, rules.shape[1] * shop.choices[agent], idle)
    count, key = _merge_rows(shop, links if links.size else shop.links, count, going)
    return count, reward, going, key


@rare_rule
def _find_types(
    graph: Graph, shop: Workshop, count: int, agent: int, size: int, idle: bool
) -> None:
    """Histories are compared by a random linear function of what they imply."""
    total, mark, tint = shop.sums[0, :size], shop.sums[1, :size], shop.sums[2, :size]
    links = shop.links[agent, :size]
    total[:] = mark[:] = tint[:] = 0
    links[:] = -1
    for row in range(count):
        history = shop.types[row, agent]
        others = mixed(shop.words[row] - mixed(np.uint64(agent << 40), history), 0)
        tinted = shop.chances[row] * (1 + graph.tint[shop.beliefs[row]])
        total[history] += shop.chances[row]
        mark[history] += tinted * (0.5 + as_share(others))
        tint[history] += tinted
    present = kinds = 0
    for history in range(size):
        if total[history]:
            mark[history] /= total[history]
            shop.order[0, present] = history
            present += 1
    histories = shop.order[0, :present]
    sort_by(histories, mark)
    leader = 0
    for history in histories:
        if kinds and (idle or mark[history] - mark[leader] < _SAME):
            tint[leader] += tint[history]
        else:
            leader = shop.order[1, kinds] = history
            kinds += 1
        total[history] = leader
    # In an order that does not depend on the way here, so that equal occupancies get equal keys.
    sort_by(shop.order[1, :kinds], tint)
    for kind in range(kinds):
        links[shop.order[1, kind]] = kind
    for history in histories:
        links[history] = links[np.int64(total[history])]


@rare_rule
def _merge_rows(
    shop: Workshop, links: np.ndarray, count: int, going: float
) -> tuple[int, np.uint64]:
    size = 2
    while size < 2 * count:
        size *= 2
    keys = shop.keys[:size]
    keys[:] = 0
    kept = 0
    for row in range(count):
        word = mixed(np.uint64(0), shop.beliefs[row])
        for agent in range(len(shop.actions)):
            shop.types[kept, agent] = links[agent, shop.types[row, agent]]
            word = mixed(word, shop.types[kept, agent])
        word |= np.uint64(1)
        slot = slot_of(keys, word)
        if keys[slot]:
            shop.chances[shop.found[slot]] += shop.chances[row] / going
        else:
            keys[slot] = shop.words[kept] = word
            shop.found[slot] = kept
            shop.beliefs[kept] = shop.beliefs[row]
            shop.chances[kept] = shop.chances[row] / going
            kept += 1
    key = np.uint64(0)
    for row in range(kept):
        key += with_chance(shop.words[row], shop.chances[row])
    return kept, key
