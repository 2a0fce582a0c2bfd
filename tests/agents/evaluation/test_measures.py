"""Transfer measures and `evaluate`."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest

from agents.evaluation import curves
from agents.evaluation.battles import evaluate
from agents.evaluation.seeds import derive
from agents.loading import load_policy
from agents.olpomdp import BattleFeatures, learn
from agents.scripted import Script
from wargus_lite import battle_v0
from wargus_lite.battle.replay import record_battle

STORED = Path(__file__).parents[2] / "released" / "format-2"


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


@pytest.mark.parametrize("name", ["library", "scattered", STORED / "prior/prior.npz", "network"])
def test_evaluate_gives_the_same_episodes_with_any_number_of_rows(name):
    if name == "network":
        pytest.importorskip("torch")
        name = STORED / "network"
    policy, opponent = load_policy(name), load_policy("unfocused")
    first, *others = (
        evaluate(policy, battle_v0.vector_env(rows, "mirror", opponent=opponent, max_cycles=40), 5)
        for rows in (1, 3, 8)
    )
    assert len(set(first.returns)) > 1
    for other in others:
        np.testing.assert_equal(other[1:], first[1:])


def test_an_unbatched_random_policy_plays_the_same_with_any_number_of_rows():
    envs = [battle_v0.vector_env(rows, "mirror", max_cycles=30) for rows in (1, 4)]
    first, second = (evaluate(Script("scattered", e.metadata), e, 4, batched=False) for e in envs)
    np.testing.assert_equal(first[1:], second[1:])


@pytest.mark.parametrize("name", ["random", "library", STORED / "prior/prior.npz"])
def test_a_seeded_reset_seeds_the_opponent(name):
    env = battle_v0.gym_env("mirror", opponent=load_policy(name), max_cycles=25, record=True)
    first, other, again = (
        record_battle(env, load_policy("nearest"), seed).recording.events.tolist()
        for seed in (1, 2, 1)
    )
    assert first == again != other


def test_olpomdp_learns_the_same_in_every_autoreset_mode():
    native, *others = (
        learn(env, BattleFeatures(env.metadata), np.zeros((2, 8, 180)), 25, [3, 4])
        for env in vector_envs(2, scenario="mirror", defenders="rush")
    )
    assert native.weights.any()
    assert len(set(native.steps.ravel())) > 1
    for other in others:
        np.testing.assert_equal(other, native)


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
