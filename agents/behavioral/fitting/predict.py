"""Compiled passes of a learner over recorded steps."""

import math
from typing import NamedTuple

import numpy as np

from agents.behavioral.rule import NO_STATE, Rule, judgment, learn, reaches_neighbours
from agents.common.jit import kernel


class Walk(NamedTuple):
    """Steps with judgments. Each block has states of its own, so nothing needs resetting."""

    state: np.ndarray  # (rows,)
    following: np.ndarray  # (rows,) the next row's state, or NO_STATE at an episode's end
    reward: np.ndarray  # (rows,)
    neighbours: np.ndarray  # (states, 4)
    low: float
    high: float
    judged_after: bool


class Bandit(NamedTuple):
    """Choices. Rewards are in widths of their range, from its middle."""

    order: np.ndarray  # (rows,) the rows, with each block's contexts one after another
    restarts: np.ndarray  # (rows,) whether learning starts afresh at this row
    option: np.ndarray  # (rows,) or NO_STATE for a missed choice
    reward: np.ndarray  # (rows,)
    neighbours: np.ndarray  # (options, 4)


@kernel(allocates=True)
def predict_judgments(walk: Walk, rule: Rule) -> np.ndarray:
    """The judgment that the learner gives at each row."""
    states, followers, rewards, neighbours, low, high, judged_after = walk
    values = np.full(len(neighbours), (low + high) / 2)
    predicted = np.empty(len(states))
    for row, state in enumerate(states):
        before = values[state]
        future = 0.0 if followers[row] == NO_STATE else values[followers[row]]
        if not math.isnan(rewards[row]):
            learn(values, neighbours, state, rewards[row], future, rule)
        predicted[row] = values[state] if judged_after else before
    for row in range(len(predicted)):
        predicted[row] = judgment(predicted[row], low, high, rule.weighting)
    return predicted


@kernel(inline="always")
def _score(value: float, weighting: float, temperature: float) -> float:
    """Outside the rewards' range a value is not weighted, so that β = 1 changes nothing."""
    weighted = weighting != 1 and -0.5 < value < 0.5
    return (judgment(value, -0.5, 0.5, weighting) - 0.5 if weighted else value) / temperature


@kernel(fastmath=True)
def _total(appeals: np.ndarray) -> float:
    # Summed afresh: a running total would lose the small terms when a large one leaves it.
    total = 0.0
    for option in range(len(appeals)):
        total += appeals[option]
    return total


@kernel(allocates=True)
def choice_surprises(bandit: Bandit, rule: Rule, temperature: float) -> np.ndarray:
    """−ln of the softmax probability of each row's choice, or 0 where none was made."""
    order, restarts, options, rewards, neighbours = bandit
    values = np.empty(len(neighbours))
    scores = np.empty(len(neighbours))
    appeals = np.empty(len(neighbours))  # exp(score − level)
    level = 0.0
    surprises = np.zeros(len(order))
    for row in order:
        if restarts[row]:
            level = _score(0.0, rule.weighting, temperature)
            values[:] = 0.0
            scores[:] = level
            appeals[:] = 1.0
        option = options[row]
        if option == NO_STATE:
            continue
        total = _total(appeals)
        if not 1e-100 < total < 1e100:  # at a low temperature, scores soon leave a float's range
            level = scores.max()
            for other in range(len(scores)):
                appeals[other] = math.exp(scores[other] - level)
            total = _total(appeals)
        surprises[row] = math.log(total) + level - scores[option]
        if math.isnan(rewards[row]):
            continue
        learn(values, neighbours, option, rewards[row], 0.0, rule)
        sides = neighbours.shape[1] if reaches_neighbours(rewards[row], rule) else 0
        for side in range(-1, sides):
            changed = option if side < 0 else neighbours[option, side]
            if changed != NO_STATE:
                scores[changed] = _score(values[changed], rule.weighting, temperature)
                appeals[changed] = math.exp(min(scores[changed] - level, 500.0))
    return surprises
