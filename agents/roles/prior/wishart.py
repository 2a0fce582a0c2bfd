"""One role: a Gaussian over policies whose mean and covariance are integrated out.

Σ ~ inverse Wishart(strength × variance × I, d + 1 + strength), so that E[Σ] = variance × I, and
μ ~ N(0, Σ / mean_weight). Policies are centred beforehand.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import multigammaln


class Base(NamedTuple):
    """The Gaussian-Wishart prior that every role is drawn from."""

    variance: float
    mean_weight: float  # κ₀
    strength: float  # how many policies the prior on Σ is worth


class Scatter(NamedTuple):
    """A role's policies, summed up so that their evidence is cheap under any base."""

    count: int  # type: ignore[assignment]
    mean: np.ndarray  # (d,)
    axes: np.ndarray  # (rank, d) principal axes
    squares: np.ndarray  # (rank,) sums of squares along them


def scatter_of(policies: np.ndarray) -> Scatter:
    mean = policies.mean(axis=0)
    _, singular, axes = np.linalg.svd(policies - mean, full_matrices=False)
    return Scatter(len(policies), mean, axes, singular**2)


def log_evidence(base: Base, scatter: Scatter) -> float:
    """log p(policies | they share one role)."""
    count = scatter.count
    size = len(scatter.mean)
    scale = base.strength * base.variance
    freedom = size + 1 + base.strength
    along = scatter.axes @ scatter.mean
    inside = np.sum(along**2 * scatter.squares / (scale + scatter.squares))
    pull = base.mean_weight * count / (base.mean_weight + count)
    log_growth = np.log1p(scatter.squares / scale).sum()
    log_growth += math.log1p(pull * (scatter.mean @ scatter.mean - inside) / scale)
    return float(
        multigammaln((freedom + count) / 2, size)
        - multigammaln(freedom / 2, size)
        - count * size / 2 * math.log(math.pi * scale)
        - (freedom + count) / 2 * log_growth
        + size / 2 * math.log(base.mean_weight / (base.mean_weight + count))
    )


class Posterior:
    """What a role's members say about its next policy, updated one member at a time."""

    def __init__(self, base: Base, policies: np.ndarray) -> None:
        self.count, size = policies.shape
        self._base = base
        self._weight = base.mean_weight + self.count
        self.mean = policies.sum(axis=0) / self._weight
        self._scale = policies.T @ policies - self._weight * np.outer(self.mean, self.mean)
        self._scale += base.strength * base.variance * np.eye(size)
        self._inverse = np.linalg.inv(self._scale)
        self._log_determinant = float(np.linalg.slogdet(self._scale)[1])

    def log_predictive(self, policy: np.ndarray, member: bool = False) -> float:
        """The Student-t density of a policy; for a member, given only the other members."""
        offset = policy - self.mean
        distance = float(offset @ self._inverse @ offset)
        weight = self._weight - member
        log_determinant = self._log_determinant
        if member:
            growth = -math.log1p(-distance * self._weight / weight)
            log_determinant -= growth
        else:
            growth = math.log1p(distance * weight / (weight + 1))
        size = len(policy)
        freedom = self._base.strength + self.count - member + 2
        return (
            math.lgamma((freedom + size) / 2)
            - math.lgamma(freedom / 2)
            - size / 2 * math.log(math.pi * (weight + 1) / weight)
            - log_determinant / 2
            - (freedom + size) / 2 * growth
        )

    def update(self, policy: np.ndarray, change: int) -> None:
        """Add a member (+1) or remove one (-1), by Sherman and Morrison's formula."""
        offset = policy - self.mean
        share = change * self._weight / (self._weight + change)
        solved = self._inverse @ offset
        growth = 1 + share * float(offset @ solved)
        self._scale += np.outer(share * offset, offset)
        self._inverse -= np.outer(share / growth * solved, solved)
        self._log_determinant += math.log(growth)
        self.count += change
        self._weight += change
        self.mean = self.mean + change * offset / self._weight

    def draw_deviation(self, random: np.random.Generator) -> np.ndarray:
        """A new policy's offset from the mean, as if μ and Σ were drawn first: a Student-t."""
        normal = np.linalg.cholesky(self._scale) @ random.standard_normal(len(self.mean))
        freedom = self._base.strength + self.count + 2
        return normal * math.sqrt((self._weight + 1) / self._weight / random.chisquare(freedom))
