"""`roles` on teams whose roles are known."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from agents.loading import load_policy
from agents.scripted import Script
from wargus_lite import battle_v0
from wargus_lite.battle.envs.restaging import Restaged
from wargus_lite.battle.replay import load_replay, record_battle

PLANTED = """
import numpy as np
from agents.scripted import Script

class Planted:
    def for_battle(self, metadata):
        scripts = [Script(name, metadata) for name in ("nearest", "mill", "random")]
        return lambda seen: np.choose(np.arange(9) % 3, [script(seen) for script in scripts])

policy = Planted()
"""


def found(command, *arguments):
    code, _, said = command("roles", *arguments, "--out", "roles")
    assert code == 0, said
    return pd.read_csv("roles/assignments.csv"), json.loads(Path("roles/summary.json").read_text())


def same_partition(roles, truth):
    return len(set(roles)) == len(set(truth)) == len(set(zip(roles, truth, strict=True)))


def test_three_roles_planted_among_equal_archers(command):
    Path("planted.py").write_text(PLANTED)
    table, summary = found(command, "planted.py:policy", "--scenario", "transfer1")
    assert same_partition(table.role, np.arange(9) % 3)
    assert [round(role["explained"]) for role in summary["roles"]] == [1, 1, 0]
    assert summary["roles"][1]["deeds"]["other building"] == 1
    assert summary["deciding"] == []


def test_the_experts_guards_and_escorts(command):
    table, _ = found(command, "expert", "--scenario", "two-fronts", "--battles", 5)
    truth = []
    for battle, units in table.groupby("scenario", sort=False):
        env = battle_v0.gym_env(battle)
        expert, (observation, _) = Script("expert", env.metadata), env.reset(seed=0)
        expert(observation)
        roles = dict(zip(env.metadata["agent_names"], expert.roles(observation), strict=True))
        truth += [roles[unit] for unit in units.unit]
    assert same_partition(table.role, truth)


def test_with_little_play_guards_and_escorts_are_apart_or_in_doubt(command):
    little = "--difficulty", "easy", "--battles", 4, "--episodes", 3
    _, out, said = command("roles", "expert", "--scenario", "two-fronts", *little, "--out", "roles")
    roles = json.loads(Path("roles/summary.json").read_text())["roles"]
    guards = [role["players"] for role in roles if role["deeds"]["other building"] == 0]
    assert guards == [{"archer": 17}]
    assert len(roles) == 3 or "too little play to tell" in out + said


@pytest.mark.parametrize("script", ["nearest", "weakest", "random"])
def test_units_that_act_alike_have_one_role(command, script):
    table, _ = found(command, script, "--scenario", "generated", "--battles", 5)
    assert set(table.role) == {1}


def test_replays_and_the_tint(command):
    for seed in range(2):
        command(
            "watch", "transfer2", "--policy", "roles", "--seed", seed, "--save", f"{seed}.replay"
        )
    table, _ = found(command, ".")
    assert same_partition(table.role, table.unit.str.startswith("ballista"))
    for source in ("0.replay",), ("transfer2", "--policy", "roles"):
        assert command("watch", *source, "--tint", "--save", "tinted", "--overwrite")[0] == 0
        assert load_replay("tinted").label_names == [
            "role 1 (archer, footman)",
            "role 2 (ballista)",
        ]


@pytest.mark.parametrize("battle", ["skirmish:5", "siege:2", "transfer1"])
def test_a_replay_gives_back_what_the_team_saw_and_did(battle):
    env = battle_v0.gym_env(battle, record=True)
    expert, steps = load_policy("expert").for_battle(env.metadata), []

    def noting(observation):
        steps.append((observation, expert(observation)))
        return steps[-1][1]

    restaged = Restaged(record_battle(env, noting, 0))
    holds, units = np.array(env.metadata["agent_rows"]), len(env.metadata["unit_names"])
    for (seen, chosen), (rebuilt, read) in zip(steps, restaged, strict=True):
        columns = rebuilt["observation"].shape[-1]
        assert np.array_equal(rebuilt["observation"][0], seen["observation"][..., :columns])
        assert ((read[0] == chosen) | ((chosen >= units) & (read[0] == holds))).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("nearest", "mill"), "give one policy"),
        (("x.replay", "--fog"), "as it was played"),
        (("nearest", "--scenario", "siege", "--battles", 5000), "the limit is 5,000"),
        (("neerest", "--scenario", "siege"), "did you mean 'nearest'"),
    ],
)
def test_refusals(command, arguments, message):
    code, _, said = command("roles", *arguments)
    assert code
    assert message in " ".join(said.split())
