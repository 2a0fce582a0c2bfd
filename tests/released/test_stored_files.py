"""Files that a release wrote open in every later one. The expected values are that release's own.

Never write `format-1` again: a new format gets a folder of its own.
"""

import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from agents.evaluation import evaluate
from agents.loading import load_policy
from wargus_lite import battle_v0
from wargus_lite.battle.replay import file, load_replay

STORED = Path(__file__).with_name("format-1")


@pytest.fixture(autouse=True)
def copies(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("policy", "on_training", "on_a_new_battle"),
    [
        ("team/policies/seed-0.npz", [107, 133, 160, 116, 147, 131], [153, 200, 74, 200, 68, 152]),
        ("prior.npz", [123, 138, 154, 129, 107, 127], [200, 187, 200, 191, 200, 200]),
        ("library.npz", [140, 147, 153, 140, 147, 153], [119, 66, 59, 116, 66, 101]),
    ],
)
def test_policies_play_the_episodes_that_they_did(tmp_path, policy, on_training, on_a_new_battle):
    for scenario, steps in ("training", on_training), ("generated:3", on_a_new_battle):
        env = battle_v0.vector_env(6, scenario)
        player = load_policy(tmp_path / policy, by_type=True).for_battle(env.metadata)
        # Without its `reseed`, all rows draw from one stream, as they did then.
        assert evaluate(player.__call__, env, 6).steps.tolist() == steps


def test_a_run_folder_gives_its_teams(command):
    assert "among 12 policies" in command("roles", "team", "--sweeps", 1)[1]
    assert command("watch", "team", "--save", "new.replay")[1].startswith("training: the team won")


def test_a_replay_is_whole_and_its_scenario_and_prior_play_it_again(command):
    command("watch", "scenario.toml", "--policy", "prior.npz", "--save", "new.replay")
    for replay in map(load_replay, ["battle.replay", "new.replay"]):
        events = replay.recording.events[["cycle", "value", "kind", "unit", "other", "x", "y"]]
        assert zlib.crc32(str(events.tolist()).encode()) == 541839154
        assert (replay.recording.cycles, replay.recording.winner) == (2610, 0)
        assert replay.recording.scenario.kinds[7] == "ogre"
        assert replay.label_names == ["role 3 (archer)", "role 4 (ballista)"]
        assert replay.probabilities.shape == (87, 7, 11)


def test_judgments_give_the_same_fit(command):
    assert command("fit", "judgments.csv", "--out", "fit", "--workers", 1)[0] == 0
    models = json.loads(Path("fit/summary.json").read_text())["models"]
    losses = [model["ssd"] for model in models.values()]
    assert losses == pytest.approx([2.38577, 1.96534, 2.31481, 1.88799], abs=1e-4)


def test_a_half_finished_study_goes_on(study):
    status, printed, _ = study([50] * 20, "study", "--participant", "p01", "--trials", 4)
    assert (status, "complete" in printed) == (0, True)
    answers = pd.read_csv("study/judgments.csv")
    assert answers["judgment"][:9].tolist() == [0.8, 0.75, 0.6, 0.55, 0.95, 0.4, 0.3, 0.1, 0.5]
    assert answers["episode"].max() == 4


def test_a_half_finished_study_is_found_in_its_default_folder(study):
    shutil.move("study", "results/study-0123abcd")
    study([50], None, "--participant", "p01", "--trials", 4)
    assert [path.name for path in Path("results").iterdir()] == ["study-0123abcd"]
    assert len(pd.read_csv("results/study-0123abcd/judgments.csv")) == 9


def test_a_team_takes_its_options_from_its_run(command):
    record = Path("team/.checkpoints/run.json")
    record.write_text(record.read_text().replace('"fog": false', '"fog": true'))
    assert "under fog" in command("watch", "team/policies/seed-0.npz", "--save", "a")[1]


def test_a_replay_opens_after_units_gain_a_field(monkeypatch):
    wider = np.dtype([*file.PLACEMENT.descr, ("mana", "<i2")])
    monkeypatch.setattr(file, "PLACEMENT", wider)
    assert not load_replay(STORED / "battle.replay").recording.scenario.units["mana"].any()
