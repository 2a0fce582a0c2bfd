"""The files of the second release open, and do what they did there. Never write them again."""

import shutil
import zlib
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from agents.common import storage
from agents.loading import load_policy
from agents.offline import read_episodes
from tests.released import play
from wargus_lite.battle.replay import load_replay

STORED = Path(__file__).with_name("format-2")
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="it needs PyTorch")


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("form", ["full", "shared"])
@pytest.mark.parametrize(
    "case",
    [pytest.param(case, marks=[needs_torch] * ("network" in case)) for case in play.CASES],
)
def test_a_policy_gives_the_probabilities_that_it_did(case, form):
    found = play.probabilities(*play.CASES[case], form)
    np.testing.assert_allclose(found, np.load("probabilities.npz")[case], atol=2e-5)


def test_policies_keep_their_options():
    assert load_policy("team").options == {"reward": "attackers", "fog": True}
    own = {"fog": True, "moves": True, "terrain": True, "difficulty": "easy", "defenders": "rush"}
    network = load_policy("network-siege")
    assert (network.scenario, network.options) == ("siege", own)
    assert network.content.battle.settings["reward"] == "killer"


@needs_torch
def test_a_network_that_kept_only_its_files_stem_plays_that_file(command):
    assert command("evaluate", "network-own", "--episodes", 1, "--out", "scored")[0] == 0
    assert pd.read_csv("scored/episodes.csv")["scenario"].tolist() == ["siege.toml"]


def test_a_replay_is_whole():
    replay = load_replay("skirmish.replay")
    events = replay.recording.events[["cycle", "value", "kind", "unit", "other", "x", "y"]]
    assert zlib.crc32(str(events.tolist()).encode()) == 1538614348
    assert (replay.label_names, replay.recording.cycles) == (["healer", "line"], 750)


def test_recorded_episodes_are_whole():
    [batch] = read_episodes("recorded")
    assert batch["observations"].shape == (2, 7, 11, 648)
    sums = {"observations": 7262.293, "state": 2898.528, "actions": 2188, "filled": 12}
    assert {name: batch[name].sum() for name in sums} == pytest.approx(sums)


def test_a_half_done_run_opens_and_is_not_mixed_with_this_codes_results(command):
    stretch = Path("half/.checkpoints/from-0/0.npz")
    status, _, message = command("train", "training", "--episodes", 500, "--out", "half")
    assert (status, "holds another run" in message) == (1, True)
    kept = storage.load(stretch, "checkpoint", 1)
    assert (kept["won"].sum(), kept["steps"].sum()) == (131, 31782)
    assert kept["weights"].sum() == pytest.approx(0.0599785851)
