"""Everybody's logits, and the Metropolis steps that each person takes alone.

These need no Gaussian shape of a person's posterior, which often has a bent ridge or two modes.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from agents.behavioral.hierarchy.sampling.likelihood import Likelihood

_REMEMBERED = 200
_STRIDES = np.array([1.0, 0.5, 0.2])  # a whole difference can reach another mode
_SHRINKAGE = 1e-4


class Group(NamedTuple):
    """A Gaussian over a person's logits."""

    mean: np.ndarray
    precision: np.ndarray

    def log_shape(self, logits: np.ndarray) -> np.ndarray:
        deviations = logits - self.mean
        return -0.5 * ((deviations @ self.precision) * deviations).sum(axis=1)


class Ridge(NamedTuple):
    """How the last logit follows the others. In choices it is the temperature's, which can make
    up for slower learning. Less that height, the ridge is straight, and volumes are the same."""

    weights: np.ndarray

    @classmethod
    def through(cls, logits: np.ndarray) -> "Ridge":
        """By a regression within people, from (draws, people, size)."""
        columns = np.dstack([_terms(logits), logits[..., -1]]).astype(float)
        columns = (columns - columns.mean(axis=0)).reshape(-1, columns.shape[-1])
        gram = columns.T @ columns / len(columns)
        shrunk = gram[:-1, :-1] + _SHRINKAGE * np.eye(len(gram) - 1)
        return cls(np.linalg.solve(shrunk, gram[:-1, -1]))

    def height(self, logits: np.ndarray) -> np.ndarray:
        return _terms(logits) @ self.weights


def _terms(logits: np.ndarray) -> np.ndarray:
    """The others' positions between their bounds, and the logarithms of those."""
    others = logits[..., :-1]
    return np.concatenate([np.logaddexp(0, -others), expit(others)], axis=-1)


class Walkers:
    """They follow a group's Gaussian times the likelihood to this `power`."""

    def __init__(
        self, likelihood: Likelihood, logits: np.ndarray, power: float, random: np.random.Generator
    ) -> None:
        self.logits, self.fits, self.power = logits, likelihood(logits), power
        self._likelihood, self._random = likelihood, random
        self.past = (logits + 0.1 * random.standard_normal((_REMEMBERED, *logits.shape))).astype(
            np.float32
        )
        self._calls = self._since_warm_up = 0

    def remember(self, warming_up: bool) -> None:
        """The latest places in a warm-up; then an even sample, so that the adaptation dies down."""
        self._calls += 1
        self._since_warm_up = 0 if warming_up else self._since_warm_up + 1
        drawn = self._random.integers(_REMEMBERED + self._since_warm_up)
        if (slot := self._calls % _REMEMBERED if warming_up else drawn) < _REMEMBERED:
            self.past[slot] = self.logits

    def propose(self, logits: np.ndarray, group: Group, odds: np.ndarray | float = 0) -> np.ndarray:
        """Returns who moved. `odds` is the logarithm of Hastings' correction."""
        fits = self._likelihood(logits)
        gain = self.power * (fits - self.fits) + odds
        taken = self._accepted(gain + group.log_shape(logits) - group.log_shape(self.logits))
        self.logits = np.where(taken[:, None], logits, self.logits)
        self.fits = np.where(taken, fits, self.fits)
        return taken

    def stride(self, group: Group, ridge: Ridge) -> None:
        """By the difference of two of one's own past places (ter Braak and Vrugt, 2008)."""
        ends = self.past[self._random.integers(_REMEMBERED, size=2)].astype(float)
        ends[..., -1] -= ridge.height(ends)
        lengths = _STRIDES[self._random.integers(len(_STRIDES), size=(len(self.fits), 1))]
        logits = self.logits + lengths * (ends[0] - ends[1])
        logits[:, -1] += ridge.height(logits) - ridge.height(self.logits)
        self.propose(logits, group)

    def redraw_one(self, group: Group, ridge: Ridge | None) -> None:
        """One logit from the group, given the others, which crosses a flat stretch at once."""
        people, size = self.logits.shape
        which = np.arange(people), self._random.integers(size, size=people)
        precisions = group.precision.diagonal()[which[1]]

        def deviates(logits: np.ndarray) -> np.ndarray:
            return ((logits - group.mean) @ group.precision)[which] / np.sqrt(precisions)

        logits, drawn = self.logits.copy(), self._random.standard_normal(people)
        logits[which] += (drawn - deviates(logits)) / np.sqrt(precisions)
        if ridge:
            logits[:, -1] += ridge.height(logits) - ridge.height(self.logits)
        back = logits.copy()
        back[which] = self.logits[which]
        self.propose(logits, group, (drawn**2 - deviates(back) ** 2) / 2)

    def redraw(self, group: Group) -> None:
        root = np.linalg.cholesky(np.linalg.inv(group.precision))
        logits = group.mean + self._random.standard_normal(self.logits.shape) @ root.T
        self.propose(logits, group, group.log_shape(self.logits) - group.log_shape(logits))

    def swap(self, group: Group, others: "Walkers", their_group: Group) -> None:
        """Parallel tempering, for each person alone."""
        ours, theirs = self.logits, others.logits
        gain = (self.power - others.power) * (others.fits - self.fits)
        gain += group.log_shape(theirs) - group.log_shape(ours)
        taken = self._accepted(gain + their_group.log_shape(ours) - their_group.log_shape(theirs))
        self.logits, others.logits = np.where(taken[:, None], [theirs, ours], [ours, theirs])
        fits = [self.fits, others.fits]
        self.fits, others.fits = np.where(taken, fits[::-1], fits)

    def _accepted(self, gain: np.ndarray) -> np.ndarray:
        return -gain < self._random.standard_exponential(len(gain))
