"""Whatever becomes of the terminal, a command keeps its work."""

import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from agents.benchmark import probes
from agents.common.errors import shell_word
from wargus_lite.battle.replay import load_replay
from wargus_lite_scripts import terminal
from wargus_lite_scripts.__main__ import COMMANDS

JUDGMENTS = Path(__file__).parents[1] / "released/format-1/judgments.csv"
WORK = {
    "solve": ["solve", "dec-tiger", "--horizon", "2"],
    "search": ["search", "tiger", "--horizon", "2"],
    "fit": ["fit", str(JUDGMENTS), "--folds", "2", "--starts", "1"],
    "evaluate": ["evaluate", "roles", "--scenario", "training", "--episodes", "1"],
}


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_an_encoding_without_arrows_or_greek_prints_everything(command, monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding))
    for name in COMMANDS:
        assert command(name, "--help")[0] == 0
    for arguments in WORK.values():
        assert command(*arguments)[0] == 0
    stream.flush()
    assert b"alpha learning_rate" in stream.buffer.getvalue()
    assert b"-> listen" in stream.buffer.getvalue()


@pytest.mark.parametrize("name", WORK)
def test_results_are_saved_before_they_are_printed(command, monkeypatch, name):
    class Watchful(io.StringIO):
        def write(self, text):
            assert Path("run/summary.json").exists() or (name == "fit" and "SSD" not in text)
            return super().write(text)

    monkeypatch.setattr(sys, "stdout", stream := Watchful())
    assert command(*WORK[name], "--out", "run")[0] == 0
    assert stream.getvalue()


def test_a_closed_pipe_ends_nothing(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    line = [sys.executable, "-m", "wargus_lite_scripts", *WORK["fit"], "--out", tmp_path]
    assert subprocess.run(line, stdout=writer, stderr=writer).returncode == 0
    assert (tmp_path / "summary.json").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no hang-up")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_hang_up_or_sigterm_saves_the_replay_as_ctrl_c_does(command, monkeypatch, name):
    def run(game, _):
        game.step()
        signal.raise_signal(getattr(signal, name))

    monkeypatch.setattr("wargus_lite.battle.windows.run", run)
    assert command("play", "--save", "a.replay")[0] == 128 + getattr(signal, name)
    assert load_replay("a.replay").recording.cycles == 30
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_what_differs_on_windows_as_simulated(monkeypatch):
    class Closed(io.StringIO):
        def write(self, _):
            raise OSError(22, "Invalid argument")

    terminal._Console(file=Closed()).print("lost")
    monkeypatch.setitem(sys.modules, "resource", None)
    monkeypatch.setattr("tracemalloc.start", lambda: None)
    assert probes._peak_memory() >= 0
    monkeypatch.setattr(sys, "platform", "win32")
    assert [shell_word(word) for word in (r"runs\a.csv", "my file")] == [r"runs\a.csv", '"my file"']
