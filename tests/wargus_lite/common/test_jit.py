"""Compiled code: without a writable place, from two processes at once, edited and damaged."""

import errno
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

ROOT = Path(__file__).parents[3]
BATTLE = """
from wargus_lite import battle_v0
env = battle_v0.gym_env()
env.reset(seed=0)
print(sum(env.step([6] * 6)[0]["observation"].sum() for _ in range(12)))
"""
TIGER = """
from wargus_lite import tiger_v0
env = tiger_v0.gym_env()
print([(env.reset(seed=seed), env.step(1))[1][1] for seed in range(20)])
"""
GAMES = [pytest.param(TIGER, id="tiger"), pytest.param(BATTLE, id="battle", marks=pytest.mark.slow)]


@pytest.fixture
def installed(tmp_path):
    for package in "wargus_lite", "agents":
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pyc*"))
    return tmp_path


def launch(program, folder, **variables):
    """Python, with the packages of `folder` and no cache but what `variables` name."""
    kept = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    check = f"\nimport wargus_lite; assert wargus_lite.__file__.startswith({str(folder)!r})"
    return subprocess.Popen(
        [sys.executable, "-c", program + check],
        cwd=folder,
        env=kept | {key: str(value) for key, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """What it printed, and whether it said that it was compiling."""
    printed, messages = process.communicate()
    assert process.returncode == 0, messages
    return printed, "compiling" in messages


def seal(folder):
    """Put a file where each cache would go, which stops even the superuser."""
    for parent in {source.parent for source in folder.rglob("*.py")}:
        (parent / "__pycache__").touch()


@pytest.mark.parametrize("game", GAMES)
def test_two_processes_compile_at_once_in_a_read_only_installation(installed, game):
    seal(installed)
    home = {"HOME": installed / "home", "XDG_CACHE_HOME": installed / "home"}
    first, second = map(finish, [launch(game, installed, **home) for _ in range(2)])
    assert first[0] == second[0]
    assert first[1] or second[1]
    assert finish(launch(game, installed, **home)) == (first[0], False)


@pytest.mark.parametrize(
    "program",
    [
        TIGER,
        pytest.param(BATTLE, marks=pytest.mark.slow),
        *(f"import agents.{name}" for name in ("behavioral.rule", "mces", "olpomdp", "scripted")),
    ],
    ids=lambda program: program.split("import ")[1].split()[0],
)
def test_neither_installation_nor_home_need_be_writable(installed, program):
    seal(installed)
    (installed / "home").touch()
    (scratch := installed / "scratch").mkdir()
    home = {"HOME": installed / "home", "XDG_CACHE_HOME": installed / "home"}
    finish(launch(program, installed, TMPDIR=scratch, **home))
    assert not any(scratch.iterdir())


SIDES = [("wargus_lite.common.jit", "rule"), ("agents.common.jit", "part")]


@pytest.mark.parametrize(("jit", "part"), SIDES)
def test_an_edit_to_a_constant_two_imports_away_is_compiled(installed, jit, part):
    (installed / "toy/inner").mkdir(parents=True)
    (installed / "toy/whole.py").write_text(
        f"from toy.inner import (\n    part,\n)\nfrom {jit} import kernel\n"
        "@kernel\ndef ask():\n    return part.answer()\n"
    )
    (installed / "toy/inner/part.py").write_text(
        f"from ..figures import ANSWER\nfrom {jit} import {part}\n"
        f"@{part}\ndef answer():\n    return ANSWER\n"
    )
    program = "from toy.whole import ask; print(ask(), sum(ask.stats.cache_hits.values()))"
    for answer, cache_hits in (1, 0), (1, 1), (22, 0):
        (installed / "toy/figures.py").write_text(f"ANSWER = {answer}\n")
        assert finish(launch(program, installed))[0] == f"{answer} {cache_hits}\n"


def test_flipping_the_sign_of_olpomdps_update_takes_effect(installed):
    program = """
import numpy as np, pettingzoo
from agents.olpomdp import ParallelBatch, learn
envs = ParallelBatch([pettingzoo.make("parallel", "classic/rps-v2", max_cycles=1)])
features = envs.linear_features()
weights = learn(envs, features, np.zeros((1, 2, features.size)), 1, [1]).weights
print(weights[0, 0].tolist())
"""
    before = json.loads(finish(launch(program, installed))[0].splitlines()[-1])
    source = installed / "agents/olpomdp/gradient.py"
    source.write_text(source.read_text().replace("+= step * traces", "+= -step * traces"))
    after = json.loads(finish(launch(program, installed))[0].splitlines()[-1])
    assert any(before)
    assert after == [-weight for weight in before]


def test_each_side_compiles_in_one_place_by_the_same_digest():
    sources = [*ROOT.glob("wargus_lite/**/*.py"), *ROOT.glob("agents/**/*.py")]
    compiling = [path for path in sources if re.search(r"(from|import) numba", path.read_text())]
    modules = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in compiling]
    assert {name.rpartition(".")[0] + ".jit" for name in modules} == {jit for jit, _ in SIDES}
    for name in "source_digest.py", "kernel_cache.py", "linking.py":
        first, second = (path.read_text() for path in sources if path.name == name)
        assert first == second


@pytest.fixture(params=[jit for jit, _ in SIDES])
def start(request, tmp_path, monkeypatch):
    """Loads a kernel anew, as another process would, and tells whether its cache served."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    source = tmp_path / "toy.py"
    source.write_text(f"from {request.param} import kernel\n@kernel\ndef twice(x): return 2 * x\n")

    def started(number=21):
        twice = runpy.run_path(source, run_name="toy")["twice"]
        assert twice(number) == 2 * number
        return bool(twice.stats.cache_hits)

    monkeypatch.setitem(sys.modules, "toy", ModuleType("toy"))
    return started


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again(start, tmp_path, suffix):
    assert not start()
    [file] = tmp_path.rglob(f"*.{suffix}")
    whole = file.read_bytes()
    half = len(whole) // 2
    flipped = whole[:half] + bytes([whole[half] ^ 1]) + whole[half + 1 :]
    for damaged in b"", whole[:half], bytes(len(whole)), flipped:
        file.write_bytes(damaged)
        assert [start(), start()] == [False, True]


def test_a_full_disk_stops_nothing_and_leaves_no_wrong_entry(start, tmp_path, monkeypatch):
    def replace(scratch, path, real=os.replace):
        if path.endswith(".nbc"):
            raise OSError(errno.ENOSPC, "No space left on device")
        real(scratch, path)

    start(21)
    next(tmp_path.rglob("*.nbi")).write_bytes(b"")
    with monkeypatch.context() as full:
        full.setattr(os, "replace", replace)
        assert not start(0.25)  # the index now names the file with the code for whole numbers
    assert [start(0.25), start(0.25)] == [False, True]
