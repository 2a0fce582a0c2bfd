"""study, simulate, fit and recover, as a user runs them."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from agents.behavioral.fitting import Method
from agents.behavioral.hierarchy import fit_hierarchical
from wargus_lite import uav_mission_v0

QUICK = "--folds", 2, "--starts", 1, "--workers", 1
MODELS = ["default", "default+weighting", "behavioral", "behavioral+weighting"]


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def test_a_whole_study_can_be_fitted(study, command):
    status, printed, _ = study([n % 101 for n in range(150)], "ann", "--participant", "ann")
    assert (status, "complete" in printed) == (0, True)
    table = pd.read_csv("ann/judgments.csv")
    endings = table.groupby("episode")["reward"].last()
    assert endings.index.tolist() == list(range(1, 21))
    assert set(endings) == {-1, 1}
    exact = uav_mission_v0.success_chances()
    expected = [
        exact[int(row.context[1]), int(row.context[3])][row.step] for row in table.itertuples()
    ]
    assert table["exact"].tolist() == pytest.approx(expected, abs=1e-4)

    assert command("fit", "ann", "--out", "fit", *QUICK)[0] == 0
    assert summary("fit")["heldout_unit"] == "episode"
    assert command("simulate", "--participants", 1, "--out", "simulated")[0] == 0
    assert pd.read_csv("simulated/judgments.csv").dtypes.equals(table.dtypes)
    assert command("fit", "ann", "simulated", "--out", "both", *QUICK)[0] == 0
    assert summary("both")["participants"] == 2


@pytest.mark.slow
def test_a_hierarchical_fit_through_its_checkpoints_is_the_one_from_python(command):
    command(
        "simulate", "--arms", 2, "--blocks", 2, "--spread", 0.5, "--model", "default", "--out", "a"
    )
    (file,) = set(Path("a").glob("*.csv")) - {Path("a/truth.csv")}
    models = "--model", "default", "--model", "two-rates"
    options = "--hierarchical", "--fix", "temperature=0.15", "--workers", 1, "--out", "fit"
    assert command("fit", file, *models, *options)[0] == 0
    method = Method(models=models[1::2], fixed={"temperature": 0.15})
    direct = fit_hierarchical(pd.read_csv(file), method)
    pd.testing.assert_frame_equal(pd.read_csv("fit/models.csv"), direct.table())


def test_a_folder_of_studies_is_fitted(study, command):
    for name in "p01", "p02":
        study(range(30, 70), f"answers/{name}", "--participant", name, "--trials", 4)
    assert command("fit", "answers", "--model", "default", "--out", "fit", *QUICK)[0] == 0
    assert summary("fit")["participants"] == 2


def test_a_closed_window_loses_nothing(study):
    options = "--participant", "007", "--trials", 3
    study([40] * 30, "unbroken", *options)
    assert "--participant 007" in study([40, 40], "broken", *options)[1]
    assert pd.read_csv("broken/judgments.csv")["judgment"].tolist() == [0.4, 0.4]
    assert not Path("broken/summary.json").exists()
    study([40] * 5, "broken", *options)
    study([40] * 30, "broken", *options)
    study([99] * 30, "broken", *options)  # finished, so it asks nothing
    assert Path("broken/judgments.csv").read_text() == Path("unbroken/judgments.csv").read_text()
    status, _, message = study([99], "broken", "--participant", "bob", "--trials", 3)
    assert (status, "holds another run" in message) == (1, True)


def test_simulate_then_fit(command):
    options = "--model", "default+weighting", "--learning-rate", 0.4, "--weighting", 0.5
    command("simulate", "--participants", 4, "--noise", 0.02, *options, "--out", "simulated")
    assert summary("simulated")["parameters"]["weighting"] == 0.5
    table = pd.read_csv("simulated/judgments.csv").rename(columns={"participant": "Who"})
    table["Who"] = table["Who"].replace("simulated-1", "=[red]$1")
    table.loc[[3, 9], "judgment"] = None
    table.assign(judgment=100 * table["judgment"]).to_csv("lab.csv", sep=";", decimal=",")

    options = "--participant", "who", "--per-participant", "--out", "fit", *QUICK
    status, printed, _ = command("fit", "lab.csv", *options)
    found = summary("fit")
    assert (status, list(found["models"]), found["selected"]) == (0, MODELS, "default+weighting")
    assert found["missed_judgments"] == 2
    assert "2 missed" in printed
    best = found["models"]["default+weighting"]
    assert best["parameters"] == pytest.approx({"learning_rate": 0.4, "weighting": 0.5}, abs=0.03)
    rows = pd.read_csv("fit/predictions.csv")
    assert ((rows["default+weighting"] - table["judgment"]) ** 2).sum() == pytest.approx(
        best["ssd"]
    )
    heldout = pd.read_csv("fit/heldout.csv")
    assert heldout["default+weighting"].sum() == pytest.approx(best["heldout_ssd"])
    assert heldout["participant"][0] == "'=[red]$1"
    assert len(pd.read_csv("fit/participants.csv")) == len(found["per_participant"]) == 16
    assert Path("fit/fit.png").read_bytes().startswith(b"\x89PNG")


def test_fit_choices(command):
    rows = [(who, trial, "ab"[trial % 7 < 2], trial % 3) for who in "pq" for trial in range(30)]
    pd.DataFrame(rows, columns=["participant", "episode", "state", "reward"]).to_csv("c.csv")
    status, printed, _ = command("fit", "c.csv", "--fix", "temperature=50", "--out", "fit", *QUICK)
    assert (status, "no state has a neighbour" in printed) == (0, True)
    default = summary("fit")["models"]["default"]
    assert default["nats_per_choice"] == pytest.approx(0.693, abs=0.01)
    assert default["ssd"] is None


OWN = """
from agents.behavioral import Model, Parameter

def learn(values, step, p):
    values[step.state] += p.pace * (step.reward - values[step.state])

model = Model("$own$", {"pace": Parameter(0, 1)}, learn)
"""


def test_an_own_model_from_simulation_to_a_comparison_of_groups(command):
    Path("mine.py").write_text(OWN)
    for folder, pace in ("data/slow", 0.1), ("data/quick", 0.7):
        options = "--arms", 2, "--participants", 8, "--spread", 0.2, "--set", f"pace={pace}"
        command("simulate", "--model", "mine.py:model", *options, "--out", folder)
    assert pd.read_csv("data/slow/truth.csv")["pace"].between(0.05, 0.2).all()
    options = "--participant", "folder+participant", "--group", "folder", "--out", "fit"
    options += "--model", "mine.py:model", "--model", "perseveration", "--workers", 1
    status, printed, _ = command("fit", "data", *options)
    assert (status, "pace is lower in slow than in quick" in printed) == (0, True)
    assert summary("fit")["selected"] == "$own$"
    assert len(pd.read_csv("fit/individuals.csv").dropna()) == 16 * 5
    assert Path("fit/behaviour.png").read_bytes().startswith(b"\x89PNG")


def test_offers_and_words_from_a_simulation_to_the_fit(command):
    command("simulate", "--arms", 4, "--offered", 2, "--participants", 8, "--out", "made")
    table = pd.read_csv("made/choices.csv").rename(columns={"offered_1": "l", "offered_2": "r"})
    table.replace({"reward": {0: "lose", 1: "win"}}).to_csv("lab.csv", index=False)
    options = ["fit", "lab.csv", "--model", "default", "--out", "fit", *QUICK]
    assert "--value win=1" in command(*options)[2]
    assert "WORD=NUMBER" in command(*options, "--value", "win")[2]
    options += "--value", "Win=1", "--value", "lose=0"
    assert "add --offered l,r;" in command(*options)[2]
    assert "chance is 0.693" in command(*options, "--offered", "l,r")[1]
    assert summary("fit")["study_at_chance"] is False
    assert len(pd.read_csv("fit/chance.csv")) == 8


def test_recover(command):
    options = "--datasets", 1, "--participants", 8, "--noise", 0, "--workers", 1
    assert command("recover", *options, "--out", "check")[0] == 0
    found = summary("check")
    assert [found["confusion"]["selected"][model][model] for model in MODELS] == [1] * 4
    assert all(errors["rms_error"] < 0.01 for errors in found["parameters"].values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "absent.csv"], "absent.csv"),
        (["fit", "tiny.csv"], "a fit needs 10"),
        (["fit", "tiny.csv", "--fix", "forgetting"], "NAME=VALUE"),
        (["fit", "tiny.csv", "--fix", "alpha=1"], "choose from learning_rate"),
        (["fit", "tiny.csv", "--reward-range", 1, 0], "lower number to a higher"),
        (["fit", "tiny.csv", "--encoding", "klingon"], "no text encoding"),
        (["fit", "tiny.csv", "--hierarchical"], "takes 3 to 10,000 participants"),
        (["fit", "tiny.csv", "--model", "absent:model"], "cannot load absent:model"),
        (["fit", "tiny.csv", "--model", "math:pi"], "not an agents.behavioral.Model"),
        (["fit", "tiny.csv", "--skip", "other.csv"], "matches no file"),
        (["fit", "tiny.csv", "--rename", "x"], "OLD=NEW"),
        (["simulate", "--spread", -1], "spread must lie"),
        (["simulate", "--set", "temperature=1"], "add --arms"),
        (["recover", "--model", "perseveration"], "a model of choices"),
        (["simulate", "--model", "best"], "choose from default"),
        (["simulate", "--model", "default", "--forgetting", 0.5], "has no forgetting"),
        (["simulate", "--noise", "nan"], "noise must lie"),
        (["simulate", "--participants", 10_000, "--trials", 1000], "the limit is 2,000,000"),
        (["simulate", "--path", "0,0 2,2"], "jumps"),
        (["simulate", "--predator", "-1,0"], "takes sectors"),
        (["study", "--participant", " "], "needs a name"),
    ],
)
def test_bad_input_gets_one_line(command, arguments, message):
    Path("tiny.csv").write_text("participant,episode,reward,judgment\na,1,0,0.5\na,2,1,0.5\n")
    status, _, printed = command(*arguments)
    assert status == 1
    assert printed.splitlines()[-1].startswith("error:")
    assert message in printed.splitlines()[-1]


def test_edited_answers_are_not_continued_but_a_spreadsheets_copy_is(study):
    options = "--participant", "ann", "--trials", 3
    study([40, 7.5], "ann", *options)
    table = pd.read_csv("ann/judgments.csv")
    table.assign(x=3).to_csv("ann/judgments.csv", index=False)
    assert "has been edited" in study([40], "ann", *options)[2]
    table.to_csv("ann/judgments.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")
    study([60], "ann", *options)
    assert pd.read_csv("ann/judgments.csv")["judgment"].tolist() == [0.4, 0.075, 0.6]


def test_no_answer_is_lost_while_a_spreadsheet_holds_the_table(study, monkeypatch):
    options = "--participant", "ann", "--trials", 3
    study([40] * 30, "unbroken", *options)
    study([40, 40], "held", *options)

    def refuse(*_):
        raise PermissionError(13, "The file is being used by another process")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refuse)
        status, printed, _ = study([40] * 30, "held", *options)
    assert (status, "Close it" in printed) == (0, True)
    assert "complete" in study([], "held", *options)[1]
    assert Path("held/judgments.csv").read_text() == Path("unbroken/judgments.csv").read_text()


def test_a_name_like_a_formula_survives_the_study_and_the_fit(study, command):
    study([n % 101 for n in range(60)], "one", "--participant", "=1+1", "--trials", 6)
    assert command("fit", "one", "--per-participant", "--out", "fit", *QUICK)[0] == 0
    assert summary("fit")["per_participant"][0]["participant"] == "=1+1"
    assert set(pd.read_csv("fit/predictions.csv")["participant"]) == {"'=1+1"}


def test_the_options_that_a_refusal_suggests_settle_it(command):
    command("simulate", "--participants", 3, "--out", "made")
    table = pd.read_csv("made/judgments.csv")
    table.loc[[3, 9], "reward"] = -999, -998
    table.to_csv("lab.csv", index=False)
    status, _, error = command("fit", "lab.csv")
    assert (status, "line 5" in error) == (1, True)
    advice = " ".join(re.findall(r"--missing \w+=-\d+", error)).split()
    assert command("fit", "lab.csv", *advice, *QUICK)[0] == 0
