"""Learning a teacher's roles, and the features that let them move and heal."""

import zlib
from functools import partial

import numpy as np
import pytest

from agents.features import tactical as layout
from agents.features.tactical import TacticalFeatures
from agents.loading import load_policy
from agents.olpomdp import BattleFeatures, SoftmaxPolicy
from agents.roles.imitation.choices import Choices, fit_softmax
from agents.roles.imitation.student import Student
from agents.roles.library.battle_set import BattleSet
from agents.scripted import Expert
from tests.agents.roles.planted import make_env


def test_a_fit_recovers_the_probabilities_that_made_its_choices():
    random = np.random.default_rng(0)
    truth = random.normal(size=12)
    options = random.integers(12, size=(4000, 4, 3)).astype(np.uint16)
    chosen = (truth[options].sum(axis=-1) + random.gumbel(size=(4000, 4))).argmax(axis=1)
    choices = Choices(options.reshape(-1, 3), np.full(4000, 4), chosen, np.zeros(4000, bool))
    found = fit_softmax(choices, np.zeros(12))
    np.testing.assert_allclose(found - found.mean(), truth - truth.mean(), atol=0.12)


@pytest.mark.parametrize("family", ["siege", "skirmish:new-ground", "two-fronts:new-units"])
def test_each_slot_stays_in_one_table_and_both_forms_agree(family):
    full, shared = (
        make_env(num_envs=8, scenario=family, observation=form) for form in ("full", "shared")
    )
    features, expert = TacticalFeatures(full.metadata), Expert(full.metadata)
    (one, _), (other, _) = full.reset(seed=0), shared.reset(seed=0)
    rows = len(full.metadata["unit_names"])
    for _ in range(70):
        legal, indices, _ = features(one)
        np.testing.assert_array_equal(indices[legal > 0], features(other).indices[legal > 0])
        tables = np.searchsorted(layout._STARTS, indices, side="right")
        living = legal.sum(axis=1) > 1
        assert (tables[living][legal[living] > 0][:, -8:] == np.arange(1, 9)).all()
        assert (tables[living, rows:, :11] == [21, 22, *range(15, 21), 23, 24, 25]).all()
        actions = expert(one)
        one, other = full.step(actions)[0], shared.step(actions)[0]


def test_the_indicators_keep_the_meaning_that_stored_weights_rely_on():
    """If this fails on purpose, raise the number in `TacticalFeatures.definition`."""
    seen = np.zeros(TacticalFeatures.size, np.int64)
    for family in "skirmish", "two-fronts":
        env = make_env(num_envs=8, scenario=family)
        features, expert = TacticalFeatures(env.metadata), Expert(env.metadata)
        observation, _ = env.reset(seed=0)
        for _ in range(60):
            legal, indices, _ = features(observation)
            seen += np.bincount(indices[legal > 0].ravel(), minlength=len(seen))
            observation = env.step(expert(observation))[0]
    by_ford = seen[layout._BY_FORD : layout._ON_THE_WAY].reshape(-1, 16, 2).sum(axis=(0, 2))
    assert by_ford[1:].reshape(3, 5).any(axis=1).all()  # beside its mouth, before it and behind
    assert (TacticalFeatures.definition[-2], zlib.crc32(seen.tobytes())) == ("1", 2875935635)


def test_with_zeros_for_the_rest_a_policy_aims_as_the_papers_does():
    env = make_env(num_envs=4)
    weights = np.random.default_rng(0).normal(size=(len(env.metadata["agent_names"]), 180))
    plain = SoftmaxPolicy(weights, BattleFeatures(env.metadata))
    wider = np.pad(weights, ((0, 0), (0, TacticalFeatures.size - 180)))
    wide = SoftmaxPolicy(wider, TacticalFeatures(env.metadata))
    observation, _ = env.reset(seed=0)
    for _ in range(40):
        np.testing.assert_allclose(
            wide.probabilities(observation), plain.probabilities(observation)
        )
        observation = env.step(plain(observation))[0]


def test_a_student_learns_the_experts_roles_and_gives_them_out_in_new_battles():
    fronts = partial(make_env, scenario="two-fronts")
    student = Student(load_policy("expert"), seed=0)
    student.meet(BattleSet(fronts, range(20)), episodes=3, seed=0)
    role_set = student.role_set()
    assert role_set.prior.count == 3
    battles = BattleSet(fronts, range(100, 140))
    expert = Expert(battles.env.metadata)
    observation, _ = battles.env.reset(seed=0, options=battles.options)
    expert(observation)
    pairs = [
        pair
        for (units, places), theirs in zip(
            battles.new_units, expert.roles(observation), strict=True
        )
        for pair in zip(role_set.assign(units), theirs[places], strict=True)
    ]
    assert np.sort(np.unique(pairs, axis=0, return_counts=True)[1])[-3:].sum() > 0.85 * len(pairs)
    assert (
        battles.play(
            battles.first_weights(role_set.initialize, 0), 0, role_set.own_layout
        ).won.mean()
        > 0.5
    )
