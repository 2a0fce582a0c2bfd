"""The gate, its search and its audit, on made-up traits and returns."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from agents.features.duties import FREE, GOAL, HOME, NEAREST
from agents.roles.learned.audit import pruned
from agents.roles.learned.gate import Noise, RoleGate
from agents.roles.learned.search import Trials, improved
from agents.roles.learned.starts import carried
from agents.roles.learned.traits import TRAITS, Survey

X, THREAT = TRAITS.index("x"), TRAITS.index("damage of enemy troops")
THREE = (FREE, NEAREST), (GOAL, NEAREST), (HOME, NEAREST)


def gate_of(shares, roles=THREE):
    table = np.zeros((1, len(TRAITS)))
    slopes, kept = np.zeros((1, len(roles), len(TRAITS))), np.ones((1, len(roles)), bool)
    return RoleGate(np.array(roles), table, table + 1, slopes, np.log([shares]), kept, True, 32)


def teams(random, count, size=10):
    traits = np.zeros((count, size, len(TRAITS)))
    traits[..., 5:17] = random.normal(size=(count, size, 12)).clip(-3, 3)
    traits[..., 17:] = random.normal(size=(count, 1, len(TRAITS) - 17)).clip(-3, 3)
    return Survey(traits, np.ones((count, size), bool), *np.divmod(np.arange(count * size), size))


def test_a_team_divides_as_the_sums_of_a_linear_softmax():
    random = np.random.default_rng(0)
    gate, survey = gate_of([0.2, 0.3, 0.5]), teams(random, 50)
    gate.slopes[:] = random.normal(0, 0.4, gate.slopes.shape)
    expected = softmax(survey.traits @ gate.slopes[0].T + gate.biases[0], axis=-1).sum(axis=1)
    counts = np.eye(3)[gate.divide(survey).role].reshape(50, 10, 3).sum(axis=1)
    assert np.abs(counts - expected).max() < 2 / 3 + 1e-9  # the most that such rounding can do


def test_the_fittest_fill_a_role_and_a_dropped_one_stays_empty():
    gate, survey = gate_of([0.9, 0.07, 0.03]), teams(np.random.default_rng(0), 1)
    gate.slopes[0, 2, X], gate.kept[0, 0] = 0.01, False
    roles = gate.divide(survey).role
    assert roles[survey.traits[0, :, X].argsort()].tolist() == [1] * 7 + [2] * 3


def searched(score):
    random, gate = np.random.default_rng(0), gate_of([1 / 3] * 3)
    for noise in np.geomspace(1.0, 0.2, 25):
        survey = teams(random, 500)
        tried = Noise(*(random.normal(0, noise, (500, count, 3)) for count in (1, 10)))
        kinds, roles, scaled = (
            a.reshape(500, 10, *a.shape[1:]) for a in gate.divide(survey, tried)
        )
        returns = score(roles, survey.traits) + random.normal(size=500)
        trials = Trials(kinds, scaled, tried.units, tried.shares, returns, np.zeros(500))
        gate = improved(gate, trials, noise, 1, 4)
    return gate


def test_the_search_finds_who_and_how_many():
    def score(roles, traits):
        wanted, guards = 4 + 1.5 * traits[:, 0, THREAT], roles == 2
        placed = (guards * (traits[..., X] - traits[..., X].mean(axis=1)[:, None])).sum(axis=1)
        return (roles == 1).sum(axis=1) / 2 - 1.5 * abs(guards.sum(axis=1) - wanted) - placed / 2

    gate = searched(score)
    leads = gate.slopes[0, 2] - gate.slopes[0, 1]
    assert set(np.argsort(-abs(leads))[:2]) == {X, THREAT}
    assert leads[X] < -0.2 < 0.2 < leads[THREAT]  # from which the report names a trait
    assert softmax(gate.biases[0]) == pytest.approx([0, 0.62, 0.38], abs=0.1)


def test_the_search_finds_no_clear_trait_in_noise():
    assert abs(searched(lambda roles, traits: traits[:, 0, THREAT]).slopes).max() < 0.15


@pytest.mark.parametrize(("worth", "left"), [(0.0, 1), (0.05, 1), (0.3, 2)])
def test_a_role_stays_only_if_it_adds_its_cost(worth, left):
    def shares(gate):
        return softmax(np.where(gate.kept, gate.biases, -np.inf), axis=1)

    def returns(gate):
        return worth * gate.kept[0, 2] + gate.kept[0, 1]

    gate = pruned(gate_of([0.3, 0.5, 0.2]), shares, returns, 0.1)
    assert gate.kept.sum() == left and gate.kept[0, 1]


@pytest.mark.parametrize(
    ("numbers", "shares"), [([0, 1], [0.1, 0.705, 0.195]), ([NEAREST], [0.1, 0.9])]
)
def test_a_gate_carried_to_fewer_objectives_keeps_its_shares(numbers, shares):
    known = gate_of([0.1, 0.7, 0.19, 0.01], [THREE[0], *((GOAL, n) for n in range(3))])
    blank = gate_of([1] * len(shares), [THREE[0], *((GOAL, n) for n in numbers)])
    assert softmax(carried(known, blank).biases[0]) == pytest.approx(shares)


def test_a_carried_gate_divides_the_same_units_alike():
    random = np.random.default_rng(0)
    known, survey = gate_of([0.2, 0.3, 0.5]), teams(random, 20)
    known.slopes[:] = random.normal(0, 0.3, known.slopes.shape)
    blank = replace(gate_of([1] * 3), means=known.means + 0.3, spreads=known.spreads * 2)
    assert np.array_equal(carried(known, blank).divide(survey).role, known.divide(survey).role)
