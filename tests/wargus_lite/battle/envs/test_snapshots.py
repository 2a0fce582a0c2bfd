"""Saving rows in mid-battle, and restoring them."""

import pickle

import numpy as np
import pytest

from agents.scripted import Script
from wargus_lite import InputError
from wargus_lite.battle_v0 import gym_env, vector_env


def played(env, observation, steps):
    """Each step's tables and rewards, through the ends of episodes."""
    policy, trace = Script("nearest", env.metadata), []
    for _ in range(steps):
        observation, rewards, *_ = env.step(policy(observation))
        trace.append(
            np.column_stack([observation["observation"].reshape(len(rewards), -1), rewards])
        )
    return observation, np.array(trace)


@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        ("transfer1", {"threads": 2}),
        ("convoy", {}),
        (["training", "generated", "siege"], {"reward": "shares", "record": True}),
    ],
)
def test_restored_rows_play_on_as_the_originals_did_also_in_later_episodes(scenario, options):
    first, second = (vector_env(rows, scenario, max_cycles=25, **options) for rows in (4, 3))
    observation, _ = played(first, first.reset(seed=0)[0], 35)
    saved = pickle.loads(pickle.dumps(first.save_state([3, 1])))
    _, truth = played(first, observation, 60)
    before, _ = played(second, second.reset(seed=9)[0], 5)
    restored, infos = second.restore_state(saved, [0, 2])
    assert np.array_equal(restored["observation"][[0, 2]], observation["observation"][[3, 1]])
    assert np.array_equal(restored["observation"][1], before["observation"][1])
    assert infos["_battle"].tolist() == [True, False, True]
    assert np.array_equal(played(second, restored, 60)[1][:, [0, 2]], truth[:, [3, 1]])


def test_one_state_fills_a_fresh_batch_and_a_seed_gives_each_row_its_own_dice():
    single, batch = gym_env("training", record=True), vector_env(3, "training", record=True)
    single.reset(seed=0)
    single.step(single.action_space.sample())
    saved = single.save_state()
    same, apart = (played(batch, batch.restore_state(saved, seed=s)[0], 30)[1] for s in (None, 1))
    assert np.array_equal(same[:, 0], same[:, 2])
    assert not np.array_equal(apart[:, 0], apart[:, 2])
    batch.restore_state(saved, 1)
    assert np.array_equal(batch.recording(1).events, single.recording().events)
    single.restore_state(batch.save_state()[2])
    assert np.array_equal(single.state(), batch.state()[2])


def test_what_does_not_fit_is_refused_and_changes_nothing():
    env = vector_env(3, "siege")
    env.reset(seed=0)
    saved, state = env.save_state(), env.state()
    for other in {"scenario": "siege:held-out"}, {"scenario": "siege", "difficulty": "hard"}:
        with pytest.raises(InputError, match="another battle"):
            vector_env(3, **other).restore_state(saved)
    for arguments in (saved, [0, 1]), (saved[:2], [1, 1]), (saved[0], 3), ([saved, 1],), ({},):
        with pytest.raises(InputError):
            env.restore_state(*arguments)
    assert np.array_equal(env.state(), state)
    with pytest.raises(InputError, match="opponent"):
        vector_env(1, "mirror", opponent=lambda _: 0).save_state()


def test_a_headless_batch_takes_a_list_of_a_recorded_games_states():
    game, planner = gym_env("training", record=True, max_cycles=1), vector_env(2, max_cycles=1)
    game.reset(seed=0)
    states = [game.save_state()]
    game.step(game.action_space.sample())
    planner.restore_state([*states, game.save_state()])
    assert planner.save_state().finished.tolist() == [False, True]
    with planner.paused(np.array([False, True])):
        planner.restore_state(states, 1)
    assert planner.step(planner.action_space.sample())[3].all()
    with pytest.raises(InputError, match="record=True"):
        game.restore_state(planner.save_state(0))
