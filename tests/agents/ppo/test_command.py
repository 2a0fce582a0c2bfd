import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from agents import ppo
from wargus_lite.battle_v0 import vector_env

SHORT = "--method", "mappo", "--steps", "3000", "--workers", "1"


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr("agents.ppo.training._STRETCH", 1000)
    monkeypatch.setattr("agents.ppo.training.CHECK_EPISODES", 2)


def test_a_continued_run_equals_an_unbroken_one(command):
    arguments = "train", "mirror", *SHORT, "--self-play", "--fog", "--seeds", "2"
    assert command(*arguments, "--out", "whole")[0] == 0
    shutil.copytree("whole/.checkpoints", "cut/.checkpoints", ignore=lambda *_: ["stretch-2"])
    Path("cut/.checkpoints/stretch-1/1.npz").unlink()
    assert command(*arguments, "--out", "cut")[0] == 0
    for name in "policies/seed-1.npz", "updates.csv", "summary.json":
        assert Path("whole", name).read_bytes() == Path("cut", name).read_bytes()
    last = pd.read_csv("cut/updates.csv").groupby("seed")["env_steps"].last()
    assert json.loads(Path("cut/summary.json").read_text())["env_steps"] == last.sum() >= 6000


def test_self_play_meets_the_maps_ai_and_past_selves():
    opponents = []

    def make_env(**options):
        opponents.extend([options.get("opponent")] * options.get("info_state", False))
        return vector_env(scenario="mirror", fog=True, **options)

    network = ppo.train(make_env, 1500, settings=ppo.Settings(memory=4), self_play=True)
    assert [each and each.name for each in opponents] == [None, "past selves"] * 2
    assert network.network().memory == 4


def test_evaluate_and_watch_play_it_as_it_was_trained(command):
    assert command("train", "training", *SHORT, "--fog", "--moves", "--out", "run")[0] == 0
    _, printed, _ = command("evaluate", "run", "--scenario", "transfer1", "--episodes", "2")
    assert "transfer1, fog, moves" in printed
    _, printed, _ = command("watch", "run", "--max-cycles", "5", "--save", "one.replay")
    assert "training under fog" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*SHORT, "--episodes", "5"), "--episodes is for --method olpomdp"),
        (("--self-play",), "--self-play is for --method mappo or ippo"),
        ((*SHORT, "--self-play"), "the same units on both sides"),
        ((*SHORT, "--device", "abacus"), "cannot use the device 'abacus'"),
        ((*SHORT, "--learning-rate", "nan"), "the learning rate must"),
    ],
)
def test_an_impossible_mix_gets_one_line(command, arguments, message):
    code, _, error = command("train", "training", *arguments)
    assert code
    assert message in error


def test_a_missing_extra_is_named(command, monkeypatch):
    monkeypatch.setattr("agents.ppo.settings.find_spec", lambda _: None)
    assert "trainers extra" in command("train", "training", *SHORT)[2]
