"""Every environment takes what Gymnasium's and PettingZoo's own do, and refuses near misses."""

import copy
import pickle

import gymnasium
import numpy as np
import pygame
import pytest

from tests.wargus_lite.contract.support import assert_same, play, play_gym


class Scalar:
    """As a tensor of no dimensions is."""

    def __init__(self, value):
        self.value = int(value)

    def __index__(self):
        return self.value


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_of_an_environment_that_was_never_seeded_differ(case, copier):
    env = case.vector(40)
    plays = []
    for twin in copier(env), copier(env):
        plays.append([twin.reset(), *play_gym(twin, 30, np.random.default_rng(0))])
    with pytest.raises(AssertionError):
        assert_same(*plays)


def test_a_seed_of_a_small_type_is_the_same_seed(case):
    plays = []
    for kind in int, np.uint8:
        env = case.vector(kind(3))
        plays.append([env.reset(seed=kind(255)), *play_gym(env, 20, np.random.default_rng(0))])
    assert_same(*plays)


def test_every_view_has_np_random(case):
    for env in case.single(), case.vector(2), case.parallel(), case.aec():
        env.reset(seed=7)
        assert env.np_random_seed == 7
        assert env.np_random.random() == np.random.default_rng(7).random()


@pytest.mark.parametrize("option", ["battles", "Battle", "reset_masks", "repeats", "seed"])
def test_a_near_miss_of_a_reset_option_is_refused(case, option):
    for env in case.single(), case.vector(2), case.parallel(), case.aec():
        env.reset(options={"options": 1, "difficulty_of_my_wrapper": 2})
        with pytest.raises(ValueError, match=option):
            env.reset(options={option: 1})


def test_a_scalar_tensor_is_an_action(case):
    _, [(actions, result), *_] = play(case.parallel(), 0)
    env = case.parallel()
    env.reset(seed=0)
    assert_same(env.step({agent: Scalar(action) for agent, action in actions.items()}), result)


def test_frames_are_collected_in_lists(case):
    modes = [mode for mode in case.single().metadata["render_modes"] if mode != "human"]
    for mode in modes:
        env = gymnasium.make(
            f"wargus_lite/{case.env_id}", render_mode=f"{mode}_list", **case.settings
        )
        env.reset(seed=0)
        env.step(env.action_space.sample())
        assert len(env.render()) == 2


def test_the_window_comes_back_after_pygame_quits_and_goes_when_it_is_closed(case):
    env = case.single(render_mode="human")
    env.reset(seed=0)
    window = env.unwrapped._renderer._window
    pygame.quit()
    env.step(env.action_space.sample())
    assert window._window.get_surface()
    pygame.event.post(pygame.Event(pygame.WINDOWCLOSE, window=window._window))
    for _ in range(2):
        env.reset()
        assert window._window is None


def test_without_a_display_human_mode_says_so_and_draws_nothing(case, monkeypatch):
    monkeypatch.setattr("wargus_lite.common.window.has_display", lambda: False)
    env = case.single(render_mode="human")
    with pytest.warns(UserWarning, match="no display"):
        env.reset(seed=0)
    assert env.unwrapped._renderer._window._window is None
