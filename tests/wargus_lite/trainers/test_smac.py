"""SMAC's interface, as PyMARL, EPyMARL and HARL use it, against the PettingZoo view."""

import multiprocessing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from wargus_lite.battle.catalogue import load_scenario
from wargus_lite.battle.replay import load_replay
from wargus_lite.battle_v0 import parallel_env
from wargus_lite.smac import EpymarlBattle, HarlBattle, SmacBattle


def legal(env, random):
    return np.array([[random.choice(np.flatnonzero(mask))] for mask in env.get_avail_actions()])


def play(env, choose):
    """Each step's reward and info, for a new episode."""
    env.reset()
    steps, over = [], False
    while not over:
        reward, over, info = SmacBattle.step(env, choose(env))
        steps.append((reward, info))
    return steps


def hold(env):
    return env.metadata["agent_rows"]


@pytest.mark.parametrize("options", [{}, {"scenario": "generated", "fog": True, "max_cycles": 30}])
def test_it_plays_the_parallel_views_episodes(options):
    options = options | {"reward": "attackers"}
    env, zoo = SmacBattle(seed=3, **options), parallel_env(keep_dead=True, **options)
    sizes, agents, random = env.get_env_info(), zoo.possible_agents, np.random.default_rng(0)
    assert (sizes["n_agents"], sizes["episode_limit"]) == (
        len(agents),
        options.get("max_cycles", 200),
    )
    for seed in 3, None:
        env.reset()
        seen, over = zoo.reset(seed=seed)[0], False
        while not over:
            assert np.shape(env.get_obs()) == (len(agents), sizes["obs_shape"])
            assert np.array_equal(env.get_obs(), [seen[a]["observation"].ravel() for a in agents])
            assert np.array_equal(env.get_avail_actions(), [seen[a]["action_mask"] for a in agents])
            assert np.array_equal(env.get_state(), zoo.state().reshape(sizes["state_shape"]))
            actions = legal(env, random)
            reward, over, info = env.step(actions)
            seen, rewards, _, cut, infos = zoo.step(dict(zip(agents, actions[:, 0], strict=True)))
            assert (reward, over) == (sum(rewards.values()), not zoo.agents)
            assert info["episode_limit"] == cut[agents[0]]
            assert info["battle_won"] == infos[agents[0]]["won"]
        assert info["dead_allies"] > 0 or info["episode_limit"]
    assert env.get_stats()["battles_game"] == 2


def test_a_win_is_reported():
    env = SmacBattle("training", defenders="passive")
    mill, over = env.metadata["action_names"].index("enemy_lumbermill_0"), False
    while not over:
        _, over, info = env.step([mill] * env.n_agents)
    assert (info["battle_won"], info["dead_enemies"], env.get_stats()["win_rate"]) == (True, 1, 1)


@pytest.mark.parametrize("common", [True, False])
def test_epymarl_gets_five_values(common):
    env = EpymarlBattle(map_name="training", max_cycles=1, seed=0, common_reward=common)
    observations, reward, terminated, truncated, info = env.step(range(6))
    assert (len(observations), np.shape(reward)) == (6, () if common else (6,))
    assert (terminated, truncated, info["episode_limit"]) == (False, True, True)


def test_harl_sees_each_death_and_the_end_only_when_all_are_done():
    env, random = HarlBattle({"map_name": "training", "state_type": "EP"}), np.random.default_rng(0)
    env.seed(0)
    assert [np.shape(each) for each in env.reset()] == [(6, 190), (6, 170), (6, 10)]
    done = []
    while not done or done[-1] < 6:
        *_, rewards, dones, infos, masks = env.step(legal(env, random))
        assert np.shape(rewards) == (6, 1)
        assert np.all(np.sum(masks, axis=1)[dones] == 1) or all(dones)
        done.append(sum(dones))
    assert len(set(done)) > 2
    assert (infos[0]["battles_game"], infos[0]["bad_transition"]) == (1, False)


def test_the_default_reward_never_costs_and_pays_at_most_twenty():
    env, random = SmacBattle("training", seed=0), np.random.default_rng(0)
    assert not any(reward for reward, _ in play(env, hold))
    tried = [reward for reward, _ in play(env, lambda env: legal(env, random))]
    assert min(tried) == 0 < sum(tried) < 10
    env = SmacBattle("training", seed=0, defenders="passive")
    mill = env.metadata["action_names"].index("enemy_lumbermill_0")
    enemies = load_scenario("training").units[env.metadata["unit_is_enemy"],]["max_hit_points"]
    won = sum(reward for reward, _ in play(env, lambda env: [mill] * env.n_agents))
    assert won == pytest.approx(10 + 10 * 600 / enemies.sum())


@pytest.mark.parametrize("chosen", [{"reward": None}, {"rewards": {"win": 5}}])
def test_a_chosen_reward_starts_from_the_scenarios(chosen):
    env, random = SmacBattle("training", seed=0, **chosen), np.random.default_rng(0)
    assert env.metadata["reward"] == "attackers"
    assert sum(reward for reward, _ in play(env, lambda env: legal(env, random))) < 0


def test_a_fallen_keep_is_no_dead_ally():
    env = SmacBattle("two-fronts:1", seed=0)
    names = zip(env.metadata["unit_is_enemy"], env.metadata["unit_names"], strict=True)
    [keep] = {row for row, (enemy, _) in enumerate(names) if not enemy} - set(hold(env))
    _, info = play(env, lambda env: [keep] * env.n_agents)[-1]
    assert not env._alive()[keep]
    assert info["dead_allies"] == (env._info["unit_present"] & ~env._info["unit_alive"]).sum()


@pytest.mark.parametrize("short", [True, False])
def test_only_a_time_out_that_fills_pymarls_buffer_sets_episode_limit(short):
    pool = [replace(load_scenario("training"), max_steps=steps) for steps in (2, 3)]
    settings = {"map_name": pool, "weights": [short, not short]}
    steps = play(SmacBattle(**settings), hold)
    assert [info["episode_limit"] for _, info in steps] == [False, False] + [True] * (not short)
    epymarl, harl = EpymarlBattle(**settings), HarlBattle(settings)
    for _ in steps:
        _, _, *ending, _ = epymarl.step(hold(epymarl))
        *_, infos, _ = harl.step(hold(harl))
    assert (ending, infos[0]["bad_transition"]) == ([False, True], True)


def first_battles(seed):
    env = SmacBattle("generated", seed=seed)
    return [env.reset()[1].tobytes() for _ in range(3)]


def test_workers_with_one_seed_play_their_own_battles_and_repeat_them(monkeypatch):
    def in_process(name, seed, daemon=True):
        process = multiprocessing.Process(name=name, daemon=daemon)
        monkeypatch.setattr(multiprocessing, "current_process", lambda: process)
        return first_battles(seed)

    alone = first_battles(4)
    workers = [(name, seed) for name in ("Process-1", "SpawnProcess-2") for seed in (4, 5)]
    played = [in_process(*worker) for worker in workers]
    assert len(set(alone).union(*played)) == 15
    assert played == [in_process(*worker) for worker in workers]
    assert in_process("ForkPoolWorker-2", 4) == in_process("ForkProcess-2", 4, False) == alone


def test_save_replay_keeps_the_latest_episode_beside_the_earlier_files(command):
    env, random = SmacBattle("siege:1", seed=0, max_cycles=5), np.random.default_rng(0)
    with pytest.raises(ValueError, match="no step"):
        env.save_replay()
    play(env, lambda env: legal(env, random))
    events, first = env.env.recording().events, env.save_replay()
    env.reset()
    second = env.save_replay()
    assert (first, second) == (Path("replays/siege_1_1.replay"), Path("replays/siege_1_2.replay"))
    for path in first, second:
        assert np.array_equal(load_replay(path).recording.events, events)
    assert len(events)
