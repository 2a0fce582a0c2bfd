"""Fog, two learning sides, generated battles, threads, the path cache and the limits."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from agents.scripted import Script
from tests.wargus_lite.battle.boards import Fight, board
from tests.wargus_lite.contract.support import assert_same, play_gym
from wargus_lite import battle_v0
from wargus_lite.battle.catalogue import load_scenario
from wargus_lite.battle.rules import paths
from wargus_lite.battle.scenarios.checks import on_open_ground, playable
from wargus_lite.battle.types import ENEMY, TEAM


def run(env, steps, **reset):
    return [env.reset(seed=0, **reset), *play_gym(env, steps, np.random.default_rng(0))]


def test_fog_hides_rows_and_masks_but_neither_buildings_nor_the_state():
    picture = "a....KK..W. ..........."
    foggy, clear = Fight(picture, fog=True), Fight(picture)
    seen = foggy.observations["archer_0"]
    assert seen["action_mask"].tolist() == seen["observation"].any(axis=1).tolist() == [1, 1, 0, 1]
    assert_same(foggy.env.state(), clear.env.state())
    foggy.play(archer_0="enemy_knight_1")
    assert foggy.infos["archer_0"]["masked_actions"] == 1
    assert not foggy.trail("archer_0")


def test_where_hidden_units_stand_and_aim_changes_nothing_that_is_seen():
    def view(picture, **orders):
        slow = "types.ranger.release_cycle = 60"
        return Fight(picture, slow, fog=True, control="both").play(**orders).observations

    busy = view("f...D.r.......K", ranger_0="enemy_dummy_0", enemy_knight_0="footman_0")
    quiet = view("f...D......r.K.")
    assert_same(busy["footman_0"], quiet["footman_0"])
    assert quiet["footman_0"]["observation"].any(axis=1).tolist() == [True, False, True, False]


def test_both_sides_see_the_mirror_map_alike():
    env = battle_v0.parallel_env("mirror", control="both", moves=True)
    observations, _ = env.reset(seed=0)
    team, swap = env.possible_agents[:8], np.roll(np.arange(16), 8)
    for heading in None, 18, 17, 20, 19:  # marching keeps the symmetry; dice would break it
        if heading:
            observations = env.step(dict.fromkeys(env.agents, heading))[0]
        for agent in team:
            ours, theirs = observations[agent], observations[f"enemy_{agent}"]
            assert_same(ours["observation"], theirs["observation"][swap])
            assert_same(ours["action_mask"], theirs["action_mask"][[*swap, *range(16, 24)]])


@pytest.mark.parametrize("script", ["roles", "nearest", "random"])
def test_equal_policies_win_equally_often_on_the_mirror_map(script):
    metadata = battle_v0.gym_env("mirror").metadata
    env = battle_v0.vector_env(600, "mirror", opponent=Script(script, metadata, 1))
    policy, (observation, _) = Script(script, metadata, 2), env.reset(seed=0)
    running, won, decided = np.ones(600, bool), 0, 0
    while running.any():
        observation, _, terminated, truncated, infos = env.step(policy(observation))
        won += (running & infos["won"]).sum()
        decided += (running & terminated).sum()
        running &= ~(terminated | truncated)
    assert decided > 400
    assert binomtest(won, decided).pvalue > 0.01


def test_an_opponent_plays_the_same_game_as_agents_do():
    parallel = battle_v0.parallel_env("mirror", control="both")
    policy = Script("nearest", parallel.metadata)
    single = battle_v0.gym_env("mirror", opponent=policy)
    observations, stacked = parallel.reset(seed=4)[0], single.reset(seed=4)[0]
    while parallel.agents:
        observations = parallel.step({a: policy(observations[a]) for a in parallel.agents})[0]
        stacked, _, terminated, *_ = single.step(policy(stacked))
        assert_same(single.state(), parallel.state())
    assert terminated


@pytest.mark.parametrize("scenario", ["transfer2", "generated"])
def test_neither_threads_nor_the_path_cache_change_a_result(scenario, monkeypatch):
    expected = run(battle_v0.vector_env(7, scenario), 120)
    for threads in 2, 16:
        env = battle_v0.vector_env(7, scenario, threads=threads)
        assert_same(run(env, 120), expected)
        assert_same(run(copy.deepcopy(env), 20), run(env, 20))  # one cache is cold, and one warm
        env.close()
    monkeypatch.setattr(paths, "_CACHE_BYTES", 4096)  # room for one field
    assert_same(run(battle_v0.vector_env(7, scenario), 120), expected)


def battles_played(env, **options):
    numbers = [env.reset(seed=0, options=options)[1]["battle"]]
    for _ in range(3):  # with max_cycles=1, a step and then a reset
        play_gym(env, 1, np.random.default_rng(0))
        numbers.append(play_gym(env, 1, np.random.default_rng(0))[0][-1]["battle"])
    return np.transpose(numbers).tolist()


def test_a_picked_battle_lasts_one_episode_unless_repeated():
    env, held_out = battle_v0.vector_env(2, "generated", max_cycles=1), [1_000_003, 1_000_004]
    for number, (first, *rest) in zip(held_out, battles_played(env, battle=held_out), strict=True):
        assert first == number
        assert len(set(rest)) == 3
        assert all(later in battle_v0.TRAINING_BATTLES for later in rest)
    assert battles_played(env, battle=held_out, repeat=True) == [[n] * 4 for n in held_out]
    assert battles_played(env, battle=7, repeat=True) == [[7] * 4] * 2
    assert len(set(battles_played(env)[0])) == 4  # a seeded reset forgets the repeat


def test_a_battle_is_the_same_by_name_by_option_and_as_a_scenario():
    def first_episode(source, **reset):
        env = battle_v0.gym_env(source)
        return [result[:-1] for result in run(env, 10, **reset)]

    expected = first_episode("generated:12")
    assert_same(first_episode("generated", options={"battle": 12}), expected)
    assert_same(first_episode(load_scenario("generated:12")), expected)


def test_generated_battles_differ_and_pass_the_checks_on_users_files():
    grounds = set()
    for number in battle_v0.HELD_OUT_BATTLES:
        scenario = load_scenario(f"generated:{number}")
        assert number not in battle_v0.TRAINING_BATTLES
        present = scenario.units[scenario.units["present"] == 1]
        for x, y, size in present[["post_x", "post_y", "size"]].tolist():
            on_open_ground(scenario.ground, x, y, size, "a unit")
        playable(replace(scenario, units=present), ["a unit"] * len(present))
        grounds.add(scenario.ground.tobytes())
    assert len(grounds) == 100


def test_the_largest_battle_plays():
    rows = ["." * 256] * 254
    scenario = board(" ".join([*rows[:120], "a" * 256, *rows[:8], "K" * 256, *rows[:126]]))
    assert scenario.ground.shape == (256, 256)
    assert len(scenario.agents(TEAM)) == len(scenario.agents(ENEMY)) == 256
    env = battle_v0.gym_env(scenario, defenders="rush")
    policy, (observation, _) = Script("nearest", env.metadata), env.reset(seed=0)
    for _ in range(8):
        observation, *_ = env.step(policy(observation))
    assert env.state()[:256, 0].sum() < 64  # archers are no match for knights


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fgo": True}, "unexpected keyword argument 'fgo'; did you mean 'fog'"),
        ({"max_steps": 5}, "did you mean 'max_cycles'"),
        ({"scenario": "transfer-2"}, "did you mean 'transfer2'"),
        ({"scenario": "absent.toml"}, "no scenario file absent.toml"),
        ({"scenario": "generated:x"}, "seed must be a whole number"),
        ({"scenario": 3}, "a name or a path"),
        ({"reward": "dense"}, "reward must be one of"),
        ({"defenders": "brave"}, "defenders must be one of"),
        ({"fog": "no"}, "fog must be True or False"),
        ({"max_cycles": 0}, "max_cycles must lie between"),
        ({"threads": 0}, "threads must lie between"),
        ({"render_mode": "ansi"}, "render_mode must be one of"),
        ({"control": "enemy"}, "control"),
        ({"opponent": "rush"}, "opponent"),
    ],
)
def test_a_bad_argument_is_named(options, message):
    for make in battle_v0.parallel_env, battle_v0.env, battle_v0.gym_env, battle_v0.vector_env:
        with pytest.raises(ValueError, match=message):
            make(**options)


@pytest.mark.parametrize("battle", [-1, 2**31, 1.5, "3", [1, 2, 3], True])
def test_a_bad_battle_number_changes_nothing(battle):
    env = battle_v0.vector_env(2, "generated")
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match="battle"):
        env.reset(seed=1, options={"battle": battle})
    assert_same(env.reset(), twin.reset())


def test_other_misuses_are_refused():
    with pytest.raises(ValueError, match=r"use at most [\d,]+ environments"):
        battle_v0.vector_env(1_000_000, "transfer2")
    with pytest.raises(ValueError, match="generated"):
        battle_v0.gym_env().reset(options={"battle": 1})
    with pytest.raises(RuntimeError, match="reset"):
        battle_v0.gym_env().state()
    with pytest.raises(ValueError, match="has no knight"):
        load_scenario("training").without("knight")
    with pytest.raises(ValueError, match="no unit that can attack"):
        load_scenario("training").without("archer", "ballista")
