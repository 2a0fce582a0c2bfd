"""Memorising wins a fixed map, and not the generated battles."""

from functools import partial

import gymnasium
import pytest

from agents.evaluation.battles import evaluate
from agents.scripted.fixed_sequence import best_fixed_sequence
from wargus_lite.battle_v0 import HELD_OUT_BATTLES, TRAINING_BATTLES

make_env = partial(gymnasium.make_vec, "wargus_lite:wargus_lite/Battle-v0")


def test_a_fixed_sequence_wins_the_training_map():
    sequence = best_fixed_sequence(make_env, seed=0)
    assert evaluate(sequence, make_env(num_envs=25), 50, seed=1).win_rate.mean > 0.9


@pytest.mark.slow
def test_none_that_is_found_wins_a_tenth_of_the_held_out_battles():
    generated = partial(make_env, scenario="generated")
    sequence = best_fixed_sequence(generated, 0, TRAINING_BATTLES)
    assert evaluate(sequence, generated(num_envs=50), 200, 1, HELD_OUT_BATTLES).win_rate.mean < 0.1
