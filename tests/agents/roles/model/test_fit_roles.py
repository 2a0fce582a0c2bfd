"""The role model on data with nothing to find, on planted roles, and against its formula."""

import numpy as np
import pytest

from agents.olpomdp import BattleFeatures, SoftmaxPolicy
from agents.roles import fit_roles
from agents.roles.model.evidence import log_ratio, principal_places, tally
from agents.roles.model.partitions import renumbered
from agents.roles.model.relevance import _WIDTHS, UnitSample, relevance
from wargus_lite import battle_v0


def planted(random, units, count, apart=1.0):
    features = random.random((units, 7))
    roles = np.argsort(np.argsort(features[:, 4])) * count // units
    weights = apart * random.normal(size=(count, 180))[roles] + random.normal(size=(units, 180))
    return weights, features, renumbered(roles)


def test_the_ratio_equals_its_matrix_form():
    random = np.random.default_rng(0)
    places = np.ascontiguousarray(principal_places(random.normal(size=(9, 20)))[:, :3])
    roles, spreads = np.array([0, 1, 1, 2, 0, 0, 1, 0, 1]), np.array([0.3, 0.02, 1.5])
    contrasts = np.linalg.svd(np.ones((1, 9)))[2][1:]
    covariance = contrasts @ (np.diag(spreads[roles]) + (roles == roles[:, None])) @ contrasts.T
    frame = contrasts @ places
    inner = frame.T @ np.linalg.solve(covariance, frame)
    expected = -3 / 2 * np.linalg.slogdet(covariance)[1] - 8 / 2 * np.linalg.slogdet(inner)[1]
    assert log_ratio(tally(places, roles, 3), spreads) == pytest.approx(expected)
    assert log_ratio(tally(places, 0 * roles, 1), spreads) == pytest.approx(0, abs=1e-9)


def test_without_roles_the_ratio_has_mean_one_whatever_the_covariance():
    random = np.random.default_rng(0)
    mixing, roles = random.normal(size=(5, 5)) * [30, 3, 1, 1, 0.1], np.array([0, 0, 0, 1, 1, 2])
    frames = (
        principal_places(random.normal(size=(6, 5)) @ mixing.T + 9)[:, :2] for _ in range(3000)
    )
    ratios = np.exp([log_ratio(tally(each, roles, 3), np.array([1, 2, 1.0])) for each in frames])
    assert abs(ratios.mean() - 1) < 3 * ratios.std() / np.sqrt(len(ratios)) < 0.1


def test_the_gate_is_a_distribution_over_partitions():
    from itertools import product

    from agents.roles.model.partitions import log_chinese_restaurant

    random = np.random.default_rng(0)
    gate = UnitSample.of(random.random((5, 2)), random)
    every = np.array(sorted({tuple(renumbered(np.array(r))) for r in product(range(5), repeat=5)}))
    logs = [
        log_chinese_restaurant(each) + gate.log_gain(each, np.array([0.4, 1])) for each in every
    ]
    assert np.exp(logs).sum() == pytest.approx(1)


@pytest.mark.parametrize(("units", "trials"), [(6, 60), (24, 12), (200, 3)])
def test_one_gaussian_gets_one_role(units, trials):
    random = np.random.default_rng(units)
    counts = []
    for trial in range(trials):
        axes = random.exponential(size=180) ** (3 * (trial % 2)) * 10.0 ** random.integers(-9, 9)
        fit = fit_roles((random.normal(size=(units, 180)) + 5) * axes, random.random((units, 7)))
        counts.append(fit.count)
        assert fit.count > 1 or not fit.deciding
    assert np.mean(np.equal(counts, 1)) >= 0.9


@pytest.mark.parametrize("count", [2, 3, 4, 5])
@pytest.mark.parametrize("units", [24, 200])
def test_planted_roles_and_their_feature_are_found(units, count):
    weights, features, roles = planted(np.random.default_rng(count), units, count)
    fit = fit_roles(weights * 1e-4, features * [1, 1e6, 1, 1, 1e-6, 1, 0])
    assert (fit.roles.tolist(), fit.deciding) == (roles.tolist(), (4,))


def test_features_that_say_the_same_or_nothing_are_not_ranked():
    random = np.random.default_rng(0)
    weights, features, roles = planted(random, 60, 3)
    twins = fit_roles(weights, features[:, [0, 4, 4, 4]])
    assert (twins.count, twins.deciding, twins.others_decide) == (3, (), True)
    strangers = fit_roles(weights, random.random((60, 7)))
    assert (strangers.count, strangers.deciding, strangers.others_decide) == (3, (), False)
    assert fit_roles(weights, features[:, :0]).roles.tolist() == roles.tolist()


def test_the_features_chances_are_those_of_exact_enumeration():
    random = np.random.default_rng(0)
    _, features, roles = planted(random, 16, 2)
    gate = UnitSample.of(features[:, [4, 4, 4, 0]], random)
    levels = np.array(list(np.ndindex(*[len(_WIDTHS)] * 4)))
    priors = np.where(levels, 0.2 / (len(_WIDTHS) - 1), 0.8).prod(axis=1)
    weights = priors * np.exp([gate.log_gain(roles, _WIDTHS[each]) for each in levels])
    found = np.mean([relevance(gate, roles, random).probabilities for _ in range(8)], axis=0)
    np.testing.assert_allclose(found, weights @ (levels > 0) / weights.sum(), atol=0.08)


def test_a_tight_role_beside_a_loose_one_and_exact_copies():
    random = np.random.default_rng(0)
    roles = np.arange(60) % 3
    means = 3 * random.normal(size=(3, 180))[roles]
    for noise in [0.2, 1, 2], [0, 0, 0]:
        weights = means + np.array(noise)[roles, None] * random.normal(size=(60, 180))
        assert fit_roles(weights, np.ones((60, 1))).roles.tolist() == roles.tolist()
    assert [fit_roles(np.ones((n, 180)), np.ones((n, 7))).count for n in (1, 2, 9)] == [1] * 3


def test_what_never_changes_a_choice_makes_no_role():
    random = np.random.default_rng(0)
    idle = np.linalg.svd(BattleFeatures.effective(np.eye(180)))
    idle = idle.U[:, np.sum(idle.S > 1e-9) :].T
    weights = random.normal(size=(14, 180))
    shifted = weights + 20 * (np.arange(14) % 2)[:, None] * (random.normal(size=len(idle)) @ idle)
    env = battle_v0.vector_env(20, "generated")
    observation, _ = env.reset(seed=0)
    plain, other = (
        SoftmaxPolicy(each, BattleFeatures(env.metadata)) for each in (weights, shifted)
    )
    for _ in range(30):
        np.testing.assert_allclose(
            other.probabilities(observation), plain.probabilities(observation), atol=1e-9
        )
        observation = env.step(plain(observation))[0]
    assert fit_roles(shifted, np.ones((14, 1)), feature_set="targets").count == 1


def test_every_column_counts_unless_a_feature_set_is_named():
    weights, roles = np.random.default_rng(0).normal(size=(40, 180)), np.arange(40) % 2
    weights[:, 35:40] += 10 * roles[:, None]
    assert fit_roles(weights, np.ones((40, 1))).roles.tolist() == roles.tolist()
    for name, width in ("targets", 179), ("tragets", 180):
        with pytest.raises(ValueError, match=name):
            fit_roles(weights[:, :width], np.ones((40, 1)), feature_set=name)


@pytest.mark.parametrize(
    "weights", [np.ones(5), np.full((5, 3), np.nan), [["a"]] * 5, np.ones((4, 3))]
)
def test_bad_tables_are_refused(weights):
    with pytest.raises(ValueError, match="weights"):
        fit_roles(weights, np.ones((5, 2)))
