"""The role prior, against SciPy's densities, finite differences and planted roles."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

from agents.features.units import UNIT_FEATURES
from agents.roles.model.gate import fit_widths, likeness, width_loss
from agents.roles.prior.prior import RolePrior, fit_prior
from agents.roles.prior.wishart import Base, Spread
from agents.roles.units import NewUnits, Units
from tests.agents.roles.planted import CENTRES, new_units, units_of

BASE = Base(variance=0.4, mean_weight=0.3, strength=3.0)


def textbook_predictive(members):
    """Murphy's Gaussian-inverse-Wishart posterior predictive."""
    count, size = members.shape
    mean = members.mean(axis=0) if count else np.zeros(size)
    weight, freedom = BASE.mean_weight + count, size + 1 + BASE.strength + count - size + 1
    scale = BASE.strength * BASE.variance * np.eye(size) + (members - mean).T @ (members - mean)
    scale += BASE.mean_weight * count / weight * np.outer(mean, mean)
    shape = scale * (weight + 1) / (weight * freedom)
    return stats.multivariate_t(count * mean / weight, shape, df=freedom)


def test_drawn_policies_spread_as_the_predictive_does():
    random = np.random.default_rng(0)
    members = random.normal(size=(5, 2)) @ [[1, 0.8], [0, 0.3]]
    spread, truth = Spread(BASE, members), textbook_predictive(members)
    along = np.array([spread.draw(random) for _ in range(3000)]) @ [1, -1]
    scale = math.sqrt(np.array([1, -1]) @ truth.shape @ [1, -1])
    assert stats.kstest(along, stats.t(truth.df, scale=scale).cdf).pvalue > 0.001


def test_the_gate_is_equation_5():
    probabilities = likeness(np.array([[0.0]]), np.array([[1.0], [2.0]]), np.ones(1))
    near, far = math.exp(-0.5), math.exp(-2)
    np.testing.assert_allclose(probabilities, [[near / (near + far), far / (near + far)]])


@pytest.mark.parametrize("by_team", [False, True])
def test_the_widths_gradient_matches_finite_differences(by_team):
    random = np.random.default_rng(0)
    features, teams = random.random((15, 7)), random.integers(4, size=15)
    known = features, np.eye(3)[random.integers(3, size=15)]
    known += teams[:, None] == teams, by_team
    at = np.log(random.uniform(0.2, 1, 7))
    expected = optimize.approx_fprime(at, lambda x: width_loss(x, *known)[0], 1e-7)
    np.testing.assert_allclose(width_loss(at, *known)[1], expected, atol=1e-4)


def test_a_figure_that_only_teammates_share_is_not_taken_for_a_cause():
    random = np.random.default_rng(0)
    teams = np.repeat(np.arange(40), 5)
    features, roles = random.random((40, 1))[teams], random.integers(2, size=40)[teams]
    assert fit_widths(features, roles, teams) > 10 * fit_widths(features, roles, np.arange(200))


def test_two_kinds_in_one_role_still_get_their_own_policies():
    prior = RolePrior.of(units_of([0] * 5 + [1]), np.zeros(6, int))
    random = np.random.default_rng(0)
    drawn = np.mean([prior.draw(new_units([1, 0]), random) for _ in range(50)], axis=0)
    np.testing.assert_allclose(drawn, CENTRES[[1, 0]], atol=0.4)
    assert prior.base.variance == pytest.approx(0.1**2, rel=0.2)


def test_policies_from_one_gaussian_give_a_prior_of_one_role():
    units = planted(24, 0)[0]
    noise = np.random.default_rng(0).normal(size=(10, 24, 180))
    assert sum(fit_prior(replace(units, weights=each)).count == 1 for each in noise) >= 9


def test_a_unit_unlike_all_others_resembles_the_least_unlike():
    probabilities = likeness(np.array([[1e3]]), np.array([[0.0], [1.0]]), np.array([0.01]))
    np.testing.assert_allclose(probabilities, [[0, 1]], atol=1e-12)


def planted(count, seed):
    """Three roles, decided by the third unit feature alone."""
    random = np.random.default_rng(seed)
    roles, features = np.arange(count) % 3, random.random((count, len(UNIT_FEATURES)))
    features[:, 2] = (roles + random.random(count)) / 3
    weights = random.normal(0, 0.4, (3, 180))[roles] + random.normal(0, 0.25, (count, 180))
    same = np.full(count, "unit")
    return Units(weights, features, np.zeros((count, 2, 5)), same, same, same), roles


@pytest.mark.parametrize("seed", [0, 1])
def test_planted_roles_and_their_deciding_feature_are_found(seed):
    units, roles = planted(45, seed)
    prior = fit_prior(units, seed)
    assert prior.roles.tolist() == roles.tolist()
    assert prior.widths.argmin() == 2
    assert prior.base.variance == pytest.approx(0.25**2, rel=0.2)
    fresh, _ = planted(30, seed + 10)
    fresh.features[:, 2] = (roles[:30] + 0.5) / 3
    new_units, random = NewUnits(fresh.features, fresh.types), np.random.default_rng(0)
    drawn = prior.draw(new_units, random)
    nearest = np.linalg.norm(drawn[:, None] - prior.means, axis=-1).argmin(axis=1)
    assert np.mean(nearest == roles[:30]) >= 0.9
    np.testing.assert_allclose(prior.probabilities(fresh.features, np.inf), 1 / 3)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_few_or_equal_policies_still_give_a_prior(count):
    units = planted(3, 0)[0][[0] * count]
    prior = fit_prior(units, sweeps=3)
    drawn = prior.draw(NewUnits(units.features, units.types), np.random.default_rng(0))
    np.testing.assert_allclose(drawn, units.weights, atol=0.05)


@pytest.mark.parametrize("sizes", [(9, 2), (5, 4, 2), (30, 6)])
def test_tight_clusters_are_not_merged(sizes):
    random, roles = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    units = planted(len(roles), 0)[0]
    units.weights[:] = random.normal(0, 0.5, (3, 180))[roles] + random.normal(
        0, 0.01, (len(roles), 180)
    )
    assert fit_prior(units, sweeps=6).roles.tolist() == roles.tolist()
