"""`pad=True` gives a family's splits one shape, and changes no battle."""

import numpy as np
import pytest

from agents.evaluation import evaluate
from agents.loading import load_policy
from wargus_lite import InputError
from wargus_lite.battle import FAMILIES, SPLITS
from wargus_lite.battle_v0 import parallel_env, vector_env
from wargus_lite.smac import SmacBattle


@pytest.mark.parametrize("family", FAMILIES)
def test_all_splits_have_the_spaces_of_larger(family):
    larger = vector_env(1, f"{family}:larger")
    for name in family, f"{family}:7", *(f"{family}:{split}" for split in SPLITS):
        env = vector_env(1, name, pad=True)
        assert env.single_observation_space == larger.single_observation_space
        assert env.single_action_space == larger.single_action_space
        for key in "unit_is_enemy", "unit_is_siege", "agent_rows":
            assert env.metadata[key] == larger.metadata[key]


@pytest.mark.parametrize("name", [*FAMILIES, "siege:new-units"])
def test_the_same_episodes_are_played(name):
    plain, padded = (
        evaluate(load_policy("roles"), vector_env(3, name, pad=pad), 3) for pad in (False, True)
    )
    assert np.array_equal(plain.steps, padded.steps)
    assert plain.returns == pytest.approx(padded.returns)


def test_the_adapters_take_it_and_one_battle_keeps_its_agents():
    sizes = [SmacBattle(name, pad=True).get_env_info() for name in ("siege", "siege:larger")]
    assert sizes[0] == sizes[1]
    plain, padded = (parallel_env("siege:7", pad=pad) for pad in (False, True))
    assert len(padded.metadata["present_agents"]) == len(plain.metadata["present_agents"])
    with pytest.raises(InputError, match="only for the families"):
        parallel_env("training", pad=True)
