"""A model of one agent, cut into blocks of states so that every belief lies within one block.

Whatever the agent always knows, such as its place or the time, then costs nothing.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from wargus_lite.common.jit import kernel, pasted_rule, rule
from wargus_lite.tabular.model import Model, spread


class Blocks(NamedTuple):
    """Block 0 is one state before the start, at which every action is the reset.

    A branch is a block, an action and an observation that can follow. It leads to one block.
    """

    first_state: np.ndarray  # (blocks + 1,)
    discount: np.ndarray  # (blocks,)
    reward: np.ndarray  # (actions, states)
    first_branch: np.ndarray  # (blocks × actions + 1,)
    observation: np.ndarray  # (branches,)
    target: np.ndarray  # (branches,) the block
    first_entry: np.ndarray  # (branches + 1,)
    source: np.ndarray  # (entries,) the state, counted within its block, in rising order
    arrival: np.ndarray  # (entries,) the next state, likewise
    prob: np.ndarray  # (entries,)


class _Steps(NamedTuple):
    """Outcomes, sorted by state."""

    state: np.ndarray
    action: np.ndarray
    observation: np.ndarray
    arrival: np.ndarray
    prob: np.ndarray
    reward: np.ndarray

    def take(self, chosen: np.ndarray) -> "_Steps":
        return _Steps(*(column[chosen] for column in self))


def blocks_of(model: Model, discount: float, horizon: int | None = None) -> Blocks:
    """With a horizon, each step has its own copy of the states."""
    actions = model.joint_actions
    steps, count = _reachable(_layered(model, horizon))
    going_on = steps.take(steps.arrival >= 0)
    block = _partition(going_on, count)
    order = np.argsort(block, kind="stable")
    first_state = block[order].searchsorted(np.arange(block.max() + 2))
    place = np.argsort(order)
    rows = steps.action * count + place[steps.state]
    reward = np.bincount(rows, steps.prob * steps.reward, actions * count).reshape(actions, count)
    choice = block[going_on.state] * actions + going_on.action
    order = np.lexsort((going_on.observation, choice))
    going_on, choice = going_on.take(order), choice[order]
    heads = np.flatnonzero(np.diff(choice, prepend=-1) | np.diff(going_on.observation, prepend=-1))
    within = (place - first_state[block]).astype(np.uint32)
    blocks = len(first_state) - 1
    return Blocks(
        first_state,
        np.where(np.arange(blocks), float(discount), 1.0),
        reward,
        choice[heads].searchsorted(np.arange(blocks * actions + 1)),
        going_on.observation[heads],
        block[going_on.arrival[heads]],
        np.append(heads, len(choice)),
        within[going_on.state],
        within[going_on.arrival],
        going_on.prob,
    )


@rule
def size_of(blocks: Blocks, block: int) -> int:
    return blocks.first_state[block + 1] - blocks.first_state[block]


@rule
def branches_of(blocks: Blocks, block: int, action: int) -> range:
    choice = block * len(blocks.reward) + action
    return range(blocks.first_branch[choice], blocks.first_branch[choice + 1])


@pasted_rule
def push(blocks: Blocks, branch: int, belief: np.ndarray, scratch: np.ndarray) -> np.ndarray:
    """The next belief, times the branch's probability."""
    after = scratch[: size_of(blocks, blocks.target[branch])]
    after[:] = 0
    for entry in range(
        np.uint64(blocks.first_entry[branch]), np.uint64(blocks.first_entry[branch + 1])
    ):
        after[blocks.arrival[entry]] += belief[blocks.source[entry]] * blocks.prob[entry]
    return after


@rule
def pull(blocks: Blocks, branch: int, later: np.ndarray, weight: float, values: np.ndarray) -> None:
    """Add what each state gets of the `later` values by this branch."""
    for entry in range(
        np.uint64(blocks.first_entry[branch]), np.uint64(blocks.first_entry[branch + 1])
    ):
        values[blocks.source[entry]] += weight * blocks.prob[entry] * later[blocks.arrival[entry]]


def _layered(model: Model, horizon: int | None) -> _Steps:
    """The reset, and then the steps. An arrival of -1 is the end.

    Even with no horizon the first step has its own states, or a wide start would join all blocks.
    """
    actions, resets, layers = model.joint_actions, len(model.start.state), horizon or 2
    layer, outcome = spread(np.zeros(layers, np.int64), np.full(layers, model.first[-2]))
    state, action = np.divmod(model.step_rows()[outcome], actions)
    state = np.append(np.zeros(resets * actions, np.int64), 1 + layer * model.states + state)
    action = np.append(np.repeat(np.arange(actions), resets), action)
    layer = np.append(np.zeros(resets * actions, np.int64), (layer + 1).clip(max=horizon or 1))
    own = model.outcomes.take(
        np.append(np.tile(model.first[-2] + np.arange(resets), actions), outcome)
    )
    ends = model.terminal[own.state] | (layer == layers)
    arrival = np.where(ends, -1, 1 + layer * model.states + own.state)
    paid = own.rewards[:, 0] * (state > 0)
    return _Steps(state, action, own.observations[:, 0], arrival, own.probability, paid)


def _reachable(steps: _Steps) -> tuple[_Steps, int]:
    """Those of the states that can occur, numbered anew; and how many these are."""
    count = int(steps.state[-1]) + 1
    firsts = steps.state.searchsorted(np.arange(count + 1))
    links = sparse.csr_array((steps.prob, steps.arrival.clip(0), firsts), (count, count))
    occurs = np.zeros(count, bool)
    occurs[sparse.csgraph.breadth_first_order(links, 0, return_predecessors=False)] = True
    numbers = np.append(np.cumsum(occurs) - 1, -1)
    steps = steps.take(occurs[steps.state])
    renamed = steps._replace(state=numbers[steps.state], arrival=numbers[steps.arrival])
    return renamed, int(occurs.sum())


def _partition(steps: _Steps, count: int) -> np.ndarray:
    """Each state's block. States that one block can reach by the same signs share one."""
    pairs = steps.action * (steps.observation.max() + 1) + steps.observation
    signs, sign = np.unique(pairs, return_inverse=True)
    firsts = steps.state.searchsorted(np.arange(count + 1))
    leader, ring = np.arange(count), np.arange(count)
    while _join(firsts, sign, steps.arrival, leader, ring, np.full((len(signs), 2), -1)):
        pass
    return np.unique(leader, return_inverse=True)[1]


@kernel
def _join(
    firsts: np.ndarray,
    sign: np.ndarray,
    arrival: np.ndarray,
    leader: np.ndarray,
    ring: np.ndarray,
    met: np.ndarray,
) -> bool:
    """One pass. A block's states form a `ring`, and the lowest is its `leader`."""
    changed = False
    for block in range(len(leader)):
        state = block
        while leader[block] == block:
            for step in range(firsts[state], firsts[state + 1]):
                if met[sign[step], 0] != block:
                    met[sign[step], 0], met[sign[step], 1] = block, arrival[step]
                one, other = leader[met[sign[step], 1]], leader[arrival[step]]
                if one != other:
                    _merge(leader, ring, min(one, other), max(one, other))
                    changed = True
            state = ring[state]
            if state == block:
                break
    return changed


@rule
def _merge(leader: np.ndarray, ring: np.ndarray, low: int, high: int) -> None:
    state = high
    while leader[state] == high:
        leader[state] = low
        state = ring[state]
    ring[low], ring[high] = ring[high], ring[low]
