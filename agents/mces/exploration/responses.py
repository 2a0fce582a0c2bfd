"""One agent's best response to the others, in the game as the histories show it."""

from typing import NamedTuple

import numpy as np

from agents.common.jit import kernel, part
from agents.mces.exploration.histories import NONE, Histories

_MOST_POINTS, _MOST_SLOTS = 200_000, 4_000_000
_FEWEST = 2  # an entry with fewer samples goes on as its context's does


class EmpiricalModel(NamedTuple):
    """The agents' sequences are numbered together, and a joint policy is one array."""

    rewards: np.ndarray  # (nodes, joint actions)
    errors: np.ndarray
    discount: float
    sizes: np.ndarray  # (agents, 2) their numbers of actions and observations
    strides: np.ndarray  # like sizes: what one more of each adds to the joint number
    first: np.ndarray  # (agents,) each one's first sequence
    successors: np.ndarray  # (sequences, most observations)


class Scratch(NamedTuple):
    # A point is a node of the histories, and each agent's sequence there.
    node: np.ndarray
    sequences: np.ndarray  # (points, agents)
    weight: np.ndarray
    path: np.ndarray  # the responder's own actions and observations
    # By path:
    parent: np.ndarray  # the earlier path × the most actions + the action, or NONE
    sequence: np.ndarray
    mass: np.ndarray
    values: np.ndarray  # (paths, most actions)
    slots: np.ndarray  # (paths, most actions, most observations) the later paths, or 0
    heaviest: np.ndarray  # (sequences,) the mass of the path that chose for each


def new_scratch(model: EmpiricalModel) -> Scratch:
    actions, observations = model.sizes.max(axis=0)
    paths = max(min(_MOST_POINTS, _MOST_SLOTS // (actions * observations)), 2)
    return Scratch(
        np.empty(_MOST_POINTS, np.int64),
        np.empty((_MOST_POINTS, len(model.first)), np.int64),
        np.empty(_MOST_POINTS),
        np.empty(_MOST_POINTS, np.int64),
        np.empty(paths, np.int64),
        np.empty(paths, np.int64),
        np.empty(paths),
        np.empty((paths, actions)),
        np.empty((paths, actions, observations), np.int32),
        np.empty(len(model.successors)),
    )


@kernel
def respond(
    histories: Histories,
    model: EmpiricalModel,
    scratch: Scratch,
    policy: np.ndarray,
    agent: int,
    free: tuple[int, int],
    lightest: float,
    noise: tuple[int, float],
) -> tuple[float, int]:
    """Change the agent's actions at the `free` range of steps. Returns the value, and the work.

    A point below the `lightest` is kept by lot. `noise` is a seed and the number of standard errors
    by which each reward is moved at random. The value is NaN if the scratch is too small.
    """
    widest = scratch.values.shape[1]
    scratch.node[0] = scratch.path[0] = 0
    scratch.weight[0] = 1.0
    _new_path(scratch, 0, NONE, NONE)
    points = paths = 1
    point = work = 0
    while point < points:
        node, path, weight = scratch.node[point], scratch.path[point], scratch.weight[point]
        depth = histories.depth[node]
        others = 0
        for other in range(len(model.first) if node else 0):
            theirs = policy[scratch.sequences[point, other]]
            others += theirs * model.strides[other, 0] * (other != agent)
        for own in range(model.sizes[agent, 0] if node else 1):
            if node and not free[0] <= depth < free[1] and own != policy[scratch.sequence[path]]:
                scratch.values[path, own] = -np.inf
                continue
            action = others + own * model.strides[agent, 0]
            entry = node * model.rewards.shape[1] + action
            deviation = _normal(noise[0], entry) if noise[1] else 0.0
            reward = model.rewards[node, action] + noise[1] * deviation * model.errors[node, action]
            scratch.values[path, own] += weight * reward
            source = node
            if histories.tries[node, action] < _FEWEST and histories.context[node] != NONE:
                source = histories.context[node]
            edge = histories.head[source, action]
            work += 1
            while edge:
                share = weight * histories.times[edge] / histories.tries[source, action]
                if share < lightest:
                    share = lightest * (_uniform(edge, point) * lightest < share)
                if share:
                    if points == len(scratch.node) or paths == len(scratch.parent):
                        return np.nan, work
                    scratch.node[points] = histories.child[edge]
                    scratch.weight[points] = share
                    heard = _hear(model, scratch, point, points, histories.heard[edge], agent)
                    if not scratch.slots[path, own, heard]:
                        scratch.slots[path, own, heard] = paths
                        sequence = scratch.sequences[points, agent]
                        _new_path(scratch, paths, path * widest + own, sequence)
                        paths += 1
                    scratch.path[points] = scratch.slots[path, own, heard]
                    scratch.mass[scratch.path[points]] += share
                    points += 1
                work += 1
                edge = histories.earlier[edge]
        point += 1
    return _choose(model, scratch, policy, agent, paths), work + paths


@part
def _new_path(scratch: Scratch, path: int, parent: int, sequence: int) -> None:
    scratch.parent[path] = parent
    scratch.sequence[path] = sequence
    scratch.mass[path] = scratch.values[path] = 0
    scratch.slots[path] = 0


@part
def _hear(
    model: EmpiricalModel, scratch: Scratch, point: int, following: int, heard: int, agent: int
) -> int:
    """Move each agent's sequence on, and return what this one heard."""
    for other in range(len(model.first)):
        own = heard // model.strides[other, 1] % model.sizes[other, 1]
        scratch.sequences[following, other] = (
            model.successors[scratch.sequences[point, other], own]
            if point
            else model.first[other] + own
        )
    return heard // model.strides[agent, 1] % model.sizes[agent, 1]


@part
def _choose(
    model: EmpiricalModel, scratch: Scratch, policy: np.ndarray, agent: int, paths: int
) -> float:
    """Back the values up, then write the best actions along the paths that they lead to."""
    widest = scratch.values.shape[1]
    for path in range(paths - 1, 0, -1):
        parent, action = divmod(scratch.parent[path], widest)
        value = scratch.values[path, _best(model, scratch, policy, agent, path)]
        scratch.values[parent, action] += value * (model.discount if parent else 1.0)
        scratch.heaviest[scratch.sequence[path]] = 0
    scratch.slots[0, 0, 0] = 0  # from here on: the action taken on each path, or NONE
    for path in range(1, paths):
        parent, action = divmod(scratch.parent[path], widest)
        reached = scratch.slots[parent, 0, 0] == action
        best = _best(model, scratch, policy, agent, path) if reached else NONE
        scratch.slots[path, 0, 0] = best
        if best != NONE and scratch.mass[path] > scratch.heaviest[scratch.sequence[path]]:
            scratch.heaviest[scratch.sequence[path]] = scratch.mass[path]
            policy[scratch.sequence[path]] = best
    return scratch.values[0, 0]


@part
def _best(
    model: EmpiricalModel, scratch: Scratch, policy: np.ndarray, agent: int, path: int
) -> int:
    best = policy[scratch.sequence[path]]
    for action in range(model.sizes[agent, 0]):
        best = action if scratch.values[path, action] > scratch.values[path, best] else best
    return best


@part
def _uniform(first: int, second: int) -> float:
    word = np.uint64(first) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(second)
    for _ in range(2):
        word = (word ^ (word >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.float64(word >> np.uint64(11)) / 2.0**53


@part
def _normal(seed: int, entry: int) -> float:
    """Nearly: the sum of two uniform draws."""
    return (_uniform(seed, 2 * entry) + _uniform(seed, 2 * entry + 1) - 1) * 6**0.5
