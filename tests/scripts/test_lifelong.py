"""The lifelong command, at its smallest, and the library that ships."""

import json
from pathlib import Path

import pandas as pd
import pytest

from agents.roles.library.library import Library
from wargus_lite.battle import HELD_OUT_BATTLES, SPLITS, TRAINING_BATTLES


def test_lifelong_learns_from_training_battles_and_reports_on_held_out_ones(command):
    small = "--battles 6 --battle-episodes 9 --switch-battles 3 --source-episodes 600"
    test = "--seeds 1 --held-out 3 --budget 2 --scratch-episodes 3 --workers 1 --out run"
    assert command("lifelong", *small.split(), *test.split())[0] == 0
    rows, summary = pd.read_csv("run/heldout.csv"), json.loads(Path("run/summary.json").read_text())
    assert list(rows)[:4] == ["method", "seed", "scenario", "win_rate"]
    assert {"library", "copy-by-type", "scripted"} <= set(rows.method)
    assert set(rows.scenario) == {f"generated:{battle}" for battle in HELD_OUT_BATTLES[:3]}
    assert rows.episodes.max() == 2
    for method, rate in rows.groupby("method").win_rate.mean().items():
        assert summary["methods"][method]["win_rate"]["mean"] == pytest.approx(rate)
    assert (
        Library.load(Path("run/libraries/seed-0.npz")).role_sets[0].prior.count
        == summary["role_counts"][0]
    )


def test_a_family_is_tested_on_every_split_and_names_its_teacher(command):
    small = "--battles 3 --switch-battles 2 --seeds 1 --held-out 2 --budget 1 --workers 1"
    status, printed, _ = command(
        "lifelong", "--family", "two-fronts", *small.split(), "--out", "run"
    )
    assert (status, "taught by expert" in printed) == (0, True)
    rows = pd.read_csv("run/heldout.csv")
    assert set(rows.teacher) == {"expert"}
    for split, own in rows.groupby("split"):
        battles = SPLITS.get(split, HELD_OUT_BATTLES)[:2]
        assert set(own.scenario) == {f"two-fronts:{battle}" for battle in battles}
        assert {"library", "copy-by-type-switching", "one-role", "teacher"} <= set(own.method)
    assert set(rows.split) == {*SPLITS, "hard"}
    steps = json.loads(Path("run/summary.json").read_text())["steps"]
    assert 3 * 4 * 10 < steps["with the teacher"] <= 3 * 4 * 120
    assert (
        command(
            "train",
            "two-fronts:3",
            "--prior",
            "run",
            "--episodes",
            1,
            "--workers",
            1,
            "--out",
            "on",
        )[0]
        == 0
    )
    assert command("roles", "on", "--out", "prior")[0] == 0
    assert command("evaluate", "on", "prior", "--scenario", "two-fronts:3", "--episodes", 1)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--family seige", "is one of"),
        ("--teacher expret", "did you mean"),
        ("--network roles", "trained network"),
    ],
)
def test_bad_input_is_refused_before_any_work(command, arguments, cause):
    status, _, error = command("lifelong", *arguments.split(), "--out", "run")
    assert (status != 0, cause in error, Path("run").exists()) == (True, True, False)


def test_the_shipped_library_never_met_a_held_out_battle():
    sources = {
        name for role_set in Library.load().role_sets for name in role_set.prior.units.scenarios
    } - {"training"}
    assert len(sources) > 20
    assert all(int(name.partition(":")[2]) in TRAINING_BATTLES for name in sources)


def test_the_library_plays_at_once_and_starts_a_users_own_map(command):
    status, printed, _ = command("watch", "generated:7", "--save", "seven.replay")
    assert (status, "the team won" in printed) == (0, True)
    example = Path(__file__).parents[2] / "assets" / "example-battle.toml"
    assert command("train", example, "--prior", "library", "--episodes", 3, "--out", "own")[0] == 0
    assert len(pd.read_csv("own/episodes.csv")) == 3
