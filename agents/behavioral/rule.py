"""The built-in models' functions. They run as plain Python, and `compiled.py` compiles them."""

import math
from typing import Any

import numpy as np

from agents.behavioral.definition import Lesson
from agents.common.jit import part

NO_STATE = -1
SIDES = ((-1, 0), (1, 0), (0, -1), (0, 1))  # from a sector to its neighbours


@part
def q_learning(values: np.ndarray, step: Lesson, p: Any) -> None:
    values[step.state] += p.learning_rate * (step.reward + step.future - values[step.state])


@part
def biased_q_learning(values: np.ndarray, step: Lesson, p: Any) -> None:
    """Equation 1: Q(s) ← φQ(s) + α((1 − ε)r + γQ(s′) − φQ(s)).

    Equation 2: Q(n) ← φQ(n) + α(εr − φQ(n)) for each neighbour n.
    """
    kept = p.forgetting * (1 - p.learning_rate)
    target = (1 - p.spill_over) * step.reward + step.future
    values[step.state] = kept * values[step.state] + p.learning_rate * target
    if step.reward != 0 or p.spill_every_step:
        for near in step.neighbours:
            values[near] = kept * values[near] + p.learning_rate * p.spill_over * step.reward


@part
def two_rates(values: np.ndarray, step: Lesson, p: Any) -> None:
    prediction_error = step.reward + step.future - values[step.state]
    rate = p.positive_rate if prediction_error > 0 else p.negative_rate
    values[step.state] += rate * prediction_error


@part
def prelec(chance: float, weighting: float) -> float:
    """Equation 3: w(p) = exp(−(−ln p)^β)."""
    if weighting == 1 or not 0 < chance < 1:
        return chance
    return math.exp(-math.exp(weighting * math.log(-math.log(chance))))  # quicker than a power


@part
def weighted(chance: float, p: Any) -> float:
    return prelec(chance, p.weighting)


@part
def unweighted(chance: float, p: Any) -> float:
    return chance


@part
def for_repeating(option: int, last: int, memory: np.ndarray, p: Any) -> float:
    return p.perseveration if option == last else 0.0


@part
def no_bonus(option: int, last: int, memory: np.ndarray, p: Any) -> float:
    return 0.0


@part
def free_start(p: Any) -> float:
    return p.start


@part
def midway(p: Any) -> float:
    return 0.5
