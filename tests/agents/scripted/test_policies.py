"""What each script chooses, on boards drawn in text."""

import numpy as np
import pytest

from agents.scripted import SCRIPTS, Script
from tests.wargus_lite.battle.boards import Fight
from wargus_lite import battle_v0

PICTURE = """
    a....K...A............W..M..
    b...........................
    ............................"""


def choices(script, agent, picture=PICTURE, times=1):
    fight = Fight(picture)
    policy = Script(script, fight.env.metadata)
    return {fight.names[policy(fight.observations[agent])] for _ in range(times)}


@pytest.mark.parametrize(
    ("script", "agent", "expected"),
    [
        ("roles", "archer_0", "knight"),
        ("roles", "ballista_0", "tower"),
        ("nearest", "ballista_0", "knight"),
        ("weakest", "ballista_0", "archer"),
        ("scattered", "archer_0", "knight archer"),
        ("unfocused", "archer_0", "knight archer tower lumbermill"),
        ("unfocused", "ballista_0", "tower"),
    ],
)
def test_whom_a_script_attacks(script, agent, expected):
    assert choices(script, agent, times=60) == {f"enemy_{kind}_0" for kind in expected.split()}


def test_an_escort_stops_short_of_a_tower_while_its_ballista_lives():
    assert choices("roles", "archer_0", "b...a.......W. ..............") == {"archer_0"}
    assert choices("roles", "archer_0", "ba..........W. ..............") == {"enemy_tower_0"}
    assert choices("roles", "archer_0", "....a.......W. ..............") == {"enemy_tower_0"}


@pytest.mark.parametrize("script", SCRIPTS)
def test_scripts_choose_only_legal_actions(script):
    env = battle_v0.vector_env(8, "generated", fog=True, moves=True)
    policy, (observation, _) = Script(script, env.metadata), env.reset(seed=0)
    for _ in range(100):
        actions = policy(observation)
        assert np.take_along_axis(observation["action_mask"], actions[..., None], -1).all()
        observation, *_ = env.step(actions)


def test_an_unknown_script_is_refused():
    with pytest.raises(ValueError, match="choose from roles"):
        Script("rolls", battle_v0.gym_env().metadata)
