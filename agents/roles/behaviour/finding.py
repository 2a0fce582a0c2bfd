"""From the units' choices to their roles."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from agents.common.errors import InputError
from agents.roles.behaviour.choices import Choices, fit
from agents.roles.behaviour.watching import Unit
from agents.roles.model.fit import MAX_UNITS, RoleFit, partition, with_deciding
from agents.roles.model.partitions import renumbered
from agents.roles.model.relevance import UnitSample

_COMMON_OPTIONS = 2500  # of the choices on which all policies are compared
_ROLE_OPTIONS = 50_000  # of the choices that a role's policy is fitted to
# Two roles stay apart if each one's policy is surprised by the other's choices; if one is, the
# other a little, and as teammates they do different things; or if a policy for each saves most of
# the loss of one for both. A few units can differ by circumstance alone, and must show more.
_STRANGE, _SAVED = 0.7, 0.025  # nats a choice
_DIVIDED = 0.35  # total variation


class Found(NamedTuple):
    units: Sequence[Unit]
    fit: RoleFit
    differences: np.ndarray  # (roles, roles) the share of their choices that they would make apart
    losses: np.ndarray  # (units, 4) by chance, and under one policy, its role's, and its own


def find_roles(units: Sequence[Unit], seed: int = 0) -> Found:
    if not units:
        raise InputError("no unit was seen to make a choice")
    check_count(len(units))
    random = np.random.default_rng(seed)
    sampler = _Sampler(units, random)
    everyone = tuple(range(len(units)))
    pooled = fit(sampler.choices(everyone))
    own = [fit(unit.to_fit, pooled) for unit in units]
    common = sampler.choices(everyone, options=_COMMON_OPTIONS)
    conduct = np.sqrt([common.chances(weights) for weights in own])  # so distances are Hellinger's
    features = np.array([unit.features for unit in units])
    roles, odds = partition(conduct, UnitSample.of(features[:, :0], random), random)
    for _ in range(2):
        roles = _merged(_reassigned(roles, sampler), conduct, sampler)
    roles = _reassigned(roles, sampler)
    groups = _groups(roles)
    policies = (
        np.array([sampler.policy(group) for group in groups]) if len(groups) > 1 else pooled[None]
    )
    losses = [
        [unit.to_test.loss(weights) for weights in (0 * pooled, pooled, policies[role], alone)]
        for unit, role, alone in zip(units, roles, own, strict=True)
    ]
    decided = with_deciding(roles, UnitSample.of(features, random), random, odds)
    return Found(units, decided, _differences(groups, policies, sampler), np.array(losses))


def check_count(units: int) -> None:
    if units > MAX_UNITS:
        raise InputError(f"{units:,} units are too many; the limit is {MAX_UNITS:,}")


Group = tuple[int, ...]


class _Sampler:
    """A group's choices, and the policy that is fitted to them; each found once."""

    def __init__(self, units: Sequence[Unit], random: np.random.Generator) -> None:
        self.units = units
        self._random = random
        self._policies: dict[Group, np.ndarray] = {}
        self._verdicts: dict[tuple[Group, Group], bool] = {}

    def choices(self, group: Group, tests: bool = False, options: int = _ROLE_OPTIONS) -> Choices:
        parts = [self.units[unit].to_test if tests else self.units[unit].to_fit for unit in group]
        share = options / max(sum(len(part.options) for part in parts), 1)
        return Choices.joined(
            [part.where(self._random.random(len(part.sizes)) < share) for part in parts]
        )

    def policy(self, group: Group) -> np.ndarray:
        if group not in self._policies:
            self._policies[group] = fit(self.choices(group))
        return self._policies[group]

    def differ(self, one: Group, other: Group) -> bool:
        if (one, other) not in self._verdicts:
            self._verdicts[one, other] = self._differ(one, other)
        return self._verdicts[one, other]

    def _differ(self, *groups: Group) -> bool:
        """Each counts alike, however few its members."""
        tests = [self.choices(group, tests=True) for group in groups]
        policies = [self.policy(group) for group in groups]
        fewest = min(map(len, groups))
        strangeness = [
            each.surprise(policies[1 - side]) - each.surprise(policies[side])
            for side, each in enumerate(tests)
        ]
        least = _STRANGE * (1 + 0.5 / fewest)
        if min(strangeness) > least:
            return True
        one_sided = max(strangeness) > least and min(strangeness) > least / 5
        if one_sided and self._division_of_labour(*groups) > _DIVIDED:
            return True
        parts = [self.choices(group) for group in groups]
        count = max(min(len(part.sizes) for part in parts), 300)
        parts = [part.at_most(count, self._random) for part in parts]
        both = fit(Choices.joined(parts))
        together = apart = 0.0
        for each, part in zip(tests, parts, strict=True):
            together += each.loss(both) / max(len(each.sizes), 1) / 2
            apart += each.loss(fit(part, both)) / max(len(each.sizes), 1) / 2
        return together - apart > max(0.6 * together, _SAVED * (1 + 2 / fewest))

    def _division_of_labour(self, *groups: Group) -> float:
        """How much their deeds differ as teammates, over the battles of the rarer one."""
        deeds: list[dict[str, np.ndarray]] = [{}, {}]
        for own, group in zip(deeds, groups, strict=True):
            for unit in (self.units[number] for number in group):
                own[unit.scenario] = own.get(unit.scenario, 0) + unit.deeds
        shares = [{name: each / each.sum() for name, each in own.items()} for own in deeds]
        gaps = (
            np.abs(shares[0][name] - shares[1][name]).sum() / 2
            for name in shares[0].keys() & shares[1]
        )
        return math.fsum(gaps) / min(map(len, deeds))


def _groups(roles: np.ndarray) -> list[Group]:
    return [tuple(np.flatnonzero(roles == role).tolist()) for role in range(roles.max() + 1)]


def _reassigned(roles: np.ndarray, sampler: _Sampler) -> np.ndarray:
    """Each unit goes to the role whose policy best explains its choices."""
    if not roles.any():
        return roles
    policies = [sampler.policy(group) for group in _groups(roles)]
    losses = [[unit.to_fit.loss(policy) for policy in policies] for unit in sampler.units]
    return renumbered(np.argmin(losses, axis=1))


def _merged(roles: np.ndarray, conduct: np.ndarray, sampler: _Sampler) -> np.ndarray:
    """Join roles that one policy explains about as well, the most alike first."""
    while True:
        groups = _groups(roles)
        means = [conduct[list(group)].mean(axis=0) for group in groups]
        pairs = sorted(
            combinations(range(len(groups)), 2),
            key=lambda pair: np.sum((means[pair[0]] - means[pair[1]]) ** 2),
        )
        alike = next(
            (pair for pair in pairs if not sampler.differ(groups[pair[0]], groups[pair[1]])), None
        )
        if alike is None:
            return roles
        roles = renumbered(np.where(roles == alike[1], alike[0], roles))


def _differences(groups: Sequence[Group], policies: np.ndarray, sampler: _Sampler) -> np.ndarray:
    """The total variation between two roles' policies, where either has had to choose."""
    table = np.zeros((len(groups), len(groups)))
    for role, group in enumerate(groups):
        choices = sampler.choices(group)
        chances = np.array([choices.chances(policy) for policy in policies])
        table[role] = np.abs(chances - chances[role]).sum(axis=1) / 2 / max(len(choices.sizes), 1)
    return (table + table.T) / 2
