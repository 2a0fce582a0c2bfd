"""Every example in the README and the docs runs, and every link leads somewhere."""

import ast
import inspect
import re
import runpy
import shlex
from importlib import import_module
from itertools import takewhile
from pathlib import Path

import pandas as pd
import pygame
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Added to a command, to make it quick. Of two values for one option the last counts.
SMALL = {
    "transfer": "--seeds 1 --source-episodes 3 --episodes 2 --workers 1",
    "train": "--episodes 3 --workers 1",
    "evaluate": "--episodes 1",
    "compare": "--episodes 1 --workers 1",
    "baselines": "--seeds 1 --steps 1 --episodes 1 --workers 1",
    "roles": "--battles 1 --episodes 1",
    "record": "--episodes 2",
    "benchmark": "--seconds 0.01 --mappo-steps 0",
    "recover": "--datasets 1 --participants 6 --trials 4 --workers 1",
    "pac-table": "--trials 1 --unpruned 0 --workers 1",
    "search": "--horizon 2",
    "fit": "--workers 1 --model default",
    "lifelong": "--seeds 1 --battles 2 --battle-episodes 2 --switch-battles 1 --source-episodes 2"
    " --held-out 1 --budget 1 --scratch-episodes 1 --workers 1",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("wargus-lite")
    ]


def pages(having):
    return pytest.mark.parametrize("page", [*filter(having, PAGES)], ids=lambda page: page.name)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A scratch folder in which the project's assets have their usual path."""
    (tmp_path / "assets").symlink_to(ROOT / "assets")
    monkeypatch.chdir(tmp_path)


@pages(lambda page: blocks(page, "python"))
def test_python_examples_run(page, checkout):
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        if needed := re.match(r"# Needs (\w+)", block):
            pytest.importorskip(needed[1])
        exec(compile(block, page.name, "exec"), names)


def supply(arguments, command, shared):
    """Put a public or simulated file where an example of `fit` expects the reader's own."""
    for number, name in enumerate(takewhile(lambda word: not word.startswith("--"), arguments)):
        path = Path(name)
        if (shared / "human" / name).exists():
            path.symlink_to(shared / "human" / name)
        elif name in ("psychopy", "jspsych"):
            command("simulate", "--arms", 2, "--participants", 6, "--out", "bandit")
            rows = pd.read_csv("bandit/choices.csv")
            names = ("key_resp.keys", "outcome") if name == "psychopy" else ("response", "points")
            rows = rows.rename(columns=dict(zip(("state", "reward"), names, strict=True)))
            path.mkdir(exist_ok=True)
            for place, (who, own) in enumerate(rows.groupby("participant")):
                own.assign(diagnosis=place % 2, task="choice").to_csv(
                    path / f"{who}.csv", index=False
                )
        elif name == "pairs.csv":
            command("simulate", "--arms", 4, "--offered", 2, "--participants", 6, "--out", "pairs")
            rows = pd.read_csv("pairs/choices.csv").replace({"reward": {1: "win", 0: "loss"}})
            names = {"state": "chosen", "offered_1": "left", "offered_2": "right"}
            rows.rename(columns=names).to_csv(path, index=False)
        elif name != "simulated":
            command("simulate", "--participants", 6, "--seed", number, "--out", f"made/{path.stem}")
            rows = pd.read_csv(f"made/{path.stem}/judgments.csv")
            rows["participant"] = rows["participant"].astype(str) + path.stem
            if "subject" in arguments:
                rows = rows.rename(columns={"participant": "subject", "episode": "trial"})
            target = path if path.suffix else path / "judgments.csv"
            target.parent.mkdir(parents=True, exist_ok=True)
            rows.to_csv(target, index=False)


@pytest.mark.slow
@pages(commands)
def test_commands_run(page, checkout, command, monkeypatch, shared):
    close = pygame.event.Event(pygame.QUIT)
    monkeypatch.setattr(pygame.event, "get", lambda *_, **__: [close])
    monkeypatch.setattr(pygame.event, "wait", lambda *_: close)
    for block in blocks(page, "python"):
        if named := re.search(r"^# (\w+\.py)$", block, re.MULTILINE):
            Path(named[1]).write_text(block)
    for name, *arguments in commands(page):
        if name == "fit":
            supply(arguments, command, shared)
        if "--cluster" in arguments:  # test_long_runs starts a real one
            at = arguments.index("--cluster")
            del arguments[at : at + 2]
        network = name == "train" and not {"--method", "--network"}.isdisjoint(arguments)
        small = "--steps 1000 --workers 1" if network else SMALL.get(name, "")
        status, _, error = command(name, *arguments, *small.split())
        assert status == 0, error


@pages(commands)
def test_commands_use_options_that_exist(page, command):
    for name, *arguments in commands(page):
        status, usage, _ = command(name, "--help")
        assert status == 0
        assert {word for word in arguments if word.startswith("--")} <= set(
            re.findall(r"--[\w-]+", usage)
        )


@pages(Path.exists)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def public_names():
    rows = re.findall(r"^\| `([\w.]+)` \|(.*?)\|", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    return {module: re.findall(r"`(\w+)`", names) for module, names in rows}


@pytest.mark.parametrize(("module", "names"), public_names().items())
def test_the_listed_names_are_the_exported_ones_and_are_explained(module, names):
    library = module.rpartition(".")[2].replace("custom", "torch")
    if library in ("torchrl", "benchmarl", "torch"):
        pytest.importorskip(library)
    module = import_module(module)
    assert sorted(getattr(module, "__all__", [])) == sorted(names)
    for name in names:
        found = getattr(module, name)
        if inspect.isclass(found) or inspect.isfunction(found):
            assert not undescribed(found), name


def undescribed(public):
    """The arguments of a class or function, and a function's result, that its docstring omits."""
    source = ast.parse(inspect.getsource(public)).body[0]
    text = ast.get_docstring(source) or ""
    if inspect.isclass(public):
        if issubclass(public, Exception) or getattr(public, "_is_protocol", False):
            return [] if text else ["itself"]
        text += inspect.getdoc(public.__init__) or ""
    names = [name for name in inspect.signature(public).parameters if not name.startswith("_")]
    returns = inspect.isfunction(public) and ast.unparse(source.returns) not in ("None", "NoReturn")
    wanted = [rf"\b{name}\b[\w, ]*:" for name in names] + ["Returns:|Yields:"] * returns
    return [pattern for pattern in wanted if not re.search(pattern, text)]


def test_the_docs_import_public_names_only():
    examples = [path.read_text() for path in (ROOT / "docs/examples").glob("*.py")]
    public = public_names()
    for source in examples + [block for page in PAGES for block in blocks(page, "python")]:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith(("agents", "wargus")):
                for name in (alias.name for alias in node.names):
                    whole = name.endswith("_v0") or f"{node.module}.{name}" in public
                    assert whole or name in public[node.module]


@pages(lambda page: page.name != "trainers.md")  # which names the trainers' own
def test_the_source_files_that_a_page_names_exist(page):
    sources = [path.as_posix() for path in ROOT.glob("[adstw]*/**/*")]
    for name in re.findall(r"`([\w/]+/[\w.]*\.(?:py|toml))`", page.read_text()):
        assert any(source.endswith(name) for source in sources), name


@pytest.mark.parametrize(("name", "shown"), [("ablations", "Healing"), ("role_checks", "200")])
def test_the_scripts_behind_the_tables_run(name, shown, capsys):
    runpy.run_path(str(ROOT / "docs" / "examples" / f"{name}.py"))["main"](1)
    assert shown in capsys.readouterr().out
