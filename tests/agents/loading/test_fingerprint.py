"""A run of a user's function goes on if the function is unchanged, and only then."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from agents.loading import load_policy
from agents.offline import read_episodes
from wargus_lite.battle_v0 import gym_env

POLICY = """
import os, random
import numpy as np
from own_helper import choose

{setup}

def act(observation):
    if os.path.exists("stop") and os.path.exists("data/episodes/00000000.npz"):
        raise KeyboardInterrupt
    return choose(observation["action_mask"] * (1 + {scores}))
"""
HELPER = "def choose(scores):\n    return scores.argmax(-1)\n"
SIZE = "observation['action_mask'].shape"
FUNCTIONS = {
    "held weights": ("W = np.load('w.npy')", "W[0]"),
    "weights read in each call": ("", "np.load('w.npy')[0]"),
    "global draws": ("", f"np.load('w.npy')[0] + np.random.rand(*{SIZE}) * random.random()"),
    "own draws": ("rng = np.random.default_rng()", f"np.load('w.npy')[0] + rng.random({SIZE})"),
    "fresh draws": ("W = np.load('w.npy')", f"W[0] + np.random.default_rng().random({SIZE})"),
}


@pytest.fixture
def record(command, monkeypatch, tmp_path):
    monkeypatch.setattr("agents.offline.recording._MOST_A_FILE", 2)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    Path("own_helper.py").write_text(HELPER)
    np.save("w.npy", np.random.default_rng(0).random((2, len(gym_env().metadata["action_names"]))))

    def run(out="data"):
        options = "--max-cycles", "6", "--episodes", "4", "--workers", "1", "--out", out
        try:
            return command("record", "own_policy:act", *options)
        finally:  # as in a new process
            del sys.modules["own_policy"], sys.modules["own_helper"]

    return run


def write_policy(kind):
    setup, scores = FUNCTIONS[kind]
    Path("own_policy.py").write_text(POLICY.format(setup=setup, scores=scores))


@pytest.mark.parametrize("kind", FUNCTIONS)
def test_an_interrupted_recording_is_read_and_goes_on_only_unchanged(record, kind):
    write_policy(kind)
    Path("stop").touch()
    assert record()[0] == 130
    Path("stop").unlink()
    with pytest.warns(UserWarning, match="incomplete"):
        assert len(next(read_episodes("data"))["won"]) == 2
    weights = np.load("w.npy")
    np.save("w.npy", 1 - weights)
    assert "holds another run" in record()[2]
    np.save("w.npy", weights)
    status, _, said = record()
    assert status == 0
    assert ("plays differently" in said) == (kind == "fresh draws")
    if kind != "fresh draws":
        record("unbroken")
        np.testing.assert_equal(*(list(read_episodes(out)) for out in ("data", "unbroken")))


def test_a_change_that_does_not_show_in_its_play_is_refused_too(record):
    write_policy("held weights")
    record()
    Path("own_helper.py").write_text(HELPER + "RARE_CASE = 1\n")
    assert "holds another run" in record()[2]
    Path("own_helper.py").write_text(HELPER)
    assert record()[0] == 0
    np.save("w.npy", np.load("w.npy") + np.array([[0], [1e-9]]))
    assert "holds another run" in record()[2]


def test_a_files_function_reaches_a_process_that_has_not_loaded_it(tmp_path):
    (tmp_path / "own.py").write_text("def act(observation):\n    return 7\n")
    policy = load_policy(f"{tmp_path / 'own.py'}:act")
    sent = pickle.dumps(policy)
    del sys.modules[policy.content.__module__]
    assert pickle.loads(sent).content(None) == 7
