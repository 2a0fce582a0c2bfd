"""One Markov chain over everybody's logits and the group's Gaussian.

Some proposals come from a Gaussian approximation of each person's likelihood, which is learned
during the warm-up and then fixed. The true likelihood accepts each, so it only sets the speed.
"""

import math

import numpy as np

from agents.behavioral.hierarchy.sampling import group_prior
from agents.behavioral.hierarchy.sampling.approximation import Approximation, Proposal, times
from agents.behavioral.hierarchy.sampling.likelihood import Likelihood
from agents.behavioral.hierarchy.sampling.walkers import Group, Ridge, Walkers

_GRADIENT_SWEEPS = 40  # sweeps
_ACCEPTED = 0.3  # the share of a random walk's steps that the warm-up aims at
_HOT = 0.3  # the likelihood's power for the scouts
_LEARN_EVERY = 50  # sweeps of a warm-up
_LONGEST = 3.0  # of a group's steps


class Chain:
    """Each person has a scout, who heeds the data less and so finds other modes to swap into.

    The scouts' group is fixed after the warm-up, so they tell the real one nothing.
    """

    def __init__(
        self, likelihood: Likelihood, start: np.ndarray, random: np.random.Generator
    ) -> None:
        people, size = likelihood.people, likelihood.size
        self._likelihood = likelihood
        self._random = random
        logits = start + 0.1 * random.standard_normal((people, size))
        self.people, self.scouts = (Walkers(likelihood, logits, p, random) for p in (1, _HOT))
        self.mean = start.copy()
        self.precision = np.eye(size) * 4.0
        self.scouted = Group(self.mean, np.eye(size))
        self._rates = np.full(size, 0.25)
        self.approximation = Approximation(likelihood)
        self._ridge = Ridge(np.zeros(2 * size - 2))
        self._drifts = self._axes = np.eye(size)
        self._walks = np.full(people, 2 / math.sqrt(size))
        self._shift = 2 / math.sqrt(size)
        self._reach = 0.5
        self._lengths = np.full((3, size), 0.3)
        self._sweeps = 0
        self._tuning = 0.0

    @property
    def logits(self) -> np.ndarray:
        return self.people.logits

    @property
    def group(self) -> Group:
        return Group(self.mean, self.precision)

    def warm_up(self, sweeps: int) -> None:
        groups: list[Group] = []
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
            groups.append(self.group)
            if not len(groups) % _LEARN_EVERY:
                self._learn_from(groups[len(groups) // 3 :])
        self._tuning = 0.0

    def sweep(self) -> None:
        """Six passes over the data."""
        random, turn, people, group = self._random, self._sweeps, self.people, self.group
        self._sweeps += 1
        proposal = self.approximation.under(*group)
        leaps = proposal.draw(random)
        people.propose(leaps, group, proposal.log_shape(self.logits) - proposal.log_shape(leaps))
        people.stride(group, self._ridge)
        if turn % 2:
            taken = people.propose(
                self.logits + self._walks[:, None] * proposal.step(random), group
            )
            self._walks *= np.exp(self._tuning * (taken - _ACCEPTED))
        else:
            people.redraw_one(group, self._ridge if turn % 4 else None)
        if turn % 3:
            self.scouts.stride(self.scouted, self._ridge)
        else:
            self.scouts.redraw(self.scouted)
        people.swap(group, self.scouts, self.scouted)
        self._reshape(proposal, turn % 3, turn // 3 % len(self.mean))
        if turn % 2:
            self._move_together(self.approximation.under(*self.group).spread)
        else:
            self._regress()
        self.mean = group_prior.draw_mean(self.logits, self.precision, random)
        self.precision = group_prior.draw_precision(self.logits - self.mean, self._rates, random)
        self._rates = group_prior.draw_rates(self.precision, random)
        for walkers in people, self.scouts:
            walkers.remember(warming_up=self._tuning > 0)

    def _learn_from(self, groups: list[Group]) -> None:
        means, precisions = map(np.array, zip(*groups, strict=True))
        within = np.linalg.inv(precisions).mean(axis=0)
        between = np.atleast_2d(np.cov(means, rowvar=False))
        self.scouted = Group(means.mean(axis=0), np.linalg.inv(within + between))
        self._ridge = Ridge.through(self.people.past)
        self._drifts = between / np.sqrt(between.diagonal())[:, None]
        # From the direction in which people's data say most, to that in which they say least.
        root = np.linalg.cholesky(within)
        known = np.eye(len(root)) + root.T @ self.approximation.information @ root
        self._axes = root @ np.linalg.eigh(np.linalg.inv(known).mean(axis=0))[1]

    def _reshape(self, before: Proposal, kind: int, place: int) -> None:
        """A random step of the group: a drift of its mean, or a stretch of one logit or one axis.

        Each person keeps their place within their approximate posterior.
        """
        random, size = self._random, len(self.mean)
        step = self._lengths[kind, place] * random.standard_normal()
        mean, precision, odds = self.mean, self.precision, 0.0
        if kind == 0:
            mean = mean + step * self._drifts[place]
        else:
            axes = np.eye(size) if kind == 1 else self._axes
            along = np.outer(axes[:, place], np.linalg.inv(axes)[place])
            shrink = np.eye(size) + math.expm1(-step) * along
            precision, odds = shrink.T @ precision @ shrink, (size + 1) * step
        group = Group(mean, precision)
        after = self.approximation.under(*group)
        places = times(before.root.transpose(0, 2, 1), self.logits - before.centre)
        logits = after.centre + times(after.spread, places)
        odds += _log_joint(logits, group, after) - _log_joint(self.logits, self.group, before)
        if taken := self._all(logits, odds):
            self.mean, self.precision = group
        self._rates = group_prior.draw_rates(self.precision, random)  # they were integrated out
        grown = self._lengths[kind, place] * math.exp(self._tuning * (taken - _ACCEPTED))
        self._lengths[kind, place] = min(grown, _LONGEST)

    def _move_together(self, spread: np.ndarray) -> None:
        """The group's mean, with each person following as far as their own data let them."""
        size = len(self.mean)
        follows = spread @ (spread.transpose(0, 2, 1) @ self.precision)
        known = self.precision @ (np.eye(size) - follows).sum(axis=0)
        root = np.linalg.cholesky((known + known.T) / 2 + np.eye(size) / group_prior.MEAN_WIDTH**2)
        step = self._shift * np.linalg.solve(root.T, self._random.standard_normal(size))
        proposed, mean = self.logits + follows @ step, self.mean + step
        odds = np.sum(self.group.log_shape(proposed - step) - self.group.log_shape(self.logits))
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

    def _all(self, proposed: np.ndarray, odds: float) -> bool:
        people, fits = self.people, self._likelihood(proposed)
        if taken := bool(np.sum(people.fits - fits) - odds < self._random.standard_exponential()):
            people.logits, people.fits = proposed, fits
        return taken


def _log_joint(logits: np.ndarray, group: Group, proposal: Proposal) -> float:
    """Of a group and of its people's places within their proposals, but for a constant."""
    each = group.log_shape(logits) + np.linalg.slogdet(group.precision)[1] / 2
    return float(group_prior.log_shape(*group) + np.sum(each - proposal.log_constant))
