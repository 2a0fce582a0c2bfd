"""For the same seed and actions, every view plays the same episode."""

import numpy as np
import pytest
from gymnasium.spaces import MultiDiscrete
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from tests.wargus_lite.contract.support import any_action, assert_same, play, play_gym


def test_turn_by_turn_equals_parallel(case):
    env = case.aec()
    for seed in range(3):
        (observations, infos), steps = play(case.parallel(), seed)
        # What each agent should find on each of its turns, and the action that it then takes.
        finds = {a: [(observations[a], 0, False, False, infos[a])] for a in observations}
        takes = {agent: [] for agent in observations}
        for actions, result in steps:
            for agent, action in actions.items():
                takes[agent].append(action)
                finds[agent].append(tuple(part[agent] for part in result))
        env.reset(seed=seed)
        for agent in env.agent_iter():
            observation, *rest = env.last()
            expected_observation, *expected_rest = finds[agent].pop(0)
            assert_same(observation, expected_observation)
            assert_same(rest[3], expected_rest[3])
            assert rest[:3] == expected_rest[:3]
            env.step(takes[agent].pop(0) if takes[agent] else None)
        assert not any(finds.values())


def test_gymnasium_equals_parallel(case):
    if case.zoo:
        pytest.skip("the two views have different settings")
    single, parallel, rng = case.single(), case.parallel(), np.random.default_rng(0)
    view = StackedTeam if isinstance(single.action_space, MultiDiscrete) else FiniteSeat
    view = view(single, parallel)
    for seed in 0, None, None, 1, None, 2:
        view.check_observation(single.reset(seed=seed)[0], parallel.reset(seed=seed)[0])
        while parallel.agents:
            action = any_action(single.action_space, rng)
            observation, reward, terminated, truncated, info = single.step(action)
            observations, rewards, _, truncations, infos = parallel.step(view.actions(action))
            view.check_observation(observation, observations)
            view.check_reward(reward, info, rewards, infos)
            assert (terminated or truncated) == (not parallel.agents)
            assert truncated == any(truncations.values())


@pytest.mark.parametrize("rows", [1, 5])
def test_native_vector_equals_sync(case, rows):
    native, sync = case.vector(rows), case.vector(rows, "sync")
    assert not isinstance(native, SyncVectorEnv)
    assert native.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
    for space in "action_space", "observation_space":
        assert getattr(native, space) == getattr(sync, space)
        assert getattr(native, f"single_{space}") == getattr(sync, f"single_{space}")
    assert_same(native.reset(seed=11), sync.reset(seed=11))
    rng, endings = np.random.default_rng(0), np.zeros(rows)
    while endings.min() < 3:
        actions = any_action(native.action_space, rng)
        result = native.step(actions)
        assert_same(result, sync.step(actions))
        endings += result[2] | result[3]


@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, AutoresetMode.DISABLED])
def test_the_other_autoreset_modes_equal_sync(case, mode):
    native = case.vector(3, autoreset_mode=mode)
    sync = SyncVectorEnv([case.single] * 3, autoreset_mode=mode)
    assert native.autoreset_mode == native.metadata["autoreset_mode"] == mode
    assert_same(native.reset(seed=11), sync.reset(seed=11))
    rng, endings = np.random.default_rng(0), np.zeros(3)
    while endings.min() < 2:
        actions = any_action(native.action_space, rng)
        result = native.step(actions)
        assert_same(result, sync.step(actions))
        endings += (ended := result[2] | result[3])
        if mode is AutoresetMode.DISABLED and ended.any():
            with pytest.raises(RuntimeError, match="reset_mask"):
                native.step(actions)
            assert_same(*(env.reset(options={"reset_mask": ended}) for env in (native, sync)))


def test_partial_and_listed_vector_resets_equal_sync(case):
    def run(env):
        rng, some = np.random.default_rng(0), np.array([True, False, True])
        results = [env.reset(seed=[4, 0, 4]), *play_gym(env, 2, rng)]
        results += [env.reset(options={"reset_mask": some}), *play_gym(env, 3, rng)]
        results += [env.reset(seed=9, options={"reset_mask": ~some}), *play_gym(env, 5, rng)]
        return [*results, env.reset(), *play_gym(env, 5, rng)]

    assert_same(run(case.vector(3)), run(case.vector(3, "sync")))


def own_sight(table, observation):
    """The rows of a team's table that one agent sees."""
    alive = table[observation["own_row"], 0]
    return table * alive * observation["action_mask"][: len(table), None]


class StackedTeam:
    """Observations stacked by agent, one action for each, and the sum of their rewards."""

    def __init__(self, single, parallel):
        self.parallel = parallel
        self.places = {agent: place for place, agent in enumerate(parallel.possible_agents)}

    def actions(self, action):
        return {agent: action[self.places[agent]] for agent in self.parallel.agents}

    def check_observation(self, stacked, observations):
        for agent, observation in observations.items():
            place = self.places[agent]
            if not isinstance(observation, dict):
                assert_same(stacked[place], observation)
                continue
            for key, value in observation.items():
                own = own_sight(stacked[key], observation) if key == "units" else None
                assert_same(stacked[key][place, ...] if own is None else own, value)

    def check_reward(self, reward, info, rewards, infos):
        each = [rewards.get(agent, 0.0) for agent in self.places]
        assert info["unit_rewards"] == pytest.approx(each, abs=1e-6)
        assert reward == pytest.approx(sum(each), abs=1e-5)


class FiniteSeat:
    """The first agent against an opponent, or a team with joint actions and observations."""

    def __init__(self, single, parallel):
        self.single, self.parallel = single, parallel
        agents = parallel.possible_agents
        alone = single.action_space.n == parallel.action_space(agents[0]).n
        self.seated = agents[:1] if alone else agents

    def actions(self, action):
        actions = dict(zip(self.parallel.possible_agents, self.single.scene().actions, strict=True))
        name = self.joint_name("action_names", actions)
        assert name == self.single.metadata["action_names"][action]
        return actions

    def check_observation(self, observation, observations):
        name = self.single.metadata["observation_names"][observation]
        joint = self.joint_name("observation_names", observations)
        assert joint in (name, " + ".join(["start"] * len(self.seated)) * (name == "start"))

    def check_reward(self, reward, info, rewards, infos):
        assert all((reward, info) == (rewards[agent], infos[agent]) for agent in self.seated)

    def joint_name(self, kind, indices):
        names = self.parallel.metadata[kind]
        return " + ".join(names[agent][indices[agent]] for agent in self.seated)
