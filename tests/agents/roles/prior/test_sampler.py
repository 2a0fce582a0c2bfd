"""The role sampler, against SciPy's densities, exact enumeration and planted roles."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from agents.roles.prior import sampler
from agents.roles.prior.gate import likeness, log_pseudo_likelihood
from agents.roles.prior.prior import fit_prior
from agents.roles.prior.sampler import Data, State
from agents.roles.prior.wishart import Base, Posterior, log_evidence, scatter_of
from agents.roles.unit_features import UNIT_FEATURES
from agents.roles.units import NewUnits, Units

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


def textbook_evidence(members):
    return sum(textbook_predictive(members[:i]).logpdf(members[i]) for i in range(len(members)))


@pytest.mark.parametrize(("count", "size"), [(1, 3), (4, 7), (9, 2)])
def test_evidence_and_predictive_match_the_textbook(count, size):
    policies = np.random.default_rng(count).normal(size=(count + 1, size))
    members, new = policies[:-1], policies[-1]
    assert log_evidence(BASE, scatter_of(members)) == pytest.approx(textbook_evidence(members))
    expected = textbook_predictive(members).logpdf(new)
    posterior = Posterior(BASE, members)
    assert posterior.log_predictive(new) == pytest.approx(expected)
    posterior.update(new, +1)
    assert posterior.log_predictive(new, member=True) == pytest.approx(expected)
    posterior.update(members[0], -1)
    left = textbook_predictive(policies[1:]).logpdf(members[0])
    assert posterior.log_predictive(members[0]) == pytest.approx(left)


def test_drawn_policies_spread_as_the_predictive_does():
    random = np.random.default_rng(0)
    members = random.normal(size=(5, 2)) @ [[1, 0.8], [0, 0.3]]
    posterior, truth = Posterior(BASE, members), textbook_predictive(members)
    along = np.array([posterior.draw_deviation(random) for _ in range(3000)]) @ [1, -1]
    spread = math.sqrt(np.array([1, -1]) @ truth.shape @ [1, -1])
    assert stats.kstest(along, stats.t(truth.df, scale=spread).cdf).pvalue > 0.001


def partitions(count):
    labels = itertools.product(*(range(unit + 1) for unit in range(count)))
    return sorted({tuple(sampler.renumbered(np.array(roles)).tolist()) for roles in labels})


def evidence_of(policies, roles):
    return sum(textbook_evidence(policies[np.array(roles) == role]) for role in set(roles))


def assert_chain_follows(data, widths, expected, sweeps=1500):
    """Within four standard errors, on the partitions and on each pair's chance to share a role."""
    states, random = partitions(len(data.policies)), np.random.default_rng(0)
    state, visited = State(np.array(states[0]), widths, BASE), []
    for _ in range(sweeps):
        state = sampler.update_roles(data, state, random)
        visited.append(states.index(tuple(state.roles.tolist())))
    shared = np.array([np.equal.outer(roles, roles).ravel() for roles in states])
    events = np.hstack([shared, np.eye(len(states))[:, expected > 0.02]])
    batches = events[visited].reshape(25, -1, events.shape[1]).mean(axis=1)
    error = np.abs(batches.mean(axis=0) - expected @ events)
    assert (error <= 4 * stats.sem(batches) + 1e-9).all()


def test_with_a_flat_kernel_the_chain_has_the_exact_posterior_of_six_units():
    policies = np.random.default_rng(1).normal(0, 0.5, (6, 2)) + np.repeat([[1], [-1]], 3, axis=0)
    states = partitions(6)
    assert len(states) == 203
    logs = [
        evidence_of(policies, roles) + sum(math.lgamma(size) for size in np.bincount(roles))
        for roles in states
    ]
    expected = np.exp(logs) / np.exp(logs).sum()
    assert_chain_follows(Data(policies, np.zeros((6, 1))), np.ones(1), expected)


def test_with_a_kernel_the_chain_has_the_law_of_its_exact_transition_matrix():
    policies = np.random.default_rng(2).normal(0, 0.6, (4, 2))
    features, states = np.array([[0.0], [0.3], [1.0], [1.2]]), partitions(4)
    kernel = np.exp(-0.5 * (features - features.T) ** 2 / 0.4**2) * (1 - np.eye(4))
    evidence = {roles: math.exp(evidence_of(policies, roles)) for roles in states}
    moves = np.zeros((4, len(states), len(states)))
    for unit, (row, roles) in itertools.product(range(4), enumerate(states)):
        for role in {*np.delete(roles, unit), 9}:
            mass = 3 * kernel[unit, np.array(roles) == role].sum() / kernel[unit].sum()
            after = tuple(sampler.renumbered(np.where(np.arange(4) == unit, role, roles)).tolist())
            moves[unit, row, states.index(after)] = (1 if role == 9 else mass) * evidence[after]
    moves /= moves.sum(axis=2, keepdims=True)
    orders = itertools.permutations(moves)
    sweep = np.mean([np.linalg.multi_dot(order) for order in orders], axis=0)
    expected = np.linalg.matrix_power(sweep, 200)[0]
    assert_chain_follows(Data(policies, features), np.array([0.4]), expected)


def test_metropolis_hastings_has_the_widths_posterior():
    features, roles = np.array([[0.0], [0.1], [0.15], [0.3], [0.32]]), np.array([0, 0, 1, 1, 1])
    grid = np.linspace(-8, 4, 600)
    fit = [log_pseudo_likelihood(likeness(features, None, np.exp([g])), roles, 1) for g in grid]
    density = np.exp(fit) * stats.norm.pdf(grid, math.log(0.1), 1)
    state, random, logs = State(roles, np.array([0.1]), BASE), np.random.default_rng(0), []
    for _ in range(2000):
        state = sampler.update_widths(Data(np.zeros((5, 1)), features), state, random)
        logs.append(math.log(state.widths[0]))
    batches = np.reshape(logs, (20, -1)).mean(axis=1)
    assert abs(batches.mean() - grid @ density / density.sum()) < 4 * stats.sem(batches)


def test_the_gate_is_equation_5():
    features = np.array([[0.0], [1.0], [2.0]])
    near, far = math.exp(-0.5), math.exp(-2)
    expected = [2 * near / (near + far) / 2.5, 2 * 0.5 / 2.5, 0.5 / 2.5]
    found = log_pseudo_likelihood(likeness(features, None, np.ones(1)), np.array([0, 0, 1]), 0.5)
    assert found == pytest.approx(np.log(expected).sum())


def test_a_unit_unlike_all_others_resembles_the_least_unlike():
    chances = likeness(np.array([[1e3]]), np.array([[0.0], [1.0]]), np.array([0.01]))
    np.testing.assert_allclose(chances, [[0, 1]], atol=1e-12)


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
    prior = fit_prior(units, seed, sweeps=15)
    assert prior.roles.tolist() == roles.tolist()
    assert prior.state.widths.argmin() == 2
    assert prior.state.base.variance == pytest.approx(0.25**2, rel=0.2)
    fresh, _ = planted(30, seed + 10)
    fresh.features[:, 2] = (roles[:30] + 0.5) / 3
    new_units, random = NewUnits(fresh.features, fresh.types), np.random.default_rng(0)
    drawn = prior.draw(new_units, random)
    nearest = np.linalg.norm(drawn[:, None] - prior.means, axis=-1).argmin(axis=1)
    assert np.mean(nearest == roles[:30]) >= 0.9
    np.testing.assert_allclose(prior.chances(fresh.features, gated=False), 1 / 3)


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
