"""PettingZoo's and Gymnasium's own tests, and what outside trainers need."""

import numpy as np
import pytest
from gymnasium.spaces import Dict, Discrete
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as zoo

from tests.wargus_lite.contract.cases import CASES
from tests.wargus_lite.contract.support import assert_same, mask_of, play, play_gym

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # PettingZoo's advice on taste


def test_every_registered_environment_has_a_case():
    import gymnasium

    ours = {spec.id for spec in gymnasium.registry.values() if spec.namespace == "wargus_lite"}
    assert ours == {f"wargus_lite/{case.env_id}" for case in CASES}


def test_pettingzoo_api(case):
    zoo.parallel_api_test(case.parallel(), num_cycles=60)
    zoo.api_test(case.aec(), num_cycles=30)
    zoo.state_test(case.aec(), case.parallel())


def test_pettingzoo_seeds(case):
    zoo.seed_test(case.aec, num_cycles=30)
    zoo.parallel_seed_test(case.parallel, num_cycles=30)


def test_pettingzoo_rendering(case):
    zoo.render_test(case.aec)


def test_gymnasium_api(case):
    check_env(case.single())


def test_spaces_are_the_same_object_on_each_call(case):
    for env in case.parallel(), case.aec():
        for agent in env.possible_agents:
            assert env.action_space(agent) is env.action_space(agent)
            assert env.observation_space(agent) is env.observation_space(agent)


def test_parallel_results_have_the_promised_types(case):
    env = case.parallel()
    for seed in range(3):
        (observations, first_infos), steps = play(env, seed)
        check_observations(env, observations)
        for _, (observations, rewards, terminations, truncations, infos) in steps:
            check_observations(env, observations)
            assert all(type(reward) is float for reward in rewards.values())
            assert all(type(end) is bool for end in [*terminations.values(), *truncations.values()])
            for agent, info in infos.items():
                check_info(info, first_infos[agent])


def test_gymnasium_results_have_the_promised_types(case):
    for env in case.single(), case.vector(3):
        observation, first_info = env.reset(seed=0)
        for result in [(observation, first_info), *play_gym(env, 100, np.random.default_rng(0))]:
            assert env.observation_space.contains(result[0])
            check_info(result[-1], first_info)


def test_observations_have_names(case):
    env = case.parallel()
    for agent in env.possible_agents:
        space = env.observation_space(agent)
        if isinstance(space, Discrete):
            names, count = env.metadata["observation_names"][agent], space.n
        else:
            table = (
                space.get("units", space.get("observation")) if isinstance(space, Dict) else space
            )
            names = env.metadata["observation_fields"]
            ground = 81 * (table is space and bool(env.metadata["terrain"]))
            count = (np.prod(table.shape) - ground) / len(env.metadata["unit_names"])
        assert len(set(names)) == count


def test_unknown_options_are_ignored(case):
    for env in case.parallel(), case.single(), case.vector(2):
        assert_same(env.reset(seed=1, options={"unheard_of": 1}), env.reset(seed=1))


def check_observations(env, observations):
    for agent, observation in observations.items():
        assert env.observation_space(agent).contains(observation)
        if (mask := mask_of(observation)) is None:
            assert type(observation) is np.int64 or observation.ndim == 1
        else:
            assert mask.dtype == np.int8
            assert mask.any()


def check_info(info, first):
    assert set(info) == set(first)
    assert all(np.asarray(value).dtype.kind in "biuf" for value in info.values())
