"""The bounds before any belief is visited. Each sweep tightens them, and they hold after any."""

import numpy as np

from wargus_lite.common.jit import kernel, pasted_rule, rule
from wargus_lite.tabular.exact.point_based.blocks import Blocks, branches_of, pull, size_of


@kernel
def sweep_blind(blocks: Blocks, values: np.ndarray, scratch: np.ndarray) -> float:
    """`values[action, state]` is at most what always taking that action earns.

    Like the others, it returns the largest change.
    """
    change = 0.0
    for block in range(len(blocks.discount) - 1, -1, -1):
        for action in range(len(values)):
            change = max(change, _back_up(blocks, block, action, values[action], values, scratch))
    return change


@kernel
def sweep_observed(
    blocks: Blocks, values: np.ndarray, best: np.ndarray, scratch: np.ndarray
) -> float:
    """`values[action, state]` is at least the optimum if the state were seen from then on."""
    change = 0.0
    for block in range(len(blocks.discount) - 1, -1, -1):
        for action in range(len(values)):
            change = max(change, _back_up(blocks, block, action, best, values, scratch))
        for state in range(blocks.first_state[block], blocks.first_state[block + 1]):
            best[state] = values[0, state]
            for action in range(1, len(values)):
                best[state] = max(best[state], values[action, state])
    return change


@kernel
def sweep_informed(blocks: Blocks, values: np.ndarray, scratch: np.ndarray) -> float:
    """The same if it were seen one step late: the fast informed bound."""
    change = 0.0
    for block in range(len(blocks.discount) - 1, -1, -1):
        for action in range(len(values)):
            new = _rewards(blocks, block, action, scratch)
            for branch in branches_of(blocks, block, action):
                offset = blocks.first_state[blocks.target[branch]]
                first, last = blocks.first_entry[branch], blocks.first_entry[branch + 1]
                while first < last:
                    end, best = first, -np.inf
                    while end < last and blocks.source[end] == blocks.source[first]:
                        end += 1
                    for later in values:
                        total = 0.0
                        for entry in range(first, end):
                            total += blocks.prob[entry] * later[offset + blocks.arrival[entry]]
                        best = max(best, total)
                    new[blocks.source[first]] += blocks.discount[block] * best
                    first = end
            change = max(change, _replace(values[action, blocks.first_state[block] :], new))
    return change


@rule
def _back_up(
    blocks: Blocks,
    block: int,
    action: int,
    later: np.ndarray,
    values: np.ndarray,
    scratch: np.ndarray,
) -> float:
    new = _rewards(blocks, block, action, scratch)
    for branch in branches_of(blocks, block, action):
        own = later[blocks.first_state[blocks.target[branch]] :]
        pull(blocks, branch, own, blocks.discount[block], new)
    return _replace(values[action, blocks.first_state[block] :], new)


@pasted_rule
def _rewards(blocks: Blocks, block: int, action: int, scratch: np.ndarray) -> np.ndarray:
    new = scratch[: size_of(blocks, block)]
    _replace(new, blocks.reward[action, blocks.first_state[block] : blocks.first_state[block + 1]])
    return new


@rule
def _replace(old: np.ndarray, new: np.ndarray) -> float:
    change = 0.0
    for state in range(len(new)):
        change = max(change, abs(new[state] - old[state]))
        old[state] = new[state]
    return change
