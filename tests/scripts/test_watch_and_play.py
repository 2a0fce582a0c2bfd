import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pygame
import pytest
from imageio.v3 import imread

from agents.common import storage
from agents.evaluation import derive
from tests.wargus_lite.battle.support import (
    KNIGHT,
    SKIRMISH,
    Hands,
    drag_events,
    key_events,
)
from wargus_lite import tiger_v0
from wargus_lite.battle import windows
from wargus_lite.battle.drawing import Viewer
from wargus_lite.battle.replay import load_replay
from wargus_lite.battle.types import Event

QUICK = "--policy", "roles", "--max-cycles", 3


@pytest.fixture
def person(monkeypatch):
    """Set a generator of events, one list a frame, to work the real window loop."""

    def install(script):
        run = windows.run

        def scripted(stage, title):
            frames = script(stage)
            monkeypatch.setattr(pygame.event, "get", lambda: next(frames))
            run(stage, title)

        monkeypatch.setattr(windows, "run", scripted)

    return install


def test_a_picture_shows_the_step_asked_for_or_that_with_most_attacks(command):
    said = command("watch", "--policy", "nearest", "--save", "a.replay", "--export", "a.png")[2]
    recording = load_replay("a.replay").recording
    attacks = Counter(e["cycle"] // 30 + 1 for e in recording.events if e["kind"] == Event.SWING)
    assert f"step {max(attacks, key=attacks.get)} " in said
    assert 2000 < max(imread("a.png").shape) < 2400
    command("watch", "a.replay", "--step", 7, "--tile", 12, "--export", "b.png")
    assert np.array_equal(imread("b.png"), Viewer(recording, 12).frame(7 * 30))


def test_a_finite_games_picture_is_its_frame_at_four_times_the_size(command):
    command("solve", "tiger", "--out", "run")
    assert "step 3 " in command("watch", "run", "--export", "last.png")[2]
    assert "between 0 and 3" in command("watch", "run", "--step", 4, "--export", "no.png")[2]
    command("watch", "run", "--step", 0, "--export", "first.png")
    env = tiger_v0.gym_env(render_mode="rgb_array")
    env.reset(seed=derive(0, 0))
    shrunk = imread("first.png").reshape(336, 4, 480, 4, 3).mean(axis=(1, 3))
    assert np.abs(shrunk - env.render()).mean() < 3
    assert not np.array_equal(imread("first.png"), imread("last.png"))


def test_a_replay_outlives_its_scenario_file_and_exports_the_same_video(command):
    Path("map.toml").write_text(SKIRMISH)
    video = "--speed", 32, "--tile", 10, "--export"
    status, told, _ = command("watch", "map.toml", *QUICK, "--save", "a.replay", *video, "a.gif")
    assert (status, told) == (0, "map: time ran out after 3 steps\n")
    Path("map.toml").unlink()
    Path("a.replay").rename("renamed")
    assert command("watch", "renamed", *video, "b.gif")[:2] == (0, told)
    assert Path("a.gif").read_bytes() == Path("b.gif").read_bytes()
    assert iio.imread("a.gif", index=0).shape[:2] == (106, 400)


def test_the_seed_decides_the_battle(command):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        command(
            "watch",
            "mirror",
            "--policy",
            "random",
            "--opponent",
            "nearest",
            "--fog",
            "--moves",
            "--seed",
            seed,
            "--save",
            name,
        )
    a, b, c = (load_replay(name) for name in "abc")
    assert a.fog and a.about == "policy random, against nearest, seed 1"
    assert a.recording.events.tolist() == b.recording.events.tolist() != c.recording.events.tolist()


def test_a_saved_team_plays_its_own_map_and_the_replay_keeps_its_folder_private(command):
    command("train", "transfer1", "--episodes", 1, "--workers", 1, "--out", "private")
    path = "private/policies/seed-0.npz"
    assert command("watch", path, "--max-cycles", 2, "--save", "a")[0] == 0
    replay = load_replay("a")
    assert replay.recording.scenario.name == "transfer1"
    assert replay.about == "policy seed-0.npz, seed 0"
    assert np.allclose(replay.probabilities.sum(axis=2), 1, atol=0.01)


@pytest.mark.parametrize("how", [("teller:act",), ("training", "--policy", "teller:act")])
def test_a_users_own_policy_is_watched_with_its_roles(command, how):
    Path("teller.py").write_text(
        """
class Teller:
    def reset(self):
        self.calls = 0

    def __call__(self, observation):
        self.calls += 1
        return observation["observation"][..., 17].argmax(axis=-1)

    def roles(self, observation):
        return [f"role {self.calls}"] * len(observation["action_mask"])

act = Teller()
"""
    )
    options = "--opponent", "teller:act", "--max-cycles", 2, "--save", "a"
    assert command("watch", *how, *options)[0] == 0
    assert load_replay("a").labels[:, 0].tolist() == ["role 1", "role 2"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("watch", *QUICK, "--save", "a"),
        ("watch", *QUICK, "--export", "a.mp4"),
        ("watch", *QUICK, "--export", "a.png"),
        ("play", "--save", "a"),
    ],
)
def test_nothing_is_overwritten_unasked(command, arguments):
    path = Path(arguments[-1])
    path.write_text("mine")
    status, _, error = command(*arguments)
    assert status == 1 and "--overwrite" in error and path.read_text() == "mine"
    if arguments[0] == "watch":
        assert command(*arguments, "--overwrite")[0] == 0 and path.stat().st_size > 1000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("watch trainig --policy roles --save b", "did you mean 'training'"),
        ("watch gone.replay --save b", "there is no file gone.replay"),
        ("watch cut.replay --save b", "cut.replay is damaged"),
        ("watch cut.npz --save b", "cut.npz is damaged"),
        ("watch a.replay --seed 0 --save b", "--seed does not apply"),
        ("watch policy.npz --policy roles --save b", "give one"),
        ("watch --policy nobody --save b", "nobody"),
        ("watch --export b.avi", "must end in .gif or .mp4"),
        ("watch --step 2 --export b.gif", "--export X.png"),
        ("watch --policy roles --max-cycles 3 --step 4 --export b.png --save b", "between 0 and 3"),
        ("watch --export a.replay/b.gif", "not a folder"),
        ("watch --save b.gif", "--export b.gif"),
        ("watch --speed nan --export b.gif", "--speed"),
        ("play --opponent nearest --defenders rush", "not both"),
        ("play --defenders sleepy", "defenders"),
        ("play a.replay", "a.replay"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, arguments, message):
    command("watch", *QUICK, "--save", "a.replay")
    storage.save(Path("policy.npz"), "policy", 1, {})
    for name in ("cut.replay", "cut.npz"):
        Path(name).write_bytes(Path("a.replay").read_bytes()[:900])
    before = set(Path().iterdir())
    status, _, error = command(*arguments.split())
    assert status and message in error and error.count("\n") == 1
    assert set(Path().iterdir()) == before


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
@pytest.mark.parametrize("name", ["watch", "play"])
def test_without_a_display_they_name_the_export_option(name):
    bare = {
        key: value for key, value in os.environ.items() if "SDL" not in key and "DISPLAY" not in key
    }
    line = [sys.executable, "-m", "wargus_lite_scripts", name]
    result = subprocess.run(line, env=bare, capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert "no display" in result.stderr and "--export" in result.stderr


def test_watch_runs_in_a_window_until_it_is_closed(command, person):
    def script(stage):
        while not stage.paused:
            yield []
        assert stage.cycle == 120
        yield [pygame.Event(pygame.QUIT)]

    person(script)
    assert command("watch", *QUICK, "--speed", 32)[:2] == (
        0,
        "training: time ran out after 3 steps\n",
    )


@pytest.mark.parametrize("interrupted", [False, True])
def test_play_keeps_the_battle_that_was_played_against_a_policy(command, person, interrupted):
    def script(stage):
        knight = Hands(stage).unit(KNIGHT)
        yield key_events(pygame.K_a) + drag_events(knight, knight, pygame.BUTTON_RIGHT)
        yield key_events(pygame.K_RIGHT) * 2
        if interrupted:
            raise KeyboardInterrupt
        yield key_events(pygame.K_q)

    person(script)
    Path("map.toml").write_text(SKIRMISH)
    _, told, _ = command("play", "map.toml", "--opponent", "nearest", "--save", "a.replay")
    assert told == "map: left unfinished after 2 steps\n"
    events = load_replay("a.replay").recording.events
    aims = dict(events[events["kind"] == Event.AIM][["unit", "other"]].tolist())
    assert [aims[row] for row in range(3)] == [KNIGHT] * 3
    assert aims[KNIGHT] < KNIGHT  # its own AI would not have noticed anyone yet
