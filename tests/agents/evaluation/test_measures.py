"""Intervals, transfer measures and `evaluate`."""

import gymnasium
import numpy as np
import pytest
from scipy import stats

import wargus_lite  # noqa: F401
from agents.evaluation import curves
from agents.evaluation.battles import evaluate
from agents.evaluation.intervals import (
    bootstrap,
    bootstrap_band,
    clustered,
    interquartile_mean,
    wilson,
)
from agents.evaluation.seeds import derive
from agents.scripted import Script


@pytest.mark.parametrize(("wins", "trials"), [(0, 10), (7, 20), (200, 200)])
def test_wilsons_interval_is_scipys(wins, trials):
    expected = stats.binomtest(wins, trials).proportion_ci(method="wilson")
    assert wilson(wins, trials) == pytest.approx((wins / trials, *expected))


def test_repeating_the_same_battles_does_not_narrow_the_interval():
    won = np.arange(100) < 70
    assert clustered(np.tile(won, 10), 100) == pytest.approx(wilson(70, 100))
    independent = np.random.default_rng(0).random(1000) < 0.7
    found = clustered(independent, 100)
    assert found == pytest.approx(wilson(independent.sum(), 1000), abs=0.006)


def test_the_bootstrap_agrees_with_the_normal_interval_on_many_seeds():
    values = np.random.default_rng(0).normal(size=400)
    expected = stats.norm.interval(0.95, values.mean(), stats.sem(values))
    assert bootstrap(values)[1:] == pytest.approx(expected, abs=0.01)
    assert interquartile_mean([0, 1, 2, 100]) == 1.5


def test_transfer_measures_by_hand():
    late, never = np.arange(200) >= 50, np.zeros(200, bool)
    found = curves.transfer_measures(np.array([np.ones(200, bool), late, never]))
    assert found["jumpstart"]["mean"] == pytest.approx(1 / 3)
    assert found["final"]["mean"] == pytest.approx(2 / 3)
    assert found["area"]["mean"] == pytest.approx(1.75 / 3)
    assert (found["median_episodes_to_threshold"], found["never_reached"]) == (66, 1)


def test_block_means_cover_every_episode_once():
    ends, means = curves.block_means(np.arange(7)[None], blocks=3)
    assert (ends.tolist(), means.tolist()) == ([2, 4, 7], [[0.5, 2.5, 5.0]])


def test_derived_seeds_do_not_overlap_between_neighbouring_seeds():
    assert len({derive(seed, "row", row) for seed in range(30) for row in range(30)}) == 900


def test_evaluate_equals_playing_the_episodes_one_by_one():
    single = gymnasium.make("wargus_lite/Battle-v0", scenario="generated")
    script, expected = Script("nearest", single.metadata), []
    for episode in range(7):
        options = {"battle": [4, 9, 2][episode % 3]}
        observation, _ = single.reset(seed=derive(1, "episode", episode), options=options)
        rewards, over = [], False
        while not over:
            observation, reward, terminated, truncated, info = single.step(script(observation))
            rewards.append(reward)
            over = terminated or truncated
        expected.append((info["won"], sum(rewards), len(rewards)))
    for rows, batched in (3, True), (5, False):
        env = gymnasium.make_vec("wargus_lite/Battle-v0", rows, scenario="generated")
        outcomes = evaluate(script, env, 7, seed=1, battles=[4, 9, 2], batched=batched)
        assert list(zip(*outcomes[1:], strict=True)) == expected


def test_the_interval_keeps_its_coverage_with_five_seeds_and_one_seed_has_none():
    _, low, high = bootstrap_band(np.random.default_rng(0).normal(size=(5, 2000)))
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(0.95, abs=0.02)
    assert np.isnan(bootstrap([0.4])[1:]).all()


def test_an_unbatched_policy_with_memory_is_copied_for_each_row():
    class Patient:
        """Holds for five steps, then goes for the mill."""

        def reset(self):
            self.steps = 0

        def __call__(self, observation):
            self.steps += 1
            actions = np.arange(6) if self.steps <= 5 else np.full(6, 9)
            return np.broadcast_to(actions, observation["action_mask"].shape[:-1])

    env = gymnasium.make_vec("wargus_lite/Battle-v0", 4)
    together, apart = (evaluate(Patient(), env, 8, batched=batched) for batched in (True, False))
    assert together.steps.tolist() == apart.steps.tolist()
