"""The battle among wrappers, processes and limits."""

import os
import pickle
import signal
import subprocess
import sys
import tracemalloc

import gymnasium
import numpy as np
import pytest

from agents.scripted import Script
from wargus_lite import battle_v0

BATTLE = "wargus_lite/Battle-v0"
posix = pytest.mark.skipif(sys.platform == "win32", reason="it has no fork and no SIGTERM")


def test_units_that_never_existed_earn_nothing():
    env = battle_v0.gym_env("generated:1000000", reward="team", keep_dead=True)
    script = Script("roles", env.metadata)
    observation, info = env.reset(seed=0)
    absent = ~np.isin(env.metadata["agent_names"], env.metadata["present_agents"])
    earned = 0
    while not info["won"]:
        observation, *_, info = env.step(script(observation))
        earned += info["unit_rewards"]
    assert absent.any()
    assert not earned[absent].any()
    assert (earned[~absent] > 20).all()


def test_every_view_reports_its_battle():
    _, infos = battle_v0.parallel_env("generated").reset(options={"battle": 12})
    assert {info["battle"] for info in infos.values()} == {12}


@pytest.mark.parametrize("limit", [7, 300])
def test_gymnasiums_time_limit_is_the_battles(limit):
    makers = [
        lambda: gymnasium.make(BATTLE, max_episode_steps=limit),
        lambda: gymnasium.make_vec(BATTLE, 1, max_episode_steps=limit),
        lambda: gymnasium.make_vec(BATTLE, 1, "sync", max_episode_steps=limit),
    ]
    for env in (make() for make in makers):
        env.reset(seed=0)
        hold = np.arange(6).reshape(env.action_space.shape)
        assert [bool(np.any(env.step(hold)[3])) for _ in range(limit)].index(True) == limit - 1
    with pytest.raises(ValueError, match="max_cycles"):
        gymnasium.make(BATTLE, max_episode_steps=limit, max_cycles=5)


def test_a_batchs_spaces_take_no_memory():
    battle_v0.vector_env(1, "transfer2")
    tracemalloc.start()
    space = battle_v0.vector_env(1000, "transfer2").observation_space
    assert len(pickle.dumps(space)) < 10_000
    assert tracemalloc.get_traced_memory()[0] < 1000 * 15 * 24 * 19  # a quarter of the observations
    tracemalloc.stop()
    assert space["observation"].high.shape == (1000, 15, 24, 19)


@posix
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_threaded_batch_steps_in_a_forked_child():
    env = battle_v0.vector_env(4, threads=2)
    env.reset(seed=0)
    if (child := os.fork()) == 0:
        signal.alarm(20)
        env.step(np.zeros((4, 6), int))
        env.close()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


@posix
def test_sigterm_ends_a_process_that_has_a_window():
    program = """
import os, signal, time
from wargus_lite import tiger_v0
tiger_v0.gym_env(render_mode="human").reset()
os.kill(os.getpid(), signal.SIGTERM)
time.sleep(5)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGTERM


def test_without_numbas_compiler_it_plays_the_same():
    program = """
from agents.behavioral import BanditTask, Population, simulate
from agents.loading import load_policy
from wargus_lite import battle_v0
for name, scenario, steps in ("library", "generated", 40), ("expert", "siege", 10):
    env = battle_v0.gym_env(scenario, fog=True, moves=True, defenders="rush", record=True)
    policy = load_policy(name).for_battle(env.metadata)
    observation, _ = env.reset(seed=1)
    for _ in range(steps):
        observation, *_ = env.step(policy(observation))
    print(env.recording().events.tolist(), observation["observation"].round(4).sum())
print(simulate(BanditTask(), Population("perseveration"), 1).to_csv())
"""
    compiled, interpreted = (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | variables)
        for variables in ({}, {"NUMBA_DISABLE_JIT": "1"})
    )
    assert compiled == interpreted
