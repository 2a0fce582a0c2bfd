import json
from pathlib import Path

import pandas as pd
import pytest

from wargus_lite.battle import FAMILIES, SPLITS
from wargus_lite.battle.replay import load_replay


def test_evaluate_prints_families_by_splits(command):
    code, printed, _ = command("evaluate", "expert", "--episodes", "2", "--out", "run")
    results = json.loads(Path("run/summary.json").read_text())["results"]
    assert code == 0
    assert [each["scenario"] for each in results] == [f"{f}:{s}" for f in FAMILIES for s in SPLITS]
    assert all(printed.count(f" {split} ") == 1 for split in SPLITS)
    lost = pd.read_csv("run/episodes.csv").groupby("scenario", sort=False)["units_lost"].mean()
    assert lost.tolist() == [each["mean_units_lost"] for each in results]


def test_units_lost_are_those_that_the_replay_shows_dead():
    from agents.evaluation import derive, evaluate
    from agents.loading import load_policy
    from wargus_lite import battle_v0
    from wargus_lite.battle.drawing import Viewer
    from wargus_lite.battle.replay import record_battle

    expert = load_policy("expert")
    played = evaluate(expert, battle_v0.vector_env(3, "siege"), 3)
    for episode, lost in enumerate(played.lost):
        env = battle_v0.gym_env("siege", record=True)
        recording = record_battle(env, expert, derive(0, "episode", episode)).recording
        viewer, team = Viewer(recording), set(recording.scenario.agents(0))
        assert lost == len(team & viewer.living(0).keys() - viewer.living(recording.cycles).keys())


def test_watch_plays_a_family_by_the_expert(command):
    arguments = "--difficulty", "easy", "--team-size", "6 - 7", "--save", "one.replay"
    assert "two-fronts:7 under fog" in command("watch", "two-fronts:7", *arguments)[1]
    assert load_replay("one.replay").label_names == ["escort", "guard", "siege"]


def test_a_network_keeps_its_team_size_and_takes_each_familys_fog(command, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("agents.ppo.training.CHECK_EPISODES", 2)
    arguments = "--method", "mappo", "--steps", "500", "--team-size", "5", "--self-play"
    assert command("train", "skirmish", *arguments, "--workers", "1", "--out", "run")[0] == 0
    places = (
        "--scenario",
        "siege:larger",
        "--scenario",
        "skirmish:held-out",
        "--scenario",
        "training",
    )
    _, printed, _ = command("evaluate", "run", *places, "--episodes", "2")
    assert "larger, team size 5" in printed
    assert "held-out, team size 5, mirrored" in printed


def test_a_saved_team_keeps_its_variant_and_an_impossible_split_is_left_out(command):
    arguments = "--episodes", "1", "--team-size", "17", "--no-fog", "--workers", "1"
    assert command("train", "skirmish:7", *arguments, "--out", "run")[0] == 0
    assert command("watch", "run", "--max-cycles", "2", "--save", "one.replay")[0] == 0
    code, printed, said = command("evaluate", "run", "--episodes", "1")
    assert (code, "team size 17" in printed, "larger is left out" in said) == (0, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("evaluate", "expert", "--team-size", "many"), "--team-size is a number or a range"),
        (
            ("evaluate", "expert", "--scenario", "siege:larger", "--team-size", "20"),
            "a team of 40, as larger has",
        ),
        (("evaluate", "roles", "--scenario", "training", "--difficulty", "hard"), "only for the"),
        (("train", "siege:held-out", "--method", "mappo"), "is for testing; train on siege"),
        (
            ("watch", "siege:new-enemies", "--defenders", "rush", "--save", "x"),
            "the very behaviours",
        ),
        (("evaluate", "expert", "--mirrored", "--difficulty", "hard"), "cannot be hard"),
        (("train", "siege"), "OLPOMDP takes one battle, such as siege:7"),
        (("record", "expert", "--scenario", "siege", "--mirrored"), "only skirmish"),
    ],
)
def test_refusals(command, arguments, message):
    code, _, said = command(*arguments)
    assert code
    assert message in " ".join(said.split())
