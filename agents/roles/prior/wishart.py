"""One role: a Gaussian over policies whose mean and covariance are integrated out.

Σ ~ inverse Wishart(strength × variance × I, d + 1 + strength), so that E[Σ] = variance × I, and
μ ~ N(0, Σ / mean_weight). Policies are centred beforehand.
"""

import math
from typing import NamedTuple

import numpy as np


class Base(NamedTuple):
    """The Gaussian-Wishart prior that every role is drawn from."""

    variance: float
    mean_weight: float  # κ₀
    strength: float  # how many policies the prior on Σ is worth


class Spread:
    """How a role's next policy differs from its centre, given its members: a Student-t."""

    def __init__(self, base: Base, policies: np.ndarray) -> None:
        count, size = policies.shape
        self._weight = base.mean_weight + count
        self._freedom = base.strength + count + 2
        mean = policies.sum(axis=0) / self._weight
        scale = policies.T @ policies - self._weight * np.outer(mean, mean)
        self._root = np.linalg.cholesky(scale + base.strength * base.variance * np.eye(size))

    def draw(self, random: np.random.Generator) -> np.ndarray:
        normal = self._root @ random.standard_normal(len(self._root))
        return normal * math.sqrt(
            (self._weight + 1) / self._weight / random.chisquare(self._freedom)
        )
