"""The features g(s, a) of a linear softmax policy, as short lists of those that are not zero."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np


class Active(NamedTuple):
    """What each observer may do, and each action's features."""

    legal: np.ndarray  # (observers, actions) int8
    indices: np.ndarray  # (observers, actions, active) unsigned
    values: np.ndarray | None  # like indices; None when all are 1


class Features(Protocol):
    size: int

    def __call__(self, observation: Any) -> Active: ...


class LinearFeatures:
    """For any environment: each action has its own weights on the flat observation, and a bias.

    Args:
        inputs: How many numbers an agent's observation has.
        actions: How many actions it has.
    """

    def __init__(self, inputs: int, actions: int) -> None:
        self.size = actions * (inputs + 1)
        self._indices = np.arange(self.size, dtype=np.uint32).reshape(actions, inputs + 1)

    def __call__(self, observation: Mapping[str, Any]) -> Active:
        actions, active = self._indices.shape
        legal = np.asarray(observation["action_mask"], np.int8).reshape(-1, actions)
        inputs = np.ones((len(legal), 1, active))
        inputs[:, 0, 1:] = np.reshape(observation["observation"], (len(legal), active - 1))
        shape = len(legal), actions, active
        return Active(legal, np.broadcast_to(self._indices, shape), np.broadcast_to(inputs, shape))
