"""A team of softmax policies, one per unit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from agents.common.draws import Draws
from agents.common.errors import InputError
from agents.features.linear import Active, Features
from agents.olpomdp import gradient


def action_probabilities(weights: np.ndarray, active: Active) -> np.ndarray:
    """(observers, actions) from weights of shape (observers, features)."""
    probabilities = np.empty(active.indices.shape[:2])
    gradient.softmax(weights, *active, probabilities)
    return probabilities


class SoftmaxPolicy:
    """A team with fixed weights: each unit acts with probability ∝ exp(weights · features).

    Args:
        weights: (agents, features), or (rows, agents, features) for a team in each row.
        features: Such as `BattleFeatures(env.metadata)`.
        seed: Decides its draws.
    """

    def __init__(self, weights: np.ndarray, features: Features, seed: int = 0) -> None:
        if weights.shape[-1] != features.size:
            raise InputError(f"the weights have {weights.shape[-1]} features, not {features.size}")
        self.weights = np.array(weights, float, order="C")
        self._features = features
        self.draws = Draws(seed)

    def reseed(self, seeds: Sequence[int | None]) -> None:
        self.draws.reseed(seeds)

    def probabilities(self, observation: Mapping[str, Any]) -> np.ndarray:
        """Of the same shape as the action mask."""
        active = self._features(observation)
        shape = np.shape(observation["action_mask"])
        if shape[-self.weights.ndim : -1] != self.weights.shape[:-1]:
            raise InputError(
                f"the policy is for units of shape {self.weights.shape[:-1]}, "
                f"but the observation holds {shape[:-1]}"
            )
        weights = self.weights
        if weights.ndim < len(shape):
            weights = np.tile(weights, (*shape[: -weights.ndim], *[1] * weights.ndim))
        probabilities = action_probabilities(weights.reshape(-1, weights.shape[-1]), active)
        if probabilities.shape[1] < shape[-1]:  # move actions are not offered
            probabilities = np.pad(probabilities, ((0, 0), (0, shape[-1] - probabilities.shape[1])))
        return probabilities.reshape(shape)

    def __call__(self, observation: Mapping[str, Any]) -> np.ndarray:
        probabilities = self.probabilities(observation)
        actions = np.empty(probabilities.shape[:-1], np.int64)
        draws = self.draws.uniform(actions.shape)
        gradient.sample(probabilities.reshape(actions.size, -1), draws, actions.reshape(-1))
        return actions
