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
    paired_difference,
    wilson,
)
from agents.evaluation.seeds import derive
from agents.loading import load_policy
from agents.olpomdp import BattleFeatures, learn
from agents.scripted import Script


@pytest.mark.parametrize(("wins", "trials"), [(0, 10), (7, 20), (200, 200)])
def test_wilsons_interval_is_scipys(wins, trials):
    expected = stats.binomtest(wins, trials).proportion_ci(method="wilson")
    assert wilson(wins, trials) == pytest.approx((wins / trials, *expected))


def test_repeating_the_same_battles_does_not_narrow_the_interval():
    won = np.arange(100) < 70
    assert clustered(np.tile(won, 10), 100) == pytest.approx(tuple(clustered(won, 100)))
    assert tuple(clustered(won, 100)) == pytest.approx(tuple(wilson(70, 100)), abs=0.01)


def test_one_battle_has_its_own_rates_interval_however_it_is_named():
    for wins in 100, 101:
        won = np.arange(200) < wins
        assert clustered(won, 1) == clustered(won, np.array([7, 7])) == wilson(wins, 200)


@pytest.mark.parametrize("battles", [2, 5, 10, 100])
@pytest.mark.parametrize("shape", [(0.3, 0.1), (0.9, 0.1), (2, 2)])
def test_the_interval_over_battles_covers_their_mean_rate(battles, shape):
    random, truth = np.random.default_rng(0), shape[0] / sum(shape)
    draws = (random.random((20, battles)) < random.beta(*shape, battles) for _ in range(400))
    found = np.array([clustered(won.ravel(), battles) for won in draws])
    assert np.mean((found[:, 1] <= truth) & (truth <= found[:, 2])) >= 0.92


@pytest.mark.parametrize("seeds", [2, 3, 5, 10, 30])
@pytest.mark.parametrize("never_learn", [0.02, 0.1, 0.2, 0.3, 0.5, 0.9])
@pytest.mark.parametrize("rate", [0.9, 1])
def test_the_interval_over_seeds_allows_for_seeds_that_never_learn(seeds, never_learn, rate):
    random, shape = np.random.default_rng(0), (seeds, 4000)
    rates = (random.random(shape) > never_learn) * random.binomial(100, rate, shape) / 100
    _, low, high = bootstrap_band(rates)
    truth = rate * (1 - never_learn)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92


@pytest.mark.parametrize("seeds", [3, 5, 10])
@pytest.mark.parametrize("failing", [(0.1, 0), (0, 0.1), (0.3, 0), (0.3, 0.3)])
def test_a_paired_difference_allows_for_a_failure_of_either_method(seeds, failing):
    random, rates = np.random.default_rng(0), np.array([0.9, 0.8])
    truth = np.subtract(*(rates * (1 - np.array(failing))))
    draws = (random.random((400, seeds, 2)) > failing) * random.binomial(
        100, rates, (400, seeds, 2)
    )
    found = np.array([paired_difference(*pair.T / 100) for pair in draws])
    assert np.mean((found[:, 1] <= truth) & (truth <= found[:, 2])) >= 0.92


def test_all_or_nothing_seeds_get_the_beta_interval():
    expected = 0.7, stats.beta.ppf(0.025, 7, 3.75), stats.beta.ppf(0.975, 7.75, 3)
    assert tuple(bootstrap(np.arange(10) < 7)) == pytest.approx(expected)


def vector_envs(rows, **options):
    yield gymnasium.make_vec("wargus_lite/Battle-v0", rows, **options)
    for mode in gymnasium.vector.AutoresetMode:
        yield gymnasium.make_vec(
            "wargus_lite/Battle-v0", rows, "sync", {"autoreset_mode": mode}, **options
        )


@pytest.mark.parametrize("battles", [None, [4, 9]])
def test_evaluate_gives_the_same_episodes_in_every_autoreset_mode(battles):
    envs = vector_envs(3, scenario="generated")
    native, *others = (evaluate(load_policy("library"), env, 6, battles=battles) for env in envs)
    assert native.won.any()
    for other in others:
        np.testing.assert_equal(other[1:], native[1:])


def test_olpomdp_learns_the_same_in_every_autoreset_mode():
    native, *others = (
        learn(env, BattleFeatures(env.metadata), np.zeros((2, 8, 180)), 25, [3, 4])
        for env in vector_envs(2, scenario="mirror", defenders="rush")
    )
    assert native.weights.any()
    assert len(set(native.steps.ravel())) > 1
    for other in others:
        np.testing.assert_equal(other, native)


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
        lost = info["unit_present"].sum() - info["unit_alive"].sum()
        expected.append((info["won"], sum(rewards), len(rewards), lost))
    for rows, batched in (3, True), (5, False):
        env = gymnasium.make_vec("wargus_lite/Battle-v0", rows, scenario="generated")
        outcomes = evaluate(script, env, 7, seed=1, battles=[4, 9, 2], batched=batched)
        assert list(zip(*outcomes[1:5], strict=True)) == expected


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


def test_numpy_integers_count_battles_as_pythons_do():
    won = np.arange(200) % 10 < 5
    assert clustered(won, np.int64(10)) == clustered(won, 10)


def test_a_paired_difference_allows_for_a_seed_on_which_the_lead_is_reversed():
    first = np.random.default_rng(0).random((400, 10)) > 0.2
    found = np.array([paired_difference(1.0 * won, 1.0 * ~won) for won in first])
    assert np.mean((found[:, 1] <= 0.6) & (found[:, 2] >= 0.6)) >= 0.92
