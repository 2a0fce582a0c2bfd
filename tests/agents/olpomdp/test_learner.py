"""The learner: its books, its independence of the batch, and that it learns."""

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces
from pettingzoo import ParallelEnv

import wargus_lite  # noqa: F401
from agents.olpomdp import BattleFeatures, ParallelBatch, Settings, SoftmaxPolicy, learn


def run(seeds, episodes=6, env=None):
    env = env or gymnasium.make_vec("wargus_lite/Battle-v0", len(seeds))
    weights = np.zeros((len(seeds), 6, 180))
    return learn(env, BattleFeatures(env.metadata), weights, episodes, seeds)


def test_a_run_does_not_depend_on_its_batch():
    together, alone = run([3, 4, 5]), run([4])
    for ours, theirs in zip(together, alone, strict=True):
        np.testing.assert_array_equal(ours[1], theirs[0])
    assert not np.array_equal(together.weights[0], together.weights[1])


def test_the_adapter_gives_the_native_result():
    batch = ParallelBatch([pettingzoo.make("parallel", "wargus_lite/Battle-v0")])
    for adapted, native in zip(run([1], 3, batch), run([1], 3), strict=True):
        np.testing.assert_allclose(adapted, native, atol=1e-12)


class TwoSteps(ParallelEnv):
    """Pays 1 after the second step, whatever is done. It notes the actions."""

    metadata, possible_agents = {}, ["a"]

    def __init__(self):
        self.actions = []

    def observation_space(self, agent):
        return spaces.Box(0, 1, (1,))

    def action_space(self, agent):
        return spaces.Discrete(2, start=5)

    def reset(self, seed=None, options=None):
        self.agents = ["a"]
        return {"a": np.zeros(1, np.float32)}, {"a": {}}

    def step(self, actions):
        self.actions.append(actions["a"] - 5)
        over = len(self.actions) % 2 == 0
        self.agents = [] if over else ["a"]
        return {"a": np.zeros(1, np.float32)}, {"a": float(over)}, {"a": over}, {"a": False}, {}


def test_the_weights_follow_olpomdp_by_hand_and_a_reset_teaches_nothing():
    env = TwoSteps()
    batch = ParallelBatch([env])
    history = learn(batch, batch.linear_features(), np.zeros((1, 1, 4)), 3, [0], Settings(0.5, 0.8))
    biases = np.zeros(2)
    for first, second in np.reshape(env.actions, (3, 2)):
        chances = np.exp(biases) / np.exp(biases).sum()
        biases += 0.5 * (0.8 * (np.eye(2)[first] - chances) + np.eye(2)[second] - chances)
    np.testing.assert_allclose(history.weights[0, 0, ::2], biases)
    assert history.steps.tolist() == [[2, 2, 2]]
    assert history.returns.tolist() == [[1, 1, 1]]


def test_it_learns_the_training_map():
    won = run(range(4), episodes=700).won
    assert won[:, :50].mean() < 0.2
    assert won[:, -100:].mean() > 0.75


def test_it_learns_to_beat_rock_in_pettingzoos_own_rock_paper_scissors():
    batch = ParallelBatch([pettingzoo.make("parallel", "classic/rps-v2", max_cycles=10)])
    features = batch.linear_features()
    weights = np.zeros((1, 2, features.size))
    weights[0, 1, 0] = 50  # the second player's bias for rock, too firm to be unlearned
    learned = learn(batch, features, weights, 30, [0], Settings(0.1, 0)).weights
    observation, _ = batch.reset(seed=0)
    before, after = (
        SoftmaxPolicy(each, features).probabilities(observation)[0, 0]
        for each in (weights, learned)
    )
    assert before[1] == pytest.approx(1 / 3)
    assert after[1] > 0.9


@pytest.mark.parametrize("bad", [(-1,), (float("nan"),), (0.1, 1.5), (0.1, 0.5, 0)])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(ValueError, match="must lie"):
        Settings(*bad)
