"""The role model's entry point."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from agents.common.errors import InputError
from agents.features import sets
from agents.roles.model.evidence import principal_places
from agents.roles.model.partitions import SWEEPS, candidates, log_chinese_restaurant
from agents.roles.model.relevance import CERTAINTY, UnitSample, relevance

MAX_UNITS = 5000
MAX_FEATURES = 100
_PRIOR_ODDS = 2.0  # of several roles against one


class RoleFit(NamedTuple):
    """What `fit_roles` found.

    Attributes:
        roles: Each unit's, numbered from 0 in the order of their first members.
        deciding: The features that the data show to matter, by column, strongest first.
        probabilities: For each feature, the probability that it helps to decide.
        others_decide: Whether some of the rest matter too, though it is unclear which.
        log_odds: Of the best several roles found, against one role for all.
    """

    roles: np.ndarray
    deciding: tuple[int, ...]
    probabilities: np.ndarray
    others_decide: bool
    log_odds: float

    @property
    def count(self) -> int:  # type: ignore[override]
        """The number of roles."""
        return int(self.roles.max()) + 1

    def verdict(self, names: Sequence[str]) -> str:
        """What decides the roles, in a sentence. `names` are the features'."""
        if self.count == 1:
            return "They all act alike, as far as these data show."
        if self.deciding:
            rest = ", and others that these data cannot tell apart" * self.others_decide
            return f"What decides the role: {', '.join(names[i] for i in self.deciding)}{rest}."
        if self.others_decide:
            return "The units' features tell their roles, but these data cannot say which do."
        return "These data cannot tell which features of a unit, if any, decide its role."


def fit_roles(
    weights: Any, features: Any, seed: int = 0, feature_set: str | None = None
) -> RoleFit:
    """Group policies into roles, and find the features of their units that assign them.

    Args:
        weights: A row of policy weights for each unit. A factor on all of them changes nothing.
        features: A row for each unit, each column on any scale.
        seed: For the sampler.
        feature_set: The name of the features that the weights multiply, such as "targets" for
            OLPOMDP's. What can never change a choice is then left out. By default all count.

    Returns:
        The roles and what decides them. Policies that one Gaussian explains get one role.
    """
    weights, features = _checked("weights", weights), _checked("features", features)
    if not 1 <= len(weights) == len(features) <= MAX_UNITS or features.shape[1] > MAX_FEATURES:
        raise InputError(
            f"weights and features need a row for each of 1 to {MAX_UNITS:,} units, and there may "
            f"be {MAX_FEATURES} features; their shapes are {weights.shape} and {features.shape}"
        )
    random = np.random.default_rng(seed)
    sample = UnitSample.of(features, random)
    roles, odds = partition(comparable(weights, feature_set), sample, random)
    return with_deciding(roles, sample, random, odds)


def comparable(weights: np.ndarray, feature_set: str | None) -> np.ndarray:
    if feature_set is None:
        return weights
    named = sets.feature_set(feature_set)
    if weights.shape[1] != named.size:
        raise InputError(
            f"the feature set {feature_set!r} has {named.size} weights, not {weights.shape[1]}; "
            "for weights of your own, pass feature_set=None"
        )
    return named.comparable(weights)


def partition(
    policies: np.ndarray, sample: UnitSample, random: np.random.Generator, sweeps: int = SWEEPS
) -> tuple[np.ndarray, float]:
    """The likeliest roles, and the log odds of the best several against one."""
    found = [
        (each.log_ratio + log_chinese_restaurant(each.roles), each.roles)
        for each in candidates(principal_places(policies), random, sweeps)
        if each.roles.any()
    ]
    # The gate can add at most the prior's own surprise, so the rest are out of the running.
    top = max((odds for odds, _ in found), default=0)
    found = [
        (odds + sample.mean_log_gain(roles), roles)
        for odds, roles in found
        if odds - log_chinese_restaurant(roles) >= top - 1
    ]
    odds, roles = max(found, key=lambda pair: pair[0], default=(-np.inf, None))
    odds += np.log(_PRIOR_ODDS)
    if roles is None or odds < 0:
        roles = np.zeros(len(policies), int)
    return roles, float(odds)


def with_deciding(
    roles: np.ndarray, sample: UnitSample, random: np.random.Generator, log_odds: float = np.nan
) -> RoleFit:
    if not roles.any() or not sample.features.size:
        return RoleFit(roles, (), np.zeros(sample.features.shape[1]), False, log_odds)
    probabilities, strengths, samples = relevance(sample, roles, random)
    ranked = np.argsort(-strengths, kind="stable")
    deciding = tuple(ranked[probabilities[ranked] > CERTAINTY].tolist())
    others = np.delete(samples, deciding, axis=1).any(axis=1).mean() > CERTAINTY
    return RoleFit(roles, deciding, probabilities, bool(others), log_odds)


def _checked(name: str, values: Any) -> np.ndarray:
    try:
        table = np.array(values, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a table of numbers") from None
    if table.ndim != 2 or not np.isfinite(table).all():
        raise InputError(
            f"{name} must be finite, with a row for each unit; its shape is {table.shape}"
        )
    return table
