"""SMAC's interface, as PyMARL, EPyMARL and HARL use it, against the PettingZoo view."""

import numpy as np
import pytest

from wargus_lite.battle_v0 import parallel_env
from wargus_lite.smac import EpymarlBattle, HarlBattle, SmacBattle


def legal(env, random):
    return np.array([[random.choice(np.flatnonzero(mask))] for mask in env.get_avail_actions()])


@pytest.mark.parametrize("options", [{}, {"scenario": "generated", "fog": True, "max_cycles": 30}])
def test_it_plays_the_parallel_views_episodes(options):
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
