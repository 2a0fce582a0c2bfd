"""transfer, train, roles and evaluate, as a user runs them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from agents.common import storage
from agents.features.sets import FEATURE_SETS, TARGETS
from agents.roles import Team
from agents.roles.prior.prior import RolePrior


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def test_transfer_shows_the_gain_and_its_summary_follows_from_its_rows(command):
    arguments = "--seeds", 2, "--source-episodes", 900, "--episodes", 20, "--workers", 1
    status, printed, _ = command("transfer", *arguments, "--out", "run")
    assert status == 0
    assert "copy-by-type" in printed
    rows, measures = pd.read_csv("run/episodes.csv"), summary("run")["measures"]
    assert list(rows) == [
        "scenario",
        "method",
        "seed",
        "episode",
        "won",
        "return",
        "steps",
        "battle",
        "difficulty",
    ]
    assert len(rows) == 2 * (900 + 3 * 4 * 20)
    jumpstarts = rows[rows.episode <= 20].groupby(["scenario", "method"]).won.mean()
    for (scenario, method), rate in jumpstarts.items():
        assert measures[scenario][method]["jumpstart"]["mean"] == pytest.approx(rate)
    assert jumpstarts["transfer2", "roles"] > jumpstarts["transfer2", "scratch"] + 0.5
    for picture in "curves.png", "roles.png", "first-battle.gif":
        assert Path("run", picture).stat().st_size > 10_000
    assert (
        RolePrior.load(Path("run/priors/seed-1.npz")).count
        == summary("run")["roles"]["role_counts"][1]
    )


@pytest.mark.slow
def test_the_steps_run_singly(command):
    assert command("train", "training", "--episodes", 600, "--out", "source")[0] == 0
    team = Team.load("source/policies/seed-0.npz").units
    assert team.weights.shape == (6, 180)
    assert team.attention[5, :, 3:].sum() > 0.5  # the ballista shoots buildings
    assert "not a role prior" in command("train", "transfer2", "--prior", "source")[2]
    assert command("roles", "source", "--out", "prior")[0] == 0
    assert sum(sum(role["players"].values()) for role in summary("prior")["roles"]) == 6
    assert (
        command("train", "transfer2", "--prior", "prior", "--episodes", 5, "--out", "new")[0] == 0
    )
    assert set(pd.read_csv("new/episodes.csv").method) == {"roles"}
    maps = "--scenario", "training", "--scenario", "transfer2"
    assert command("evaluate", "source", "random", *maps, "--episodes", 20, "--out", "e")[0] == 0
    own, random, carried, _ = summary("e")["results"]
    assert own["win_rate"]["low"] > random["win_rate"]["high"]
    assert (own["carried_by_type"], carried["carried_by_type"]) == (False, True)
    assert command("watch", "source", "--save", "battle.replay")[1].startswith("training: ")
    status, _, error = command("watch", "transfer2", "--policy", "source", "--save", "no.replay")
    assert status == 1
    assert "trained for the units of training" in error


def test_evaluate_takes_a_users_function(command):
    Path("idle_team.py").write_text(
        "def act(seen):\n    return seen['observation'][..., 17].argmax(axis=-1)\n"
    )
    maps = "--scenario", "training", "--episodes", 3
    assert command("evaluate", "idle_team:act", *maps, "--out", "e")[0] == 0
    [result] = summary("e")["results"]
    assert (result["win_rate"]["mean"], result["mean_steps"]) == (0, 200)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train trainig", "did you mean 'training'"),
        ("train generated", "generated:7"),
        ("train training --episodes 0", "--episodes"),
        ("train training --step-size nan", "step_size"),
        ("train training --reward kills", "reward must be one of"),
        ("train training --prior damaged.npz", "damaged"),
        ("train training --out taken", "holds other files"),
        ("transfer --seeds many", "--seeds"),
        ("transfer --out taken", "holds other files"),
        ("roles taken", "holds none of"),
        ("roles narrow.npz", "its weights do not fit"),
        ("evaluate neerest", "did you mean 'nearest'"),
        ("evaluate nowhere:act", "cannot load"),
        ("evaluate roles --defenders lazy", "defenders must be one of"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(command, arguments, cause):
    Path("damaged.npz").write_bytes(b"PK\x03\x04 and no more")
    narrow = {"weights": np.zeros((1, 7)), "names": np.array(["archer_0"])}
    storage.save(Path("narrow.npz"), "team policy", 1, narrow)
    Path("taken").mkdir()
    Path("taken/episodes.csv").write_text("mine")
    status, _, error = command(*arguments.split())
    assert status != 0
    assert cause in error
    assert len(error.splitlines()) == 1
    assert Path("taken/episodes.csv").read_text() == "mine"


@pytest.mark.slow
def test_a_team_from_the_library_keeps_its_switches_and_its_level(command):
    arguments = "train", "generated:7", "--prior", "library", "--workers", 1
    command(*arguments, "--episodes", 200, "--out", "gentle")
    command(*arguments, "--episodes", 100, "--step-size", 5, "--out", "reckless")
    assert pd.read_csv("gentle/episodes.csv").won.mean() > 0.9
    assert pd.read_csv("reckless/episodes.csv").won.mean() < 0.5
    command("evaluate", "gentle", "reckless", "--scenario", "generated:7", "--out", "e")
    assert min(row["win_rate"]["mean"] for row in summary("e")["results"]) > 0.94
    assert command("evaluate", "gentle", "--scenario", "training", "--episodes", 2)[0] == 0
    assert command("roles", "gentle", "--sweeps", 1)[0] == 0


def test_a_team_and_its_prior_keep_their_options_unless_told_otherwise(command):
    command("train", "training", "--fog", "--reward", "team", "--episodes", 2, "--out", "run")
    Path("run/policies/seed-0.npz").rename("team.npz")
    command("roles", "team.npz", "--sweeps", 1, "--out", "prior")
    quick = "--scenario", "training", "--episodes", 1
    assert "fog" in command("evaluate", "team.npz", "prior", "roles", *quick, "--out", "e")[1]
    found = [(row["options"]["fog"], row["options"]["reward"]) for row in summary("e")["results"]]
    assert found == [(True, "team"), (True, "attackers"), (False, "attackers")]
    assert "fog" not in command("evaluate", "team.npz", "--no-fog", *quick)[1]
    assert "under fog" in command("watch", "team.npz", "--save", "a")[1]
    assert "under fog" in command("watch", "mirror", "--opponent", "prior", "--save", "b")[1]
    assert "under fog" not in command("watch", "team.npz", "--no-fog", "--save", "c")[1]
    assert "transfer1, fog" in command("train", "transfer1", "--prior", "prior", "--episodes", 1)[1]


def test_every_seed_of_a_run_is_scored(command):
    run = Path(__file__).parents[1] / "released/format-1/team"  # one seed learned, and one did not
    command("evaluate", run, "--scenario", "training", "--episodes", 10, "--out", "e")
    [result] = summary("e")["results"]
    assert [row["win_rate"]["mean"] for row in result["by_seed"]] == [1, 0]
    assert result["win_rate"]["mean"] == 0.5
    assert result["win_rate"]["low"] < 0.1
    assert pd.read_csv("e/episodes.csv").groupby("seed").size().to_dict() == {0: 10, 1: 10}
    assert "the first of 2 seeds" in command("watch", run, "--save", "a")[2]


def test_weights_of_another_feature_set_are_refused(command, monkeypatch):
    command("train", "training", "--episodes", 1, "--out", "run")
    monkeypatch.setitem(FEATURE_SETS, "targets", TARGETS._replace(stored_name="targets-edited"))
    for policy in "run", "library":
        assert "feature set" in command("evaluate", policy)[2]


def test_a_rerun_restores_damaged_files_and_keeps_edited_ones(command):
    arguments = "train", "training", "--episodes", 3, "--out", "run"
    command(*arguments)
    files = [Path("run", name) for name in ("policies/seed-0.npz", "curve.png", "summary.json")]
    whole = [file.read_bytes() for file in files]
    for file, content in zip(files, whole, strict=True):
        file.write_bytes(content[:200])
    Path("run/episodes.csv").write_text("mine")
    status, _, told = command(*arguments)
    assert (status, told.count("restored"), told.count("is kept")) == (0, 3, 1)
    assert [file.read_bytes() for file in files] == whole


@pytest.mark.filterwarnings("error")
def test_a_name_in_any_script_is_drawn_without_warnings(command):
    Path("戦場.toml").write_bytes(
        (Path(__file__).parents[2] / "assets/example-battle.toml").read_bytes()
    )
    assert command("train", "戦場.toml", "--episodes", 1, "--workers", 1)[0] == 0


def test_a_bugs_own_value_error_is_not_taken_for_bad_input(command):
    Path("buggy.py").write_text("def act(seen):\n    return int('one')\n")
    with pytest.raises(ValueError, match="invalid literal"):
        command("evaluate", "buggy:act", "--episodes", 1)
