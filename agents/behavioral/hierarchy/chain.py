"""One Markov chain over everybody's logits and the group's Gaussian.

Proposals come from a Gaussian approximation of each person's likelihood, which is learned during
the warm-up and then fixed. The true likelihood accepts each, so only the speed depends on it.
"""

import math

import numpy as np

from agents.behavioral.hierarchy import group_prior
from agents.behavioral.hierarchy.approximation import Approximation, Proposal
from agents.behavioral.hierarchy.likelihood import Likelihood

_GRADIENT_SWEEPS = 40  # sweeps
_ACCEPTED = 0.3  # the share of a random walk's steps that the warm-up aims at


class Chain:
    def __init__(
        self, likelihood: Likelihood, start: np.ndarray, random: np.random.Generator
    ) -> None:
        people, size = likelihood.people, likelihood.size
        self._likelihood = likelihood
        self._random = random
        self.logits = start + 0.1 * random.standard_normal((people, size))
        self._fits = likelihood(self.logits)
        self.mean = start.copy()
        self.precision = np.eye(size) * 4.0
        self._rates = np.full(size, 0.25)
        self.approximation = Approximation(likelihood)
        self._walks = np.full(people, 2 / math.sqrt(size))
        self._shift = 2 / math.sqrt(size)
        self._reach = 0.5
        self._sweeps = 0
        self._tuning = 0.0

    def warm_up(self, sweeps: int) -> None:
        for sweep in range(sweeps):
            if self._sweeps < _GRADIENT_SWEEPS and not sweep % 3:
                self.approximation.from_gradients(self.logits, 0.6 if self._sweeps else 1)
            elif not sweep % 20:
                spread = self.approximation.under(self.mean, self.precision).spread
                # From a third of the way, a plain mean that forgets all before it.
                since = (sweep - sweeps // 3) // 20
                self.approximation.from_differences(
                    self.logits, spread, 0.7 if since < 0 else 1 / (1 + since)
                )
            self._tuning = 0.5 / math.sqrt(1 + sweep / 20)
            self.sweep()
        self._tuning = 0.0

    def sweep(self) -> None:
        """Three passes over the data."""
        random, turn = self._random, self._sweeps
        self._sweeps += 1
        proposal = self.approximation.under(self.mean, self.precision)
        self._leap(proposal)
        if turn % 3:
            self._walk(proposal)
        else:
            self._draw_afresh()
        if turn % 2:
            self._move_together(proposal.spread)
        else:
            self._regress()
        self.mean = group_prior.draw_mean(self.logits, self.precision, random)
        self.precision = group_prior.draw_precision(self.logits - self.mean, self._rates, random)
        self._rates = group_prior.draw_rates(self.precision, random)

    def _leap(self, proposal: Proposal) -> None:
        """To a draw from the approximate posterior, wherever each person is now."""
        proposed = proposal.draw(self._random)
        odds = proposal.log_shape(self.logits) - proposal.log_shape(proposed)
        self._each(proposed, odds + self._log_prior(proposed) - self._log_prior(self.logits))

    def _walk(self, proposal: Proposal) -> None:
        proposed = self.logits + self._walks[:, None] * proposal.step(self._random)
        taken = self._each(proposed, self._log_prior(proposed) - self._log_prior(self.logits))
        self._walks *= np.exp(self._tuning * (taken - _ACCEPTED))

    def _draw_afresh(self) -> None:
        """From the group, which lets a person reach another mode."""
        root = np.linalg.cholesky(np.linalg.inv(self.precision))
        self._each(self.mean + self._random.standard_normal(self.logits.shape) @ root.T, 0.0)

    def _move_together(self, spread: np.ndarray) -> None:
        """The group's mean, with each person following as far as their own data let them."""
        size = len(self.mean)
        follows = spread @ (spread.transpose(0, 2, 1) @ self.precision)
        known = self.precision @ (np.eye(size) - follows).sum(axis=0)
        root = np.linalg.cholesky((known + known.T) / 2 + np.eye(size) / group_prior.MEAN_WIDTH**2)
        step = self._shift * np.linalg.solve(root.T, self._random.standard_normal(size))
        proposed, mean = self.logits + follows @ step, self.mean + step
        odds = np.sum(self._log_prior(proposed - step) - self._log_prior(self.logits))
        odds += (self.mean @ self.mean - mean @ mean) / (2 * group_prior.MEAN_WIDTH**2)
        if taken := self._all(proposed, odds):
            self.mean = mean
        self._shift *= math.exp(self._tuning * (taken - _ACCEPTED))

    def _regress(self) -> None:
        """The group's means and spreads, while everybody keeps their place in it.

        Gibbs steps alone stick where a spread is near 0. Under the approximation this is a linear
        regression, toward a draw of which it takes a Crank-Nicolson step.
        """
        size = len(self.mean)
        deviations = self.logits - self.mean
        terms = np.hstack([np.ones_like(deviations), deviations])
        tiled = np.tile(self.approximation.information, (1, 2, 2))
        known = np.einsum("nij,ni,nj->ij", tiled, terms, terms)
        root = np.linalg.cholesky(known + np.diag(group_prior.regression_precision(self._rates)))
        now = root.T @ np.append(self.mean, np.ones(size))
        centre = np.linalg.solve(root, (np.tile(self.approximation.pull, 2) * terms).sum(axis=0))
        then = centre + math.sqrt(1 - self._reach**2) * (now - centre)
        then += self._reach * self._random.standard_normal(2 * size)
        mean, factors = np.linalg.solve(root.T, then).reshape(2, size)
        proposed = mean + factors * deviations
        if taken := self._all(proposed, -self.approximation.gain(self.logits, proposed)):
            self.mean = mean
            self.precision = self.precision / np.outer(factors, factors)
            self._rates = self._rates * factors**2
        self._reach = min(self._reach * math.exp(self._tuning * (taken - _ACCEPTED)), 1)

    def _log_prior(self, logits: np.ndarray) -> np.ndarray:
        deviations = logits - self.mean
        return -0.5 * ((deviations @ self.precision) * deviations).sum(axis=1)

    def _each(self, proposed: np.ndarray, odds: np.ndarray | float) -> np.ndarray:
        fits = self._likelihood(proposed)
        taken = self._fits - fits - odds < self._random.standard_exponential(len(fits))
        self.logits = np.where(taken[:, None], proposed, self.logits)
        self._fits = np.where(taken, fits, self._fits)
        return taken

    def _all(self, proposed: np.ndarray, odds: float) -> bool:
        fits = self._likelihood(proposed)
        if taken := bool(np.sum(self._fits - fits) - odds < self._random.standard_exponential()):
            self.logits, self._fits = proposed, fits
        return taken
