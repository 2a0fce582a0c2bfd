"""A battle is told whole, and nothing is guessed from a name or from the look of a battle."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from agents import ppo
from agents.common import BattleDescription
from agents.evaluation import evaluate
from agents.loading import load_policy
from agents.scripted import Script
from wargus_lite import battle_v0
from wargus_lite.battle import load_scenario
from wargus_lite.battle.replay import load_replay

EXAMPLE = Path(__file__).parents[3] / "assets" / "example-battle.toml"


def described(scenario, **options):
    return BattleDescription.of(battle_v0.gym_env(scenario, **options).metadata)


@pytest.mark.parametrize(
    ("scenario", "options", "name"),
    [
        ("siege:held-out", {"fog": True, "difficulty": "normal", "threads": 2}, "siege:held-out"),
        ("siege", {"fog": False, "team_size": range(6, 9)}, "siege, no fog, team size 6–8"),
        ("training", {"max_cycles": 200, "rewards": {"win": 20}, "mana": False}, "training"),
        ("training", {"rewards": {"win": 5}}, "training, rewards win 5"),
        ("mirror", {"defenders": ("rush", "kite")}, "mirror, defenders rush/kite"),
        ("mirror", {"opponent": load_policy("nearest")}, "mirror, against nearest"),
        (EXAMPLE, {"max_cycles": 9}, "example-battle.toml, max cycles 9"),
        (load_scenario("training").without("ballista"), {}, "training without ballista"),
        (load_scenario("siege:7"), {}, "siege:7 (your own)"),
        (
            [3, EXAMPLE, "siege"],
            {"reward": "team"},
            "generated:3 + example-battle.toml + siege, reward team",
        ),
    ],
)
def test_it_names_every_change_and_makes_the_battle_again(scenario, options, name):
    battle = described(scenario, **options)
    assert battle.name() == name
    again = BattleDescription.from_stored(json.loads(json.dumps(battle.stored())))
    options.pop("opponent", None)
    envs = battle_v0.vector_env(4, scenario, **options), battle_v0.vector_env(4, **again.arguments)
    first, second = (evaluate(load_policy("roles"), env, 4) for env in envs)
    np.testing.assert_equal(first[1:6], second[1:6])
    assert second.description.label == battle.label


def test_damaged_content_is_refused():
    content = described(EXAMPLE).scenario
    for damage in {"ground": ["."]}, {"units": {"side": [1]}}, {"kinds": 3}, {"max_steps": 0}:
        with pytest.raises(ValueError, match="stored"):
            battle_v0.gym_env(content | damage)


@pytest.mark.parametrize("method", [("--episodes", 1), ("--method", "mappo", "--steps", 1)])
def test_a_run_plays_its_own_file_after_that_has_gone(command, method):
    if "mappo" in method:
        pytest.importorskip("torch")
    shutil.copy(EXAMPLE, "siege.toml")
    assert command("train", "siege.toml", *method, "--workers", 1, "--out", "run")[0] == 0
    Path("siege.toml").unlink()
    command("evaluate", "run", "--episodes", 2, "--out", "scored")
    assert set(pd.read_csv("scored/episodes.csv")["scenario"]) == {"siege.toml"}
    command("watch", "run", "--save", "own.replay")
    recording = load_replay("own.replay").recording
    assert ("ogre" in recording.scenario.kinds, recording.description["label"]) == (
        True,
        "siege.toml",
    )
    assert "on siege.toml" in command("roles", "run", "--episodes", 1, "--no-moves")[1]
    command("roles", "own.replay", "--out", "found")
    assert set(pd.read_csv("found/assignments.csv")["scenario"]) == {"siege.toml"}
    command("record", "run", "--episodes", 1, "--workers", 1, "--out", "data")
    assert "enemy_ogre_0" in json.loads(Path("data/summary.json").read_text())["unit_names"]


def test_python_and_the_command_save_the_same_and_results_name_it(command):
    pytest.importorskip("torch")
    options = {"difficulty": "easy", "team_size": 5, "defenders": "passive"}
    typed = [
        word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)
    ]
    command(
        "train", "siege", "--method", "mappo", "--steps", 1, *typed, "--workers", 1, "--out", "run"
    )
    ppo.train(partial(battle_v0.vector_env, scenario="siege", reward="killer", **options), 1).save(
        "own.npz"
    )
    own, run = load_policy("own.npz"), load_policy("run")
    assert own.battle == run.battle
    assert own.options == options | {"fog": True, "moves": True, "terrain": True}
    printed = command(
        "evaluate", "run", "--scenario", "siege:held-out", "--episodes", 2, "--out", "scored"
    )[1]
    name = "held-out, difficulty easy, defenders passive, team size 5"
    rows = pd.read_csv("scored/episodes.csv")[["scenario", "battle", "difficulty"]]
    assert rows.to_numpy().tolist() == [[f"siege:{name}", 1_000_000 + n, "easy"] for n in (0, 1)]
    place = "--scenario", "siege:held-out", "--episodes", 1
    assert "passive" not in command("evaluate", "run", *place, "--standard")[1]
    assert "defenders passive" in " ".join(printed.split())
    assert (
        json.loads(Path("scored/summary.json").read_text())["results"][0]["scenario"]
        == f"siege:{name}"
    )


@pytest.mark.parametrize("fog", [False, True])
def test_abilities_that_a_policy_does_not_use_change_nothing(fog):
    plain, able = (
        evaluate(load_policy("library"), battle_v0.vector_env(6, "generated", fog=fog, **more), 6)
        for more in ({}, {"moves": True, "terrain": True, "mana": True})
    )
    np.testing.assert_equal(plain[1:6], able[1:6])


def test_in_a_pool_the_library_plays_each_battle_as_it_does_alone():
    names = "generated:3", "siege:3", "two-fronts:3"

    def first_choices(scenario, **options):
        env = battle_v0.gym_env(scenario, reward="killer", **options)
        policy = load_policy("library").for_battle(env.metadata)
        found = policy.probabilities(env.reset(seed=0)[0])
        return np.sort(found[(found > 1e-3) & (found < 0.999)])

    for name, weights in zip(names, np.eye(3), strict=True):
        assert first_choices(list(names), weights=weights) == pytest.approx(first_choices(name))


def test_a_script_takes_the_fog_of_its_new_battle():
    clear, foggy = (battle_v0.vector_env(8, "generated", fog=fog) for fog in (False, True))
    moved, made = (evaluate(Script("roles", env.metadata), foggy, 8) for env in (clear, foggy))
    np.testing.assert_equal(moved[1:6], made[1:6])


@pytest.mark.parametrize("name", ["expert", "library"])
def test_a_policy_begins_each_episode_afresh_without_being_reset(name):
    env = battle_v0.vector_env(8, "skirmish", max_cycles=3)
    policy = load_policy(name).for_battle(env.metadata)
    ask = "roles" if name == "expert" else "probabilities"
    observation, _ = env.reset(seed=0)
    for step in range(13):
        assert (observation["elapsed"] == np.float32(step % 4 / 3)).all()
        actions = policy(observation)
        if step % 4 == 0:
            fresh = load_policy(name).for_battle(env.metadata)
            fresh(observation)
            np.testing.assert_equal(*(getattr(each, ask)(observation) for each in (policy, fresh)))
        observation, *_ = env.step(actions)


def test_fine_tuning_keeps_the_networks_reward():
    pytest.importorskip("torch")
    from agents.ppo.fine_tuning import fine_tuned

    rewards = []

    def make_env(**options):
        env = battle_v0.vector_env(
            scenario="generated", max_cycles=2, **{"reward": "damage"} | options
        )
        rewards.append(options.get("reward"))
        return env

    fine_tuned(ppo.train(make_env, 1), make_env, [1, 2], 1, 0)
    assert rewards[-1] == "damage"


def test_a_network_of_a_pool_plays_that_pool(command):
    pytest.importorskip("torch")
    pool = {"scenario": ["siege:3", "training"], "reward": "killer", "max_cycles": 3}
    ppo.train(partial(battle_v0.vector_env, **pool), 1).save("pool.npz")
    assert command("evaluate", "pool.npz", "--episodes", 2, "--out", "scored")[0] == 0
    names = set(pd.read_csv("scored/episodes.csv")["scenario"])
    assert names == {"siege:3 + training, reward killer, max cycles 3"}
    assert command("watch", "pool.npz", "--save", "pool.replay")[0] == 0


def test_training_keeps_the_callers_opponent():
    pytest.importorskip("torch")
    rows = []

    def holding(observation):
        rows.append(len(observation["own_row"]))
        return observation["own_row"]

    ppo.train(partial(battle_v0.vector_env, scenario="mirror", opponent=holding, max_cycles=2), 1)
    assert rows[0] == 4  # the learner's, and not the check's one
