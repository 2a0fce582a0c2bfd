"""The update rule and the probability weighting that the agent and the fitter share."""

import math
from typing import NamedTuple

import numpy as np

from agents.common.jit import kernel

NO_STATE = -1
SIDES = ((-1, 0), (1, 0), (0, -1), (0, 1))  # from a sector to its neighbours


class Rule(NamedTuple):
    """The learner's constants, as compiled code takes them. `models.Parameters` makes one."""

    learning_rate: float  # α
    discount: float  # γ
    forgetting: float  # φ, the share of the old value that is kept
    spill_over: float  # ε
    weighting: float  # β
    spills: bool  # Equation 2 shrinks the neighbours even at ε = 0, so it has its own switch
    spill_every_step: bool


@kernel(inline="always")
def moved(value: float, target: float, rule: Rule) -> float:
    """φQ + α(target − φQ), the form of both Equation 1 and Equation 2."""
    kept = rule.forgetting * value
    return kept + rule.learning_rate * (target - kept)


@kernel(inline="always")
def reaches_neighbours(reward: float, rule: Rule) -> bool:
    return rule.spills and (reward != 0 or rule.spill_every_step)


@kernel(inline="always")
def learn(
    values: np.ndarray, neighbours: np.ndarray, state: int, reward: float, future: float, rule: Rule
) -> None:
    """Apply one step to `values`, in place.

    Equation 1: Q(s) ← φQ(s) + α((1 − ε)r + γQ(s′) − φQ(s)), where `future` is Q(s′), or 0 at
    an episode's end. Equation 2: Q(n) ← φQ(n) + α(εr − φQ(n)) for each n in `neighbours[state]`,
    whose unused places hold NO_STATE.
    """
    target = (1 - rule.spill_over) * reward + rule.discount * future
    values[state] = moved(values[state], target, rule)
    if reaches_neighbours(reward, rule):
        for side in range(neighbours.shape[1]):
            neighbour = neighbours[state, side]
            if neighbour != NO_STATE:
                values[neighbour] = moved(values[neighbour], rule.spill_over * reward, rule)


@kernel(inline="always")
def prelec(chance: float, weighting: float) -> float:
    """Equation 3: w(p) = exp(−(−ln p)^β), with p first kept within [0, 1]."""
    if chance <= 0:
        return 0.0
    if chance >= 1:
        return 1.0
    if weighting == 1:
        return chance
    return math.exp(-math.exp(weighting * math.log(-math.log(chance))))  # quicker than a power


@kernel(inline="always")
def judgment(value: float, low: float, high: float, weighting: float) -> float:
    """The chance that a learner states: its value's place in the rewards' range, weighted."""
    return prelec((value - low) / (high - low), weighting)
