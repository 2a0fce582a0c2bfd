"""The upper bound: the sawtooth through the corners and the beliefs that were visited."""

import numpy as np

from wargus_lite.common.jit import rare_rule, rule
from wargus_lite.tabular.exact.point_based import shelves
from wargus_lite.tabular.exact.point_based.blocks import Blocks, branches_of, push
from wargus_lite.tabular.exact.point_based.shelves import SERIALS, first_since, labels_of, row_of
from wargus_lite.tabular.exact.point_based.store import (
    NONE,
    WORK,
    Store,
    action_value,
    belief_of,
    dot,
    link_of,
)

_TINY, _HUGE = 1e-30, 1e36  # stand for 0 and 1 / 0 in the columns, so that their product is over 1


@rare_rule
def action_upper(blocks: Blocks, store: Store, node: np.record, action: int, anew: bool) -> float:
    """What this action earns at most. If `anew`, its links first read the new points."""
    belief = belief_of(blocks, store, node)
    later = 0.0
    for branch in branches_of(blocks, node.block, action):
        link = link_of(blocks, store, node, branch)
        if link.prob:
            if link.child != NONE:
                link.upper = min(link.upper, store.nodes[link.child].upper)
            if anew:
                _read_new_points(blocks, store, belief, branch, link)
            later += link.prob * link.upper
    return action_value(blocks, node.block, belief, action, later)


@rule
def _read_new_points(
    blocks: Blocks, store: Store, belief: np.ndarray, branch: int, link: np.record
) -> None:
    block = blocks.target[branch]
    first = first_since(store.upper, block, link.upper_serial)
    labels = labels_of(store.upper, block)
    link.upper_serial = store.upper.used[SERIALS]
    if first == len(labels):
        return
    after = push(blocks, branch, belief, store.scratch[0])
    shares = store.scores[: len(labels) - first]  # of each point, that this belief holds
    shares[:] = 1
    for state in range(len(after)):
        mass = np.float32(max(after[state] / link.prob, _TINY))
        row = row_of(store.upper, block, state, first)
        for column in range(len(shares)):
            share = mass * row[column]
            shares[column] = share if share < shares[column] else shares[column]
    depths, best, top = row_of(store.upper, block, len(after), first), 0, np.float32(0)
    for column in range(len(shares)):
        if shares[column] * depths[column] >= top:
            best, top = column, shares[column] * depths[column]
    point, share = store.nodes[labels[first + best].owner], np.inf
    known, corners = belief_of(blocks, store, point), store.corners[blocks.first_state[block] :]
    for state in range(len(after)):
        if known[state]:
            share = min(share, after[state] / known[state])
    value = (dot(after, corners) - share * max(dot(known, corners) - point.upper, 0)) / link.prob
    if value < link.upper:
        link.upper, point.used = value, store.used[WORK]
    store.used[WORK] += (len(after) + 8) * (len(shares) + 80)


@rare_rule
def new_point(blocks: Blocks, store: Store, number: int) -> None:
    node = store.nodes[number]
    belief, column = belief_of(blocks, store, node), store.scratch[1]
    for state in range(len(belief)):
        column[state] = 1 / max(belief[state], 1 / _HUGE)
    column[len(belief)] = _depth(blocks, store, node)
    node.serial = shelves.append(store.upper, node.block, column, number)
    node.used = store.used[WORK]


@rare_rule
def lower_the_corners(blocks: Blocks, store: Store) -> None:
    """To the bounds of the nodes that are certain of their state."""
    for block in range(len(blocks.discount)):
        labels, corners = labels_of(store.upper, block), store.corners[blocks.first_state[block] :]
        for label in labels:
            node = store.nodes[label.owner]
            for state, mass in enumerate(belief_of(blocks, store, node)):
                if mass == 1:
                    corners[state] = min(corners[state], node.upper)
        depths = row_of(store.upper, block, store.upper.tables[block].rows - 1, 0)
        for column in range(len(labels)):
            depths[column] = _depth(blocks, store, store.nodes[labels[column].owner])


@rule
def _depth(blocks: Blocks, store: Store, node: np.record) -> float:
    corners = store.corners[blocks.first_state[node.block] :]
    return dot(belief_of(blocks, store, node), corners) - node.upper
