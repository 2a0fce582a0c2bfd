"""Seeds, copies, drawing and stored trajectories."""

import copy
import hashlib
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.wargus_lite.contract.support import (
    any_action,
    assert_same,
    leaves,
    legal_actions,
    play,
    play_gym,
    play_on,
    spoil,
)

COPIERS = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


def rng():
    return np.random.default_rng(0)


def digest(results):
    numbers = np.concatenate([np.ravel(leaf).astype(float) for leaf in leaves(results)])
    # Rounded, because the last bits of a float may differ between processors.
    return hashlib.sha256(np.round(numbers * 1e4).astype("<i8").tobytes()).hexdigest()[:12]


def without(results, names):
    """The same results, less every entry of these names."""
    if isinstance(results, dict):
        return {key: without(each, names) for key, each in results.items() if key not in names}
    return (
        [without(each, names) for each in results] if isinstance(results, list | tuple) else results
    )


def trajectory_hash(case):
    parallel, single = case.parallel(), case.single()
    episodes = [play(parallel, seed) for seed in range(8)]
    team = [single.reset(seed=0), *play_gym(single, 60, rng())]
    newer = "unit_alive", "unit_present", "elapsed", "map_size", "battle_kind"  # than the hashes
    return digest([without(episodes, (*newer, "battle")), without(team, newer)])


def test_stored_trajectory(case):
    found = trajectory_hash(case)
    assert found == case.trajectory, f"now {found}: changed dynamics raise a released id's version"


def test_another_process_without_a_display_plays_and_draws_the_same():
    program = """
from tests.wargus_lite.contract.cases import CASES
from tests.wargus_lite.contract.test_repeatability import trajectory_hash
for case in {case.env_id: case for case in CASES}.values():
    assert trajectory_hash(case) == case.trajectory, case
    env = case.parallel(render_mode="rgb_array")
    env.reset(seed=0)
    assert env.render().std() > 0, case
"""
    hidden = "SDL_", "DISPLAY", "WAYLAND_", "PYTHONHASHSEED"
    variables = {key: value for key, value in os.environ.items() if not key.startswith(hidden)}
    root = Path(__file__).parents[3]
    subprocess.run([sys.executable, "-c", program], cwd=root, env=variables, check=True)


@pytest.mark.parametrize("seed", [0, 2**63 + 5])
def test_a_seeded_reset_forgets_all_history(case, seed):
    used = case.parallel()
    play(used, 7)
    used.step(legal_actions(used, used.reset()[0], rng()))
    assert_same(play(used, seed), play(case.parallel(), seed))
    for used, new in (case.single(), case.single()), (case.vector(3), case.vector(3)):
        used.reset(seed=7)
        play_gym(used, 4, rng())
        assert_same(used.reset(seed=seed), new.reset(seed=seed))
        assert_same(play_gym(used, 30, rng()), play_gym(new, 30, rng()))


def test_unseeded_copies_and_other_seeds_differ(case):
    def episodes(seed):
        env, actions = case.parallel(), rng()
        return digest([play(env, None if number else seed, actions) for number in range(20)])

    assert len({episodes(seed) for seed in (None, None, 0, 1)}) == 4


def test_a_bad_seed_is_refused(case):
    for env in case.parallel(), case.single(), case.vector(2):
        with pytest.raises(Exception, match=r"(?i)seed"):
            env.reset(seed=-1)


@pytest.mark.parametrize("copier", COPIERS, ids=["deepcopy", "pickle"])
@pytest.mark.parametrize("mode", ["rgb_array", "human"])
def test_a_copy_continues_identically_and_independently(case, copier, mode):
    env = case.parallel(render_mode=mode)
    observations = env.step(legal_actions(env, env.reset(seed=3)[0], rng()))[0]
    env.render()
    twin = copier(env)
    if mode == "human":  # drawing whole episodes is slow
        actions = legal_actions(env, observations, rng())
        assert not env.agents or digest(env.step(actions)) == digest(twin.step(actions))
    else:
        assert_same(play_on(env, observations, rng()), play_on(twin, observations, rng()))
        assert_same(play(env, None, rng()), play(twin, None, rng()))
    env.close()
    twin.close()


@pytest.mark.parametrize("copier", COPIERS, ids=["deepcopy", "pickle"])
def test_copies_of_the_other_views_continue_identically(case, copier):
    for env in case.single(render_mode="rgb_array"), case.vector(2, render_mode="rgb_array"):
        env.reset(seed=3)
        play_gym(env, 1, rng())
        env.render()
        twin = copier(env)
        assert_same(play_gym(env, 30, rng()), play_gym(twin, 30, rng()))
    env = case.aec()
    env.reset(seed=3)
    env.step(0)
    twin = copier(env)
    for _ in env.agent_iter(30):
        assert_same(env.last(), twin.last())
        action = None if any(env.last()[2:4]) else 0
        env.step(action)
        twin.step(action)


def test_drawing_never_changes_the_episode(case):
    drawn = case.parallel(render_mode="rgb_array")
    start, steps = play(case.parallel(), 5)
    assert_same(drawn.reset(seed=5), start)
    frames = []
    for number, (actions, result) in enumerate(steps):
        if number < 3:
            frames.append(drawn.render())
        assert_same(drawn.step(actions), result)
    frames.append(drawn.render())
    assert len({frame.shape for frame in frames}) == 1
    assert not np.array_equal(frames[0], frames[-1])


def test_results_are_never_changed_later(case):
    env = case.parallel()
    start, steps = play(case.parallel(), 2)
    expected = [start, *(result for _, result in steps)]
    kept = [env.reset(seed=2), *(env.step(actions) for actions, _ in steps)]
    snapshots = [copy.deepcopy(env.reset(seed=2))]
    snapshots += [copy.deepcopy(env.step(actions)) for actions, _ in steps]
    assert_same(kept, snapshots)
    assert_same([spoil(env.reset(seed=2)), *(spoil(env.step(a)) for a, _ in steps)], expected)


def test_gymnasium_results_share_nothing_with_the_engine(case):
    for make in case.single, lambda: case.vector(3):
        env, other, actions = make(), make(), rng()
        kept, spoiled = [env.reset(seed=2)], [spoil(other.reset(seed=2))]
        for _ in range(20):
            action = any_action(env.action_space, actions)
            kept.append(env.step(action))
            spoiled.append(spoil(other.step(action)))
            if kept[-1][2] is True or kept[-1][3] is True:
                kept.append(env.reset())
                spoiled.append(spoil(other.reset()))
        assert_same(kept, spoiled)
