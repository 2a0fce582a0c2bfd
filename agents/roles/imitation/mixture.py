"""The model of a watched team's roles: a repulsive Dirichlet-process mixture of softmax policies.

    log P(partition) = log CRP(partition; α)
                     - β Σ_roles (the battles in which nobody plays it)
                     + λ Σ_pairs (the smaller role's size) log min(1, difference / δ)
                     - k Σ_units log(k / m + loss)

`difference` is the share of choices that two roles' policies would make apart. `loss` is a unit's
mean log-loss on held-out choices, under its role's policy. Successive choices are far from
independent, so they count as an unknown number n of them: exp(-n loss), integrated over a gamma
prior on n with shape k and mean m, gives the last line.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import cdist
from scipy.special import softmax

from agents.roles.imitation.choice_log import UnitChoices
from agents.roles.imitation.choices import Choices, fit_softmax
from agents.roles.model.partitions import log_chinese_restaurant, renumbered

_CONCENTRATION = 0.05  # α
_ABSENCE = 2.0  # β
_REPULSION, _DISTINCT = 5.0, 0.4  # λ and δ
_SHAPE, _INDEPENDENT_CHOICES = 6.0, 120  # k, and m for a unit that made at least so many

# These bound the work, and are no part of the model.
_FIRST_CLUSTERS = 10
_MERGES_TRIED = 2
_TEAM_CHOICES, _FEWEST_CHOICES = 30_000, 60  # that are read of all units, and at least of each
_FIT_OPTIONS, _COMPARED_OPTIONS = 40_000, 10_000

Group = tuple[int, ...]


class Posterior(NamedTuple):
    roles: np.ndarray  # (units,) the most probable partition found
    counts: dict[int, float]  # the probability of each number of roles, by its best partition
    log_odds: float  # of the best several roles against one


class Mixture:
    def __init__(self, units: Sequence[UnitChoices], size: int, seed: int) -> None:
        """`size` is the number of features that the choices are in."""
        random = np.random.default_rng(seed)
        most = max(_TEAM_CHOICES // len(units), _FEWEST_CHOICES)
        self.train, self.test = (
            [
                unit.choices.take(np.flatnonzero(unit.choices.held_out == side)).at_most(
                    most, random
                )
                for unit in units
            ]
            for side in (False, True)
        )
        self._units, self._size = units, size
        self._battles = np.array([unit.scenario for unit in units])
        counts = np.array([unit.action_counts for unit in units])
        self._made = counts.sum(axis=1).clip(1)
        self._shares = np.sqrt(counts / self._made[:, None])  # so that distances are Hellinger's
        self._choices = Choices.joined(self.train)
        self._starts = self._choices.starts
        self._owners = np.repeat(range(len(units)), [len(each.sizes) for each in self.train])
        self._order = random.permutation(len(self._owners))
        self.policy = cache(self._policy)
        self._train_losses = cache(self._summed_train_losses)
        self._log_likelihood = cache(self._held_out_log_likelihood)
        self._divergence = cache(self._total_variation)

    def posterior(self) -> Posterior:
        found = {roles.max(): roles for roles in self._search()}
        best = max(found.values(), key=self.log_posterior)
        # A role's policy bends to fit a stray member, who then stays. Its actions give it away.
        centres = [self._shares[list(group)].mean(axis=0) for group in groups_of(best)]
        tidied = self._reassigned(renumbered(cdist(self._shares, centres).argmin(axis=1)))
        found[tidied.max()] = max(found.get(tidied.max(), tidied), tidied, key=self.log_posterior)
        scored = sorted(found.values(), key=self.log_posterior, reverse=True)
        logs = np.array([self.log_posterior(roles) for roles in scored])
        counts = [int(roles.max()) + 1 for roles in scored]
        odds = logs[np.not_equal(counts, 1)].max(initial=-np.inf) - logs[counts.index(1)]
        probabilities = dict(zip(counts, softmax(logs).tolist(), strict=True))
        return Posterior(self._assigned(scored[0]), probabilities, odds)

    def log_posterior(self, roles: np.ndarray) -> float:
        groups = groups_of(roles)
        log_prior = log_chinese_restaurant(roles) + len(groups) * np.log(_CONCENTRATION)
        absences = sum(len(set(self._battles) - set(self._battles[list(each)])) for each in groups)
        log_prior -= _ABSENCE * absences
        for one, other in combinations(groups, 2):
            nearness = np.clip(self.difference(one, other) / _DISTINCT, 1e-9, 1)
            log_prior += _REPULSION * min(len(one), len(other)) * np.log(nearness)
        return log_prior + sum(map(self._log_likelihood, groups))

    def difference(self, one: Group, other: Group) -> float:
        """The total variation between two roles' policies, where either has had to choose."""
        return (self._divergence(one, other) + self._divergence(other, one)) / 2

    def _search(self) -> Iterator[np.ndarray]:
        """From many small clusters to one, by moving units and merging roles in turn."""
        roles = self._first_clusters()
        while roles.any():
            roles = self._reassigned(roles)
            if not roles.any():
                break
            yield roles
            groups = groups_of(roles)
            pairs = list(combinations(range(len(groups)), 2))
            pairs.sort(key=lambda pair: self.difference(groups[pair[0]], groups[pair[1]]))
            merged = (renumbered(np.where(roles == b, a, roles)) for a, b in pairs[:_MERGES_TRIED])
            roles = max(merged, key=self.log_posterior)
        yield roles

    def _reassigned(self, roles: np.ndarray) -> np.ndarray:
        """Move each unit to the role that best explains it, while that raises the posterior."""
        losses = np.array([self._train_losses(group) for group in groups_of(roles)])
        moved = renumbered(losses.argmin(axis=0))
        better = self.log_posterior(moved) > self.log_posterior(roles)
        return self._reassigned(moved) if better else roles

    def _assigned(self, roles: np.ndarray) -> np.ndarray:
        """The last move, for which all of a unit's choices are read. Every role must survive it."""
        policies = [self.policy(group) for group in groups_of(roles)]
        losses = [[unit.choices.log_losses(p).sum() for p in policies] for unit in self._units]
        moved = renumbered(np.argmin(losses, axis=1))
        return moved if moved.max() == roles.max() else roles

    def _first_clusters(self) -> np.ndarray:
        """Ward's, by what each unit does and how it would change the whole team's policy."""
        if len(self.train) == 1:
            return np.zeros(1, int)
        pooled = self.policy(tuple(range(len(self.train))))
        gradients = [
            own.loss_and_gradient(pooled)[1] / max(len(own.sizes), 1) for own in self.train
        ]
        tree = ward(np.hstack([self._shares, gradients]))
        return renumbered(fcluster(tree, _FIRST_CLUSTERS, "maxclust"))

    def _sample(self, group: Group, options: int) -> Choices:
        which = self._order[np.isin(self._owners[self._order], group)]
        return self._choices.take(
            which[self._choices.sizes[which].cumsum() < options], self._starts
        )

    def _policy(self, group: Group) -> np.ndarray:
        return fit_softmax(self._sample(group, _FIT_OPTIONS), np.zeros(self._size), 25)

    def _summed_train_losses(self, group: Group) -> np.ndarray:
        losses = self._choices.log_losses(self.policy(group))
        return np.bincount(self._owners, losses, len(self.train))

    def _held_out_log_likelihood(self, group: Group) -> float:
        tests = [self.test[unit] for unit in group]
        counts = np.array([len(each.sizes) for each in tests])
        losses = Choices.joined(tests).log_losses(self.policy(group))
        means = np.bincount(np.repeat(range(len(group)), counts), losses, len(group)) / counts.clip(
            1
        )
        independent = np.minimum(self._made[list(group)], _INDEPENDENT_CHOICES)
        return -_SHAPE * np.log(_SHAPE / independent + means).sum()

    def _total_variation(self, group: Group, other: Group) -> float:
        choices = self._sample(group, _COMPARED_OPTIONS)
        gaps = choices.probabilities(self.policy(group)) - choices.probabilities(self.policy(other))
        return np.abs(gaps).sum() / 2 / max(len(choices.sizes), 1)


def groups_of(roles: np.ndarray) -> list[Group]:
    return [tuple(np.flatnonzero(roles == role).tolist()) for role in range(roles.max() + 1)]
