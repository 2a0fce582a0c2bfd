"""Trials: down from the start along one path of beliefs, and back up, improving the bounds.

Half the work goes to trials that follow the upper bound and improve both, as in HSVI.
The others follow the plans so far, go deeper, and improve only those.
"""

from typing import NamedTuple

import numpy as np

from wargus_lite.common.jit import kernel, pasted_rule, rare_rule, rule
from wargus_lite.common.rng import uniform
from wargus_lite.tabular.exact.in_place import hash_with
from wargus_lite.tabular.exact.point_based import shelves
from wargus_lite.tabular.exact.point_based.blocks import Blocks, branches_of, push, size_of
from wargus_lite.tabular.exact.point_based.lower import action_lower, new_plan
from wargus_lite.tabular.exact.point_based.shelves import record
from wargus_lite.tabular.exact.point_based.store import (
    LINKS,
    NODES,
    NONE,
    NUMBERS,
    WORK,
    Store,
    belief_of,
    dot,
    has_room,
    link_of,
)
from wargus_lite.tabular.exact.point_based.upper import action_upper, lower_the_corners, new_point

TRIAL = record(
    depth=int, rising=bool, optimistic=bool, allowed=float, weight=float, began=int, lead=int,
    thin_at=int, corners_left=int, for_corners=int, corner=int,
)  # fmt: skip
_DIGITS = 2.0**44  # beliefs that agree this far share a node
# A trial turns back where the discounted gap is this share of the start's.
_OPTIMISTIC_DEPTH, _PLAIN_DEPTH = 0.6, 0.01
_CORNERS = 0.05  # the most of the work that goes to the corners
_THINNING = 0.05  # how much the work grows between two thinnings of the shelves
_STRAYING = 0.1  # the chance of a random action in a plain trial
_PLANS_SINCE, _POINTS_SINCE = 0.6, 0.3  # columns not used since this share of the work are dropped


class Trials(NamedTuple):
    now: np.ndarray  # (1,) of TRIAL; its `lead` is the optimistic trials' work less the others'
    path: np.ndarray
    action_values: np.ndarray
    rng_state: np.ndarray
    widest: int  # the most branches of a block


def new_trials(blocks: Blocks, longest: int) -> Trials:
    actions = len(blocks.reward)
    now = np.zeros(1, TRIAL)
    now["rising"] = now["optimistic"] = True
    widest = int(np.diff(blocks.first_branch[::actions]).max())
    return Trials(now, np.zeros(longest + 1, int), np.zeros(actions), np.ones(1, np.uint64), widest)


@kernel
def run(blocks: Blocks, store: Store, trials: Trials, gap: float, until: int) -> bool:
    """Until the start's bounds are within the gap, or this much work is done.

    Returns whether it stopped for lack of room instead.
    """
    now, path = trials.now[0], trials.path
    while store.used[WORK] < until:
        block = store.nodes[path[now.depth]].block if store.used[NODES] else 0
        if not has_room(blocks, store, block, trials.widest):
            return True
        if not store.used[NODES]:
            store.scratch[0, 0] = 1
            _node_for(blocks, store, 0, store.scratch[0, :1], -np.inf, np.inf, 0)
        elif not now.rising:
            _descend(blocks, store, trials)
        else:
            before = store.used[WORK]
            _improve(blocks, store, trials, path[now.depth])
            now.for_corners += (store.used[WORK] - before) * (path[0] > 0)
            if now.depth:
                now.depth -= 1
            elif store.nodes[0].upper - store.nodes[0].lower <= gap:
                break
            elif (
                now.optimistic
                and now.corners_left
                and now.for_corners < _CORNERS * store.used[WORK]
            ):
                path[0] = _next_corner(blocks, store, now)
            else:
                _begin(blocks, store, trials, gap)
    return False


@rule
def _begin(blocks: Blocks, store: Store, trials: Trials, gap: float) -> None:
    now, start, work = trials.now[0], store.nodes[0], store.used[WORK]
    now.lead += work - now.began if now.optimistic else now.began - work
    now.optimistic = now.lead <= 0
    share = _OPTIMISTIC_DEPTH if now.optimistic else _PLAIN_DEPTH
    now.allowed = max(0.9 * gap, share * (start.upper - start.lower))
    now.began, now.rising, now.weight, trials.path[0] = work, False, 1.0, 0
    if work > now.thin_at:
        now.thin_at = int((1 + _THINNING) * work) + 200_000
        places = store.scores.view(np.int32)
        now.corners_left = len(store.corners)
        shelves.thin(store.lower, store.plans, int(_PLANS_SINCE * work), places)
        shelves.thin(store.upper, store.nodes, int(_POINTS_SINCE * work), places)
        lower_the_corners(blocks, store)


@rule
def _next_corner(blocks: Blocks, store: Store, now: np.record) -> int:
    """The node that is certain of the next state in turn. Play seldom reaches it, but every
    point of the sawtooth rests on its bound.
    """
    now.corner, now.corners_left = (now.corner + 1) % len(store.corners), now.corners_left - 1
    block = store.block_of[now.corner]
    belief = store.scratch[1, : size_of(blocks, block)]
    belief[:] = 0
    belief[now.corner - blocks.first_state[block]] = 1
    before, upper = store.used[WORK], store.corners[now.corner]
    number = _node_for(blocks, store, block, belief, -np.inf, upper, block * len(blocks.reward))
    now.for_corners += store.used[WORK] - before
    return number


@rare_rule
def _descend(blocks: Blocks, store: Store, trials: Trials) -> None:
    """The observation is drawn by its part in the gap that is still too wide."""
    now = trials.now[0]
    node = store.nodes[trials.path[now.depth]]
    if now.optimistic:
        action = _best_by_upper(blocks, store, trials, node)
    elif uniform(trials.rng_state, 0) < _STRAYING:
        action = int(uniform(trials.rng_state, 0) * len(blocks.reward))
    else:
        action = _best_by_lower(blocks, store, trials, node)
    action_lower(blocks, store, node, action)
    now.weight *= blocks.discount[node.block]
    chosen, total = NONE, 0.0
    for branch in branches_of(blocks, node.block, action):
        link = link_of(blocks, store, node, branch)
        excess = link.prob * (now.weight * (link.upper - link.lower) - now.allowed)
        if link.prob and excess > 0:
            total += excess
            chosen = branch if uniform(trials.rng_state, 0) * total <= excess else chosen
    if chosen == NONE or now.depth + 1 == len(trials.path):
        now.rising = True
        return
    link = link_of(blocks, store, node, chosen)
    if link.child == NONE:
        after = push(blocks, chosen, belief_of(blocks, store, node), store.scratch[0])
        for state in range(len(after)):
            after[state] /= link.prob
        block = blocks.target[chosen]
        link.child = _node_for(blocks, store, block, after, link.lower, link.upper, link.plan)
    child = store.nodes[link.child]
    child.upper = min(child.upper, link.upper)
    if link.lower > child.lower:
        child.lower, child.plan = link.lower, link.plan
    now.depth += 1
    trials.path[now.depth] = link.child


@rare_rule
def _improve(blocks: Blocks, store: Store, trials: Trials, number: int) -> None:
    node, values = store.nodes[number], trials.action_values
    if trials.now[0].optimistic:
        upper = values[_best_by_upper(blocks, store, trials, node)]
        if upper < node.upper:
            node.upper = upper
            new_point(blocks, store, number)
    action = _best_by_lower(blocks, store, trials, node)
    if values[action] > node.lower + 1e-12 * abs(values[action]):
        new_plan(blocks, store, node, action)


@rare_rule
def _best_by_upper(blocks: Blocks, store: Store, trials: Trials, node: np.record) -> int:
    """Only an action that leads needs its bound renewed."""
    values = _known_uppers(blocks, store, trials, node)
    while True:
        best = _highest(values)
        before, values[best] = values[best], action_upper(blocks, store, node, best, True)
        if values[best] >= before or _highest(values) == best:
            return best


@rare_rule
def _best_by_lower(blocks: Blocks, store: Store, trials: Trials, node: np.record) -> int:
    """Only an action that may still be best is worked out."""
    values = _known_uppers(blocks, store, trials, node)
    best, top = 0, -np.inf
    while True:
        action = _highest(values)
        if values[action] <= top:
            values[best] = top
            return best
        values[action] = -np.inf
        value = action_lower(blocks, store, node, action)
        if value > top:
            best, top = action, value


@pasted_rule
def _known_uppers(blocks: Blocks, store: Store, trials: Trials, node: np.record) -> np.ndarray:
    values = trials.action_values
    for action in range(len(values)):
        values[action] = action_upper(blocks, store, node, action, False)
    store.used[WORK] += len(values) * (300 + 10 * len(belief_of(blocks, store, node)))
    return values


@rule
def _highest(values: np.ndarray) -> int:
    best = 0
    for place in range(len(values)):
        best = place if values[place] > values[best] else best
    return best


@rare_rule
def _node_for(
    blocks: Blocks,
    store: Store,
    block: int,
    belief: np.ndarray,
    lower: float,
    upper: float,
    plan: int,
) -> int:
    key, used, actions = hash_with(np.uint64(0), block), store.used, len(blocks.reward)
    for mass in belief:
        key = hash_with(key, int(mass * _DIGITS + 0.5))
    bucket = np.int64(key % np.uint64(len(store.buckets)))
    number = store.buckets[bucket]
    while number != NONE and store.nodes[number].key != key:
        number = store.nodes[number].earlier
    if number != NONE:
        return number
    number = used[NODES]
    node = store.nodes[number]
    node.key, node.earlier, store.buckets[bucket] = key, store.buckets[bucket], number
    node.block, node.mass, node.links, node.serial = block, used[NUMBERS], used[LINKS], NONE
    node.lower, node.upper, node.plan = lower, upper, plan
    shelves.copy(belief, store.numbers[node.mass :])
    used[NODES] += 1
    used[WORK] += 20_000  # mostly waiting for memory
    used[NUMBERS] += len(belief)
    for branch in range(
        blocks.first_branch[block * actions], blocks.first_branch[(block + 1) * actions]
    ):
        _first_link(blocks, store, belief_of(blocks, store, node), branch, store.links[used[LINKS]])
        used[LINKS] += 1
    return number


@rule
def _first_link(
    blocks: Blocks, store: Store, belief: np.ndarray, branch: int, link: np.record
) -> None:
    """Bounded by the blind plans and the fast informed bound."""
    after, block = push(blocks, branch, belief, store.scratch[0]), blocks.target[branch]
    link.prob, link.child, link.lower_serial, link.upper_serial = after.sum(), NONE, 0, 0
    link.lower, link.upper, link.plan = -np.inf, -np.inf, block * len(blocks.reward)
    for action in range(len(blocks.reward) if link.prob else 0):
        plan = block * len(blocks.reward) + action
        informed = dot(after, store.informed[action, blocks.first_state[block] :])
        link.upper = max(link.upper, informed / link.prob)
        value = dot(after, store.numbers[store.plans[plan].values :]) / link.prob
        if value > link.lower:
            link.lower, link.plan = value, plan
    store.used[WORK] += 20 * len(after) * len(blocks.reward)
