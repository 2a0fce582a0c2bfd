"""The lower bound: the best plan that is known at each belief."""

import numpy as np

from wargus_lite.common.jit import rare_rule, rule
from wargus_lite.tabular.exact.point_based import shelves
from wargus_lite.tabular.exact.point_based.blocks import Blocks, branches_of, pull, push
from wargus_lite.tabular.exact.point_based.shelves import SERIALS, first_since, labels_of, row_of
from wargus_lite.tabular.exact.point_based.store import (
    NONE,
    NUMBERS,
    PLANS,
    SUCCESSORS,
    WORK,
    Store,
    action_value,
    belief_of,
    dot,
    link_of,
)

_SLIGHT = 1e-5  # a probability that hardly decides which plan is best


@rare_rule
def action_lower(blocks: Blocks, store: Store, node: np.record, action: int) -> float:
    """What this action earns at least, once its links have read the new plans."""
    belief = belief_of(blocks, store, node)
    later = 0.0
    for branch in branches_of(blocks, node.block, action):
        link = link_of(blocks, store, node, branch)
        if link.prob:
            if link.child != NONE and store.nodes[link.child].lower > link.lower:
                link.lower, link.plan = store.nodes[link.child].lower, store.nodes[link.child].plan
            _read_new_plans(blocks, store, belief, branch, link)
            later += link.prob * link.lower
    return action_value(blocks, node.block, belief, action, later)


@rule
def _read_new_plans(
    blocks: Blocks, store: Store, belief: np.ndarray, branch: int, link: np.record
) -> None:
    block = blocks.target[branch]
    first = first_since(store.lower, block, link.lower_serial)
    labels = labels_of(store.lower, block)
    link.lower_serial = store.lower.used[SERIALS]
    if first < len(labels):
        after = push(blocks, branch, belief, store.scratch[0])
        scores, rows = store.scores[: len(labels) - first], 2
        scores[:] = 0
        for state in range(len(after)):
            if after[state] > _SLIGHT * link.prob:
                share = np.float32(after[state] / link.prob)
                row = row_of(store.lower, block, state, first)
                for column in range(len(scores)):
                    scores[column] += share * row[column]
                rows += 1
        best, top = 0, scores[0]
        for column in range(len(scores)):
            if scores[column] >= top:
                best, top = column, scores[column]
        plan = labels[first + best].owner
        value = dot(after, store.numbers[store.plans[plan].values :]) / link.prob
        if value > link.lower:
            link.lower, link.plan = value, plan
        store.used[WORK] += (rows + 8) * (len(scores) + 30) + 30 * len(after)
    store.plans[link.plan].used = store.used[WORK]


@rare_rule
def new_plan(blocks: Blocks, store: Store, node: np.record, action: int) -> None:
    """This action, and then each link's plan. It replaces the node's old one if nowhere worse."""
    used, block, belief = store.used, node.block, belief_of(blocks, store, node)
    offset, branches = blocks.first_state[block], branches_of(blocks, block, action)
    values = store.scratch[1, : len(belief)]
    shelves.copy(blocks.reward[action, offset : offset + len(values)], values)
    successors = store.successors[used[SUCCESSORS] :]
    for place, branch in enumerate(branches):
        link = link_of(blocks, store, node, branch)
        labels = labels_of(store.lower, blocks.target[branch])
        successors[place] = link.plan if link.prob or not len(labels) else labels[-1].owner
        later = store.numbers[store.plans[successors[place]].values :]
        pull(blocks, branch, later, blocks.discount[block], values)
    old, better = store.numbers[store.plans[node.plan].values :], True
    for state in range(len(values)):
        better &= values[state] >= old[state]
    if not better:
        node.plan = used[PLANS]
        store.plans[node.plan].values = used[NUMBERS]
        used[PLANS] += 1
        used[NUMBERS] += len(values)
    plan = store.plans[node.plan]
    plan.block, plan.action = block, action
    plan.successors, plan.used = used[SUCCESSORS], used[WORK]
    used[SUCCESSORS] += len(branches)
    shelves.copy(values, store.numbers[plan.values :])
    node.lower = dot(belief, values)
    for state in range(len(values)):
        values[state] -= store.centre[offset + state]
    plan.serial = shelves.append(store.lower, block, values, node.plan)
    used[WORK] += 100 * len(values)
