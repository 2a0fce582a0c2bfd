"""Each reward formula, recomputed from the recorded events."""

from dataclasses import replace

import numpy as np
import pytest

from agents.scripted import Script
from tests.wargus_lite.battle.boards import Fight
from wargus_lite import battle_v0
from wargus_lite.battle.catalogue import load_scenario
from wargus_lite.battle.engine.options import REWARDS
from wargus_lite.battle.types import Event

KILL, FRIENDLY_KILL, DEATH, WIN = 1.25, -0.5, -3.0, 17.0
WORTH = {"kill": KILL, "friendly_kill": FRIENDLY_KILL, "death": DEATH, "win": WIN}


def recomputed(recording, credit):
    """Each of the team's units' return, with the dead kept in the episode."""
    units = recording.scenario.units
    ours, full = units["side"] == 0, units["max_hit_points"].astype(float)
    health, targets, returns = full.copy(), np.full(len(units), -1), np.zeros(len(units))
    for kind, unit, other, value in recording.events[["kind", "unit", "other", "value"]].tolist():
        if kind == Event.AIM:
            targets[unit] = other
        if kind != Event.HURT:
            continue
        share, health[unit] = (health[unit] - value) / full[unit], value
        worth = (FRIENDLY_KILL if ours[unit] else KILL) * ours[other]
        living, striker = health > 0, np.arange(len(units)) == other
        if credit == "shares":
            returns += (
                living * striker * worth * share * full[unit] / full[ours == ours[unit]].sum()
            )
            returns[unit] += DEATH / ours.sum() * (value == 0)
            returns += (
                WIN / (living & ours).sum() * living
                if value == 0 and units["objective"][unit]
                else 0
            )
            continue
        paid = {
            "attackers": living & (striker | (targets == unit)),
            "killer": living & striker,
            "team": ours,
            "damage": living & striker,
        }[credit]
        if credit == "damage":
            returns += paid * worth * share
        if value == 0 and units["objective"][unit]:
            returns += WIN * (living if credit in ("attackers", "damage") else paid)
        elif value == 0:
            returns += paid * worth * (credit != "damage")
            returns[ours if credit == "team" else unit] += DEATH * ours[unit]
    return returns[ours]


@pytest.mark.parametrize("credit", REWARDS)
@pytest.mark.parametrize("script", ["roles", "nearest", "random"])
def test_returns_equal_the_formula(credit, script):
    scenario = replace(load_scenario("transfer2"), rewards=WORTH)
    env = battle_v0.gym_env(scenario, reward=credit, keep_dead=True, record=True)
    policy = Script(script, env.metadata)
    for seed in range(2):
        (observation, _), returns, over = env.reset(seed=seed), 0, False
        while not over:
            observation, reward, *ending, info = env.step(policy(observation))
            assert reward == pytest.approx(info["unit_rewards"].sum())
            returns, over = returns + info["unit_rewards"], any(ending)
        assert returns.any()
        assert returns == pytest.approx(recomputed(env.recording(), credit))


@pytest.mark.parametrize(
    ("credit", "expected"),
    [("attackers", [1, 1, 0]), ("killer", [1, 0, 0]), ("team", [1, 1, 1]), ("damage", [1, 0, 0])],
)
def test_who_is_credited_with_a_kill(credit, expected):
    fight = Fight("fU.......f.f.D", "types.custom = {hit_points = 1}", reward=credit)
    fight.play(footman_0="enemy_custom_0", footman_1="enemy_custom_0")
    assert list(fight.earned.values()) == expected


@pytest.mark.parametrize("credit", REWARDS)
def test_stalling_earns_nothing(credit):
    assert Fight("f..D", reward=credit).play(50).earned == {"footman_0": 0}
