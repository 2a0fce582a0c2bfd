"""Our TorchRL environment under TorchRL's own rollouts and transforms."""

import numpy as np
import pytest

from wargus_lite import battle_v0
from wargus_lite.common.seeding import child_seed

ACTION, MASK = ("agents", "action"), ("agents", "action_mask")


@pytest.fixture
def envs():
    return pytest.importorskip("torchrl.envs")


@pytest.fixture
def make(envs):
    from wargus_lite.torchrl import TorchrlBattle

    return TorchrlBattle


def test_it_resets_rows_apart_and_plays_the_true_episodes(envs, make):
    env, plain = make(3, "generated"), battle_v0.gym_env("generated", observation="flat")
    envs.check_env_specs(env)
    env.set_seed(5)
    seen, _ = plain.reset(seed=child_seed(5, 1))
    steps = env.rollout(150, break_when_any_done=False)[1]
    for step in steps.unbind(0):
        assert np.array_equal(step["agents", "observation"], seen)
        seen, reward, *ended, info = plain.step(step["agents", "action"])
        assert np.array_equal(step["next", "agents", "action_mask"], info["action_mask"])
        assert (step["next", "agents", "reward"].sum(), step["next", "done"]) == (
            reward,
            any(ended),
        )
        seen = plain.reset()[0] if any(ended) else seen
    assert steps["next", "done"].any()


def test_neighbouring_seeds_share_no_battle_and_a_seed_repeats(make):
    def battles(seed):
        env.set_seed(seed)
        return [state.numpy().tobytes() for state in env.reset()["state"]]

    env = make(10, "generated")
    assert len({*battles(4), *battles(5)}) == 20
    assert battles(4) == battles(4)


def test_a_seed_reaches_each_row_at_its_own_next_reset(make):
    env = make(2, "generated")
    env.set_seed(4)
    seeded = env.reset()
    seen = env.reset()
    env.set_seed(4)
    for row in 0, 1:
        seen["_reset"] = (np.arange(2) == row)[:, None]
        seen = env.reset(seen)
    assert seen["state"].equal(seeded["state"])


def test_a_row_that_is_left_out_of_a_step_waits(make):
    env, whole = make(2, "siege"), make(2, "siege")
    env.set_seed(0)
    whole.set_seed(0)
    steps = whole.rollout(3)
    seen = env.reset()
    for step in steps.unbind(1):
        seen[ACTION] = step[ACTION]
        for row in 0, 1:
            seen["_step"] = np.arange(2) == row
            after = env.step(seen.clone())["next"]
            assert (after[row] == step["next"][row]).all()
            assert after["state"][1 - row].equal(seen["state"][1 - row])
            assert not after["agents", "reward"][1 - row].any()
            seen["state"] = after["state"]


def test_a_rollout_can_wait_for_all_rows_to_end(make):
    env = make(4)
    env.set_seed(0)
    done = env.rollout(200, break_when_any_done=False, break_when_all_done=True)["next", "done"]
    assert done[:, -1].all()
    assert done[:, -2].any()


def test_action_mask_holds_while_rows_reset_apart(envs, make):
    env = envs.TransformedEnv(make(4, "generated"), envs.ActionMask(ACTION, MASK))
    env.set_seed(0)
    steps = env.rollout(100, break_when_any_done=False)
    assert steps[MASK].gather(-1, steps[ACTION][..., None]).all()
    assert (steps["next", "done"].sum(0) == 1).any()
