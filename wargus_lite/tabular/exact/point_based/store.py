"""All that the solver knows: the beliefs that it has visited, their bounds, and its plans."""

from typing import NamedTuple

import numpy as np

from wargus_lite.common.jit import pasted_rule, rare_rule, rule
from wargus_lite.tabular.exact.point_based import shelves
from wargus_lite.tabular.exact.point_based.blocks import Blocks, size_of
from wargus_lite.tabular.exact.point_based.shelves import Shelves, new_shelves, next_room, record

NONE = -1

_I, _L, _F = np.int32, np.int64, np.float64
# A visited belief. `mass` and `links` say where its probabilities and its links begin.
NODE = record(
    lower=_F, upper=_F, key=np.uint64, mass=_L, links=_L, used=_L,
    block=_I, plan=_I, serial=_I, earlier=_I,
)  # fmt: skip
# A belief's branch. Its bounds are the next belief's; the serials tell how far each shelf was read.
LINK = record(
    prob=_F, lower=_F, upper=_F, child=_I, plan=_I, lower_serial=_I, upper_serial=_I
)  # fmt: skip
# A node of the policy graph. From each state it earns at least its values: an α-vector.
PLAN = record(values=_L, successors=_L, used=_L, block=_I, action=_I, serial=_I)
NODES, LINKS, PLANS, NUMBERS, SUCCESSORS, WORK = range(6)


class Store(NamedTuple):
    nodes: np.ndarray
    links: np.ndarray
    plans: np.ndarray  # the first are blind: block × actions + action
    numbers: np.ndarray  # the nodes' beliefs, and the plans' values
    successors: np.ndarray  # the plan after each branch of a plan's action
    used: np.ndarray  # of those five, and the WORK so far
    wanted: np.ndarray  # the least lengths of those five, the shelves' four and the scores
    buckets: np.ndarray  # the latest node with such a key
    informed: np.ndarray  # (actions, states) the first upper bound
    corners: np.ndarray  # (states,) upper bounds where the state is certain
    block_of: np.ndarray  # (states,)
    centre: np.ndarray  # (states,) taken off the plans' columns, to save their digits
    lower: Shelves  # of plans
    upper: Shelves  # of nodes: 1 / each probability, and then how far it lies under the corners
    scores: np.ndarray  # one for each column of a table
    scratch: np.ndarray  # (2, the most states + 1)


def new_store(blocks: Blocks, blind: np.ndarray, informed: np.ndarray) -> Store:
    actions, states = blind.shape
    sizes = np.diff(blocks.first_state)
    plans = np.zeros(len(sizes) * actions, PLAN)
    plans["block"], plans["action"] = np.divmod(np.arange(len(plans)), actions)
    plans["values"] = plans["action"] * states + blocks.first_state[plans["block"]]
    plans["successors"], plans["serial"] = blocks.first_branch[:-1], NONE
    successors = blocks.target * actions + np.repeat(plans["action"], np.diff(blocks.first_branch))
    return Store(
        np.empty(0, NODE),
        np.empty(0, LINK),
        plans,
        blind.ravel(),
        successors.astype(np.int32),
        np.array([0, 0, len(plans), blind.size, len(successors), 0]),
        np.zeros(10, np.int64),
        np.full(2**16, NONE, np.int32),
        informed,
        informed.max(axis=0),
        np.repeat(np.arange(len(sizes)), sizes),
        informed.max(axis=0),
        new_shelves(sizes),
        new_shelves(sizes + 1),
        np.empty(0, np.float32),
        np.empty((2, sizes.max() + 1)),
    )


def grown(store: Store, most_bytes: float) -> Store | None:
    """With the room that is `wanted`, unless that takes too much memory."""
    lower, upper = store.lower, store.upper
    arrays = [*store[:5], lower.cells, lower.labels, upper.cells, upper.labels, store.scores]
    if store.wanted @ [each.itemsize for each in arrays] > most_bytes:
        return None
    for place, (old, wanted) in enumerate(zip(arrays, store.wanted.tolist(), strict=True)):
        if wanted > len(old):
            arrays[place] = np.empty(max(2 * wanted, 2**12), old.dtype)
            arrays[place].view(np.uint8)[: old.nbytes] = old.view(np.uint8)
    return store._replace(
        **dict(zip(Store._fields, arrays[:5], strict=False)),
        lower=lower._replace(cells=arrays[5], labels=arrays[6]),
        upper=upper._replace(cells=arrays[7], labels=arrays[8]),
        scores=arrays[9],
    )


@rare_rule
def has_room(blocks: Blocks, store: Store, block: int, widest: int) -> bool:
    """For one more node anywhere, and a plan and a column of each kind in this block."""
    wanted, used = store.wanted, store.used
    wanted[NODES], wanted[PLANS] = used[NODES] + 1, used[PLANS] + 1
    wanted[LINKS], wanted[SUCCESSORS] = used[LINKS] + widest, used[SUCCESSORS] + widest
    wanted[NUMBERS] = used[NUMBERS] + store.scratch.size
    for place, own in (5, store.lower), (7, store.upper):
        room = next_room(own, block)
        wanted[place] = own.used[shelves.CELLS] + room * own.tables[block].rows
        wanted[place + 1] = own.used[shelves.LABELS] + room
        wanted[9] = max(wanted[9], room)
    lengths = (
        len(store.nodes), len(store.links), len(store.plans), len(store.numbers),
        len(store.successors), len(store.lower.cells), len(store.lower.labels),
        len(store.upper.cells), len(store.upper.labels), len(store.scores),
    )  # fmt: skip
    short = False
    for place in range(len(lengths)):
        short |= wanted[place] > lengths[place]
    return not short


@pasted_rule
def belief_of(blocks: Blocks, store: Store, node: np.record) -> np.ndarray:
    return store.numbers[node.mass : node.mass + size_of(blocks, node.block)]


@rule
def link_of(blocks: Blocks, store: Store, node: np.record, branch: int) -> np.record:
    return store.links[node.links + branch - blocks.first_branch[node.block * len(blocks.reward)]]


@rule
def dot(belief: np.ndarray, values: np.ndarray) -> float:
    total = 0.0
    for state in range(len(belief)):
        total += belief[state] * values[state]
    return total


@rule
def action_value(
    blocks: Blocks, block: int, belief: np.ndarray, action: int, later: float
) -> float:
    """Its mean reward at a belief, and the discounted value of what follows."""
    reward = dot(belief, blocks.reward[action, blocks.first_state[block] :])
    return reward + blocks.discount[block] * later
