"""The paper's claims hold on its maps, and ours on the held-out generated battles."""

from functools import cache

import numpy as np
import pytest

from agents.scripted import SCRIPTS, Script
from wargus_lite import battle_v0
from wargus_lite.battle.catalogue import PAPER_MAPS, load_scenario

ROLE_BLIND = "nearest", "weakest", "mill"
SEED = 70_000  # the maps were shaped on other seeds


@cache
def outcome(script, name, without=None, episodes=300, **options):
    """The share of battles won, and the mean number of units lost."""
    scenario = load_scenario(name).without(without) if without else name
    env = battle_v0.vector_env(episodes, scenario, **options)
    policy = Script(script, env.metadata, SEED)
    battles = np.resize(battle_v0.HELD_OUT_BATTLES, episodes) if name == "generated" else None
    observation, _ = env.reset(seed=SEED, options={"battle": battles})
    team = env.single_action_space.shape[0]
    mustered, running = env.state()[:, :team, 0].sum(axis=1), np.ones(episodes, bool)
    won = lost = 0
    while running.any():
        observation, _, terminated, truncated, infos = env.step(policy(observation))
        if (ended := running & (terminated | truncated)).any():
            won += infos["won"][ended].sum()
            lost += (mustered - env.state()[:, :team, 0].sum(axis=1))[ended].sum()
            running &= ~ended
    return won / episodes, lost / episodes


def wins(*arguments, **options):
    return outcome(*arguments, **options)[0]


@pytest.mark.parametrize("name", PAPER_MAPS)
def test_the_roles_win_every_map(name):
    assert wins("roles", name) >= (0.95 if name == "training" else 0.8)


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("absent", ["ballista", "archer"])
def test_training_needs_both_archers_and_ballista(script, absent):
    assert wins(script, "training", absent) <= 0.1


@pytest.mark.parametrize("script", ROLE_BLIND)
def test_role_blind_scripts_lose_training_or_twice_the_units(script):
    won, lost = outcome(script, "training")
    assert won <= 0.1 or lost >= 2 * outcome("roles", "training")[1]


@pytest.mark.parametrize("script", ["unfocused", "scattered"])
def test_transfer1_needs_focused_fire(script):
    assert wins(script, "transfer1") <= 0.2


def test_transfer2_needs_its_footmen():
    assert wins("roles", "transfer2", "footman") <= 0.2


def test_the_roles_win_training_under_fog():
    assert wins("roles", "training", fog=True) >= 0.95


def test_the_roles_win_most_but_not_all_held_out_battles():
    assert 0.7 <= wins("roles", "generated") <= 0.95


@pytest.mark.parametrize("script", [*ROLE_BLIND, "random"])
def test_role_blind_scripts_are_25_points_behind_on_held_out_battles(script):
    assert wins(script, "generated") <= wins("roles", "generated") - 0.25
