import json
import signal
from pathlib import Path

import pytest

from wargus_lite.tabular.exact import beliefs
from wargus_lite_scripts import search

MODELS = Path(__file__).parents[1] / "wargus_lite/tabular/models"


def summary(folder="out"):
    return json.loads(Path(folder, "summary.json").read_text())


@pytest.mark.parametrize(
    ("arguments", "kind", "value"),
    [
        (["dec-tiger"], "Decentralised optimum", 5.1908125),
        (["dec-tiger", "--centralized", "--horizon", 2], "Centralised optimum", 10.815),
        (["wargus_lite/Tiger-v0"], "Best response to listener", 2.72),
        (["tiger", "--horizon", 2, "--discount", 0.5], "Best response to listener", -1.5),
        (["tiger", "--rivalry", 0.5, "--public-growl", "--opponent", "eager"], "eager", 1.25),
        (["uav-pursuit", "--opponent", "low"], "Best response to low", 1),
        ([MODELS / "ladder.MDP", "--horizon", 1], "Optimum", 1.5),
    ],
)
def test_solve(command, arguments, kind, value):
    status, printed, _ = command("solve", *arguments, "--out", "out")
    assert status == 0
    assert kind in printed
    assert summary()["value"] == pytest.approx(value)


def test_solve_draws_the_policy_and_mentions_an_unused_discount(command):
    _, printed, messages = command("solve", MODELS / "relay.dpomdp", "--out", "out")
    assert "Policy of courier" in printed
    assert "--discount 0.9" in messages
    assert summary()["policy"]["clerk"][0] == {"action": "0", "next": {"quiet": 1}}


def test_search_draws_a_tree_and_states_its_certificate(command):
    status, printed, messages = command("search", "tiger", "--out", "out")
    found = summary()
    assert status == 0
    assert "growl-left silence → open-right" in printed
    assert "5.5 reward units" in " ".join(printed.split())
    assert "sequences undecided" in messages
    assert found["certified"]
    assert found["guarantee_held"]
    assert 2.22 < found["value"] <= found["best_value"] == pytest.approx(2.72)
    assert found["regret"] == pytest.approx(2.72 - found["value"])
    assert found["regret"] <= found["regret_bound"]
    entry = {"after": ["growl-right silence"] * 2, "action": "open-left", "certified": True}
    assert entry in found["policy"]


def test_search_says_that_it_does_not_discount(command):
    messages = command("search", MODELS / "relay.dpomdp", "--max-steps", 0)[2]
    assert "discount of 0.9 is not used" in messages


def test_a_budget_marks_everything_uncertified(command):
    status, printed, _ = command("search", "tiger", "--max-steps", 50_000, "--out", "out")
    assert status == 0
    assert "NOT CERTIFIED" in printed
    assert not any(entry["certified"] for entry in [summary(), *summary()["policy"]])


def test_ctrl_c_saves_the_policy_but_never_in_place_of_a_finished_run(command, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(search, "_reporter", lambda bar: lambda _: signal.raise_signal(signal.SIGINT))
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        status, printed, _ = command("search", "tiger", "--out", "out")
        signal.signal(signal.SIGINT, before)
    assert (status, summary()["certified"]) == (130, False)
    assert "interrupted" in printed
    assert "holds another run" in command("search", "tiger", "--out", "out")[2]


def test_a_game_too_large_for_exact_figures_keeps_its_policy(command, monkeypatch):
    monkeypatch.setattr(beliefs, "MAX_BRANCHES", 10)
    status, _, messages = command("search", "tiger", "--prune", 0.15, "--out", "out")
    assert (status, summary()["certified"], summary()["value"]) == (0, True, None)
    assert "left out" in messages


def test_names_are_printed_as_text(command, tmp_path):
    text = (
        "states: 1 actions: [red]x[/] y observations: [b] T: * identity O: * uniform R: 0:*:*:* 1"
    )
    (tmp_path / "odd.pomdp").write_text(text)
    for name in "solve", "search":
        assert "[b] → [red]x[/]" in command(name, "odd.pomdp")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["solve", "tigger"], "neither a file nor one of tiger"),
        (["solve", "tiger", "--centralized"], "is for a team"),
        (["solve", "tiger", "--width", 3], "--width does not apply"),
        (["solve", "tiger", "--opponent", "sly"], "opponent must be one of"),
        (["solve", "dec-tiger", "--horizon", 9, "--effort", 0.01], "limit"),
        (["solve", "dec-tiger", "--horizon", 0], "horizon must lie"),
        (["solve", __file__], "line 1: expected a declaration"),
        (["search", "tiger", "--horizon", 30], "longest horizon is 8"),
        (["search", "tiger", "--horizon", 10**8, "--method", "mces-ip"], "from 1 to 1,000"),
        (["search", "tiger", "--method", "mces-mp"], "is for a team"),
        (["search", "tiger", "--method", "luck"], "method must be one of"),
    ],
)
def test_bad_input_gets_one_line(command, arguments, message):
    status, _, messages = command(*arguments, "--out", "out")
    assert status == 1
    assert message in messages.splitlines()[-1]
    assert not Path("out/summary.json").exists()
