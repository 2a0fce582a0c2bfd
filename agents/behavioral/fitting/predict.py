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
    option: np.ndarray  # (rows,)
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
        learn(values, neighbours, state, rewards[row], future, rule)
        predicted[row] = values[state] if judged_after else before
    for row in range(len(predicted)):
        predicted[row] = judgment(predicted[row], low, high, rule.weighting)
    return predicted


@kernel(inline="always")
def _appeal(value: float, weighted: bool, weighting: float, temperature: float) -> float:
    utility = judgment(value, -0.5, 0.5, weighting) - 0.5 if weighted else value
    return math.exp(utility / temperature)


@kernel(fastmath=True)
def _total(appeals: np.ndarray) -> float:
    # Summed afresh: a running total would lose the small terms when a large one leaves it.
    total = 0.0
    for option in range(len(appeals)):
        total += appeals[option]
    return total


@kernel(allocates=True)
def choice_surprises(bandit: Bandit, rule: Rule, weighted: bool, temperature: float) -> np.ndarray:
    """−ln of the softmax probability of each row's choice."""
    order, restarts, options, rewards, neighbours = bandit
    values = np.empty(len(neighbours))
    appeals = np.empty(len(neighbours))
    surprises = np.empty(len(order))
    for row in order:
        if restarts[row]:
            values[:] = 0.0
            appeals[:] = _appeal(0.0, weighted, rule.weighting, temperature)
        option = options[row]
        surprises[row] = math.log(_total(appeals) / appeals[option])
        learn(values, neighbours, option, rewards[row], 0.0, rule)
        appeals[option] = _appeal(values[option], weighted, rule.weighting, temperature)
        if reaches_neighbours(rewards[row], rule):
            for side in range(neighbours.shape[1]):
                other = neighbours[option, side]
                if other != NO_STATE:
                    appeals[other] = _appeal(values[other], weighted, rule.weighting, temperature)
    return surprises
