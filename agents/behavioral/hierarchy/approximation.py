"""A Gaussian approximation of each person's likelihood, and the proposals that follow from it."""

import math
from typing import NamedTuple

import numpy as np

from agents.behavioral.hierarchy.likelihood import Likelihood

_TAILS = 6  # the degrees of freedom of a proposal
_NUDGE = 1e-4


class Proposal(NamedTuple):
    """For each person, a Student-t near their posterior."""

    centre: np.ndarray  # (people, size)
    root: np.ndarray  # (people, size, size) times its transpose, the precision
    spread: np.ndarray  # likewise, the covariance

    def draw(self, random: np.random.Generator) -> np.ndarray:
        widths = np.sqrt(_TAILS / random.chisquare(_TAILS, (len(self.centre), 1)))
        return self.centre + widths * self.step(random)

    def step(self, random: np.random.Generator) -> np.ndarray:
        return times(self.spread, random.standard_normal(self.centre.shape))

    def log_shape(self, logits: np.ndarray) -> np.ndarray:
        """The log density, less `log_constant`."""
        squares = np.square(times(self.root.transpose(0, 2, 1), logits - self.centre)).sum(axis=-1)
        return -(_TAILS + logits.shape[-1]) / 2 * np.log1p(squares / _TAILS)

    @property
    def log_constant(self) -> np.ndarray:
        size = self.centre.shape[1]
        constant = math.lgamma((_TAILS + size) / 2) - math.lgamma(_TAILS / 2)
        constant -= size / 2 * math.log(_TAILS * math.pi)
        return constant + np.log(self.root.diagonal(axis1=1, axis2=2)).sum(axis=1)


class Approximation:
    """A log-likelihood is about pull · z − z · information · z / 2."""

    def __init__(self, likelihood: Likelihood) -> None:
        self._likelihood = likelihood
        self.information = np.zeros((likelihood.people, likelihood.size, likelihood.size))
        self.pull = np.zeros((likelihood.people, likelihood.size))

    def learn(self, logits: np.ndarray, weight: float) -> None:
        """The information is the sum of the outer products of the rows' gradients."""
        likelihood = self._likelihood
        here = likelihood.by_row(logits)
        nudged = (likelihood.by_row(logits + nudge) for nudge in _NUDGE * np.eye(likelihood.size))
        slopes = np.column_stack([rows - here for rows in nudged]) / _NUDGE
        slopes = np.nan_to_num(slopes).clip(-1e4, 1e4)
        information = np.stack([likelihood.summed(slopes * each[:, None]) for each in slopes.T], 1)
        pull = likelihood.summed(slopes) + times(information, logits)
        self.information += weight * (information - self.information)
        self.pull += weight * (pull - self.pull)

    def gain(self, before: np.ndarray, after: np.ndarray) -> float:
        """In everybody's log-likelihood together."""
        return np.sum((after - before) * (self.pull - times(self.information, before + after) / 2))

    def under(self, mean: np.ndarray, precision: np.ndarray) -> Proposal:
        root = np.linalg.cholesky(self.information + precision)
        inverse = np.linalg.inv(root)
        spread = inverse.transpose(0, 2, 1)
        return Proposal(times(spread, times(inverse, self.pull + precision @ mean)), root, spread)


def times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]
