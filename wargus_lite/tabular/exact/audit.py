"""Check a local search's claims against exact values."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.exact.centralized import best_completion
from wargus_lite.tabular.exact.values import BUDGET, action_values, joint_value
from wargus_lite.tabular.model import Model

_ROUNDING = 1e-9  # of the largest reward


class Audit(NamedTuple):
    false_moves: int  # that did not raise Q at their sequence
    greatest_gain: float  # in Q, of any neighbour at a kept sequence
    held: bool  # no false move, and no gain above the tolerance


def audit(
    model: Model,
    horizon: int,
    starts: Sequence[Controller],
    moves: Iterable[tuple[int, int, int]],
    kept: Sequence[np.ndarray],
    tolerance: float,
    discount: float = 1.0,
) -> Audit:
    """Replay the moves: a node, its new action and whose it is. `kept` masks the first nodes."""
    rounding = _ROUNDING * abs(model.outcomes.rewards).max()
    policies = [replace(start, actions=start.actions.copy()) for start in starts]
    false_moves = 0
    for node, action, agent in moves:
        values = action_values(model, policies, horizon, discount, agent).values[node]
        probs = policies[agent].actions[node]
        false_moves += not values[action] > values @ probs + rounding
        probs[:] = np.arange(len(probs)) == action
    greatest = 0.0
    for agent, (policy, own) in enumerate(zip(policies, kept, strict=True)):
        reach, values = action_values(model, policies, horizon, discount, agent)
        gains = values.max(axis=1) - (values * policy.actions).sum(axis=1)
        nodes = np.flatnonzero(own)
        greatest = max(greatest, float(gains[nodes[reach[nodes] > 0]].max(initial=0)))
    return Audit(false_moves, greatest, not false_moves and bool(greatest <= tolerance + rounding))


def pruning_regret(
    model: Model, horizon: int, policy: Controller, kept: np.ndarray, discount: float = 1.0
) -> float:
    """The most that one agent's other actions at the sequences that are not kept would add."""
    best = best_completion(model, policy, kept, horizon, discount)
    return max(best - float(joint_value(model, [policy], horizon, discount, BUDGET)[0]), 0.0)
