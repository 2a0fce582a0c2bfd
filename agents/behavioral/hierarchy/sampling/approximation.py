"""A Gaussian approximation of each person's likelihood, and the proposals that follow from it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from agents.behavioral.hierarchy.sampling.likelihood import Likelihood

_TAILS = 6  # the degrees of freedom of a proposal
_NUDGE = 1e-4
_SAMPLES, _FROM_THE_GROUP = 50, 10  # the latter guard against a posterior of an odd shape
_STEEP = 30.0  # nats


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

    def from_gradients(self, logits: np.ndarray, weight: float) -> None:
        """From the outer products of the rows' gradients, which serve even far from a peak."""
        likelihood = self._likelihood
        here = likelihood.by_row(logits)
        nudged = (likelihood.by_row(logits + nudge) for nudge in _NUDGE * np.eye(likelihood.size))
        slopes = np.column_stack([rows - here for rows in nudged]) / _NUDGE
        slopes = np.nan_to_num(slopes).clip(-1e4, 1e4)
        information = np.stack([likelihood.summed(slopes * each[:, None]) for each in slopes.T], 1)
        pull = likelihood.summed(slopes) + times(information, logits)
        self.information += weight * (information - self.information)
        self.pull += weight * (pull - self.pull)

    def from_differences(self, logits: np.ndarray, spread: np.ndarray, weight: float) -> None:
        """From differences over a posterior's width, which hold where the model is wrong too."""
        likelihood, axes = self._likelihood, spread.transpose(2, 0, 1)
        here = likelihood(logits)

        def sides(step: np.ndarray) -> np.ndarray:
            return (np.array([likelihood(logits + step), likelihood(logits - step)]) - here).clip(
                -_STEEP, _STEEP
            )

        along = np.array(list(map(sides, axes)))
        bends = np.zeros_like(spread)
        for first, own in enumerate(along.sum(axis=1)):
            bends[:, first, first] = own
            for second in range(first):
                both = sides(axes[first] + axes[second]).sum(axis=0)
                bends[:, first, second] = bends[:, second, first] = (
                    both - own - bends[:, second, second]
                ) / 2
        inverse = np.linalg.inv(spread)
        back = inverse.transpose(0, 2, 1)
        information = -back @ bends @ inverse
        pull = times(back, (along[:, 0] - along[:, 1]).T / 2) + times(information, logits)
        self.information += weight * (information - self.information)
        self.pull += weight * (pull - self.pull)
        # Where it curves upward it is taken to be straight, with the same slope here.
        sizes, directions = np.linalg.eigh(self.information)
        excess = (directions * sizes.clip(max=0)[:, None]) @ directions.transpose(0, 2, 1)
        self.information -= excess
        self.pull -= times(excess, logits)

    def gain(self, before: np.ndarray, after: np.ndarray) -> float:
        """In everybody's log-likelihood together."""
        return np.sum((after - before) * (self.pull - times(self.information, before + after) / 2))

    def under(self, mean: np.ndarray, precision: np.ndarray) -> Proposal:
        root = np.linalg.cholesky(self.information + precision)
        inverse = np.linalg.inv(root)
        spread = inverse.transpose(0, 2, 1)
        return Proposal(times(spread, times(inverse, self.pull + precision @ mean)), root, spread)


def marginal(
    likelihood: Likelihood,
    approximation: Approximation,
    mean: np.ndarray,
    covariance: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """ln P(each person's data | this group), by importance sampling."""
    proposal = approximation.under(mean, np.linalg.inv(covariance))
    root = np.linalg.cholesky(covariance)
    drawn = [proposal.draw(random) for _ in range(_SAMPLES - _FROM_THE_GROUP)]
    points = np.array(
        [*drawn, *(mean + random.standard_normal((_FROM_THE_GROUP, *drawn[0].shape)) @ root.T)]
    )
    deviates = (points - mean) @ np.linalg.inv(root).T
    prior = (
        -0.5 * (deviates**2 + math.log(2 * math.pi)).sum(axis=-1) - np.log(root.diagonal()).sum()
    )
    share = _FROM_THE_GROUP / _SAMPLES
    near = math.log1p(-share) + proposal.log_shape(points) + proposal.log_constant
    logs = (
        np.array(list(map(likelihood, points)))
        + prior
        - np.logaddexp(near, math.log(share) + prior)
    )
    # The logarithm of a mean falls short by half its relative variance.
    parts = np.split(softmax(logs, axis=0), [-_FROM_THE_GROUP])
    shortfall = sum(len(part) * part.var(axis=0, ddof=1) for part in parts) / 2
    return logsumexp(logs, axis=0) - math.log(_SAMPLES) + shortfall


def times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]
