"""The policy and its gradient, against plain NumPy and finite differences."""

import gymnasium
import numpy as np
import pytest
from scipy import special, stats

import wargus_lite  # noqa: F401
from agents.features.targets import BINS, QUANTITIES
from agents.olpomdp import BattleFeatures, LinearFeatures, SoftmaxPolicy, gradient
from agents.olpomdp.policy import action_probabilities
from agents.scripted import Script


def mid_battle(scenario="transfer2", steps=8, **options):
    env = gymnasium.make("wargus_lite/Battle-v0", scenario=scenario, **options)
    observation, _ = env.reset(seed=0)
    for _ in range(steps):
        observation, *_ = env.step(Script("roles", env.metadata)(observation))
    return env.metadata, observation


def battle_case():
    metadata, observation = mid_battle()
    features = BattleFeatures(metadata)
    return features.size, features(observation)


def linear_case():
    random = np.random.default_rng(0)
    features = LinearFeatures(inputs=3, actions=4)
    seen = {"observation": random.normal(size=(2, 3)), "action_mask": [[1, 0, 1, 1], [1, 1, 1, 1]]}
    return features.size, features(seen)


def log_chances(weights, active):
    values = 1.0 if active.values is None else active.values
    legal = active.legal > 0
    indices = np.where(legal[..., None], active.indices, 0)
    scores = (weights[np.arange(len(weights))[:, None, None], indices] * values).sum(axis=-1)
    return special.log_softmax(np.where(legal, scores, -np.inf), axis=1)


@pytest.mark.parametrize("case", [battle_case, linear_case])
def test_the_trace_gains_the_finite_difference_gradient(case):
    size, active = case()
    random, observers = np.random.default_rng(1), np.arange(len(active.legal))
    weights, before = random.normal(0, 0.4, (2, len(observers), size))
    chances = action_probabilities(weights, active)
    np.testing.assert_allclose(chances, np.exp(log_chances(weights, active)), atol=1e-8)
    actions = np.array([random.choice(np.flatnonzero(legal)) for legal in active.legal])
    traces = before.copy()
    gradient.extend_traces(traces, 0.6, active.indices, active.values, chances, actions)
    for feature, nudge in enumerate(1e-5 * np.eye(size)):
        up, down = (log_chances(weights + n, active)[observers, actions] for n in (nudge, -nudge))
        expected = 0.6 * before[:, feature] + (up - down) / 2e-5
        np.testing.assert_allclose(traces[:, feature], expected, atol=1e-6)


def test_the_update_is_step_times_clipped_reward_times_trace():
    weights, traces = np.ones((3, 2)), np.array([[1.0, -2.0]] * 3)
    gradient.reinforce(weights, traces, np.array([-1.0, 20.0, 0.0]), 0.1, 2.5)
    np.testing.assert_allclose(weights, [[0.9, 1.2], [1.25, 0.5], [1, 1]])


def test_samples_follow_the_chances_and_never_take_an_impossible_action():
    chances = np.tile([0.0, 0.2, 0.0, 0.5, 0.3, 0.0], (20_000, 1))
    draws, actions = np.random.default_rng(0).random(20_000), np.empty(20_000, np.int64)
    draws[:2] = 0.0, 1.0
    gradient.sample(chances, draws, actions)
    counts = np.bincount(actions, minlength=6)
    assert counts[[0, 2, 5]].sum() == 0
    assert stats.chisquare(counts[[1, 3, 4]], [4000, 10_000, 6000]).pvalue > 0.001


def test_huge_weights_still_give_probabilities():
    size, active = battle_case()
    weights = np.random.default_rng(0).normal(0, 1e4, (len(active.legal), size))
    np.testing.assert_allclose(action_probabilities(weights, active).sum(axis=1), 1)


def test_features_mean_the_same_on_every_map():
    def bins(scenario, name):
        metadata, observation = mid_battle(scenario, steps=0)
        row = metadata["unit_names"].index(name)
        indices = BattleFeatures(metadata)(observation).indices[0, row]
        return dict(zip(QUANTITIES, indices.tolist(), strict=True))

    assert BattleFeatures.size == 180
    for scenario in "training", "transfer2":
        knight, friend = bins(scenario, "enemy_knight_0"), bins(scenario, "ballista_0")
        # An enemy at 2.5 tiles a second with a range of 1; a friend at 0.94 with a range of 8.
        assert (knight["speed"], knight["range"]) == (90 + 5, 90 + BINS + 1)
        assert (friend["speed"], friend["range"]) == (2, BINS + 6)
        assert knight["hit_points"] == 90 + 2 * BINS + 9


def test_a_policy_keeps_to_the_mask_under_fog_and_offers_no_moves():
    metadata, observation = mid_battle(fog=True, moves=True)
    policy = SoftmaxPolicy(np.zeros((15, 180)), BattleFeatures(metadata))
    targets = observation["action_mask"] * (np.arange(32) < 24)
    expected = targets / targets.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(policy.probabilities(observation), expected)


def test_a_policy_for_another_team_is_refused():
    metadata, observation = mid_battle()
    with pytest.raises(ValueError, match="units"):
        SoftmaxPolicy(np.zeros((6, 180)), BattleFeatures(metadata))(observation)
