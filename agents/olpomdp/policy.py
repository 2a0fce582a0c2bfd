"""A team of softmax policies, one per unit."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.errors import InputError
from agents.olpomdp import gradient
from agents.olpomdp.features import Active, Features


def action_chances(weights: np.ndarray, active: Active) -> np.ndarray:
    """(observers, actions) from weights of shape (observers, features)."""
    chances = np.empty(active.indices.shape[:2])
    gradient.softmax(weights, *active, chances)
    return chances


class SoftmaxPolicy:
    """A team with fixed weights: each unit picks a target with chance ∝ exp(weights · features)."""

    def __init__(self, weights: np.ndarray, features: Features, seed: int = 0) -> None:
        """`weights` is (agents, features), or (rows, agents, features) for a team in each row."""
        if weights.shape[-1] != features.size:
            raise InputError(f"the weights have {weights.shape[-1]} features, not {features.size}")
        self.weights = np.array(weights, float, order="C")
        self._features = features
        self._random = np.random.default_rng(seed)

    def probabilities(self, observation: Mapping[str, Any]) -> np.ndarray:
        """Of the same shape as the action mask."""
        shape = np.shape(observation["action_mask"])
        if shape[-self.weights.ndim : -1] != self.weights.shape[:-1]:
            raise InputError(
                f"the policy is for units of shape {self.weights.shape[:-1]}, "
                f"but the observation holds {shape[:-1]}"
            )
        weights = self.weights
        if weights.ndim < len(shape):
            weights = np.tile(weights, (*shape[: -weights.ndim], *[1] * weights.ndim))
        chances = action_chances(
            weights.reshape(-1, weights.shape[-1]), self._features(observation)
        )
        if chances.shape[1] < shape[-1]:  # move actions are not offered
            chances = np.pad(chances, ((0, 0), (0, shape[-1] - chances.shape[1])))
        return chances.reshape(shape)

    def __call__(self, observation: Mapping[str, Any]) -> np.ndarray:
        chances = self.probabilities(observation)
        actions = np.empty(chances.shape[:-1], np.int64)
        draws = self._random.random(actions.size)
        gradient.sample(chances.reshape(actions.size, -1), draws, actions.reshape(-1))
        return actions
