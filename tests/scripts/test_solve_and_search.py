import json
import shutil
import signal
from pathlib import Path

import pytest

from wargus_lite.tabular.exact import beliefs
from wargus_lite_scripts.finite import search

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


def test_solve_draws_the_policy(command):
    printed = command("solve", MODELS / "relay.dpomdp", "--out", "out")[1]
    assert "Policy of courier" in printed
    assert summary()["policy"]["clerk"][0] == {"action": "0", "next": {"quiet": 1}}


@pytest.mark.parametrize("run", [["solve"], ["search", "--explore", 0]])
@pytest.mark.parametrize(
    ("given", "said", "value"),
    [([], "discounted by 0.5", 3.5), (["--discount", 1], "undiscounted", 6)],
)
def test_a_files_discount_is_used_and_every_return_says_so(command, run, given, said, value):
    Path("two.POMDP").write_text(
        "discount: 0.5\nstates: 1\nactions: 2\nobservations: 1\n"
        "T: * identity\nO: * uniform\nR: 1 : * : * : * 2\n"
    )
    assert said in command(*run, "two.POMDP", *given, "--out", "run")[1]
    assert said in " ".join(command("evaluate", "run", "--episodes", 2, "--out", "out")[1].split())
    assert summary("run")["value"] == summary()["results"][0]["value"] == value


def test_an_endless_policy_is_evaluated_watched_and_an_opponent(command):
    endless = "--horizon", "inf", "--discount", 0.95
    assert command("solve", "tiger", *endless, "--out", "run")[0] == 0
    found = summary("run")
    assert found["value"] <= 19.371369 <= found["upper_bound"] <= found["value"] + 1e-3
    assert (found["ending"], found["optimal"]) == ("gap", False)
    command("evaluate", "run", "--episodes", 20, "--out", "out")
    assert summary()["results"][0]["value"] == pytest.approx(19.371368)
    assert "first 25 steps" in command("watch", "--policy", "run", "--export", "a.png")[1]
    assert command("solve", "tiger", "--opponent", "run", *endless, "--seconds", 0.1)[0] == 0


def test_search_draws_a_tree_and_states_its_certificate(command):
    status, printed, messages = command("search", "tiger", "--explore", 0, "--out", "out")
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


def test_a_long_search_certifies_nothing_and_gives_its_distance_from_the_optimum(command):
    long = MODELS / "machine.POMDP", "--horizon", 25, "--explore", 100_000
    printed = " ".join(command("search", *long, "--out", "run")[1].split())
    found = summary("run")
    assert printed.index("Estimated value") < printed.index("By the model it earns")
    assert "Nothing useful is certified" in printed
    assert (found["compact"], found["certified"]) == (True, False)
    command("evaluate", "run", "--episodes", 2, "--out", "out")
    assert summary()["results"][0]["value"] == pytest.approx(found["value"])


def test_a_budget_marks_everything_uncertified(command):
    status, printed, _ = command("search", "tiger", "--max-steps", 50_000, "--out", "out")
    assert status == 0
    assert "NOT CERTIFIED" in printed
    assert not any(entry["certified"] for entry in [summary(), *summary()["policy"]])


def test_ctrl_c_saves_the_policy_but_never_in_place_of_a_finished_run(command, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(search, "_reporter", lambda *_: lambda _: signal.raise_signal(signal.SIGINT))
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        status, printed, _ = command("search", "tiger", "--out", "out")
        signal.signal(signal.SIGINT, before)
    assert (status, summary()["certified"]) == (130, False)
    assert "interrupted" in printed
    assert "holds another run" in command("search", "tiger", "--out", "out")[2]


def test_a_game_too_large_for_exact_figures_keeps_its_policy(command, monkeypatch):
    monkeypatch.setattr(beliefs, "MAX_BRANCHES", 10)
    status, _, messages = command(
        "search", "tiger", "--prune", 0.15, "--explore", 0, "--out", "out"
    )
    assert (status, summary()["certified"], summary()["value"]) == (0, True, None)
    assert "left out" in messages


def test_past_its_limit_solve_gives_a_policy_and_a_bound_and_says_so(command):
    status, printed, _ = command(
        "solve", "dec-tiger", "--horizon", 9, "--effort", 0.01, "--out", "out"
    )
    assert (status, "NOT OPTIMAL" in printed, summary()["optimal"]) == (0, True, False)
    assert 3 * 5.1908125 - 1e-9 <= summary()["value"] < summary()["upper_bound"]


def test_a_team_is_searched_apart_unless_it_is_to_pool(command):
    for folder, pooling, best in (
        ("apart", [], 5.1908125),
        ("pooled", ["--centralized"], 13.0154875),
    ):
        command("search", "dec-tiger", "--explore", 1_000_000, *pooling, "--out", folder)
        found = summary(folder)
        assert (found["centralized"], found["guarantee_held"]) == (bool(pooling), True)
        assert found["value"] == pytest.approx(best) == found["best_value"]
    assert list(summary("apart")["policy"]) == ["agent_0", "agent_1"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["solve", "dec-tiger", "--discount", 0.9],
        ["solve", "dec-tiger", "--centralized"],
        ["solve", MODELS / "ladder.MDP"],
        ["search", MODELS / "ladder.MDP", "--explore", 50_000],
        ["search", "dec-tiger", "--explore", 300_000, "--discount", 0.9],
        [
            "search",
            "uav-pursuit",
            "--width",
            4,
            "--horizon",
            6,
            "--explore",
            200_000,
            "--epsilon",
            0.5,
        ],
    ],
)
def test_a_saved_policy_earns_what_its_run_said_from_any_folder(command, monkeypatch, arguments):
    assert command(*arguments, "--out", "deep/run")[0] == 0
    monkeypatch.chdir("deep")
    assert command("evaluate", "run", "--episodes", 1500, "--out", "out")[0] == 0
    [result] = summary()["results"]
    assert result["value"] == pytest.approx(summary("run")["value"])
    mean, low, high = result["return"].values()
    assert abs(mean - result["value"]) <= high - low + 1e-9


def test_a_saved_policy_is_an_opponent_and_can_be_watched(command):
    command("solve", "dec-tiger", "--out", "team")
    command("solve", "dec-tiger", "--opponent", "team", "--out", "reply")
    assert summary("reply")["value"] == pytest.approx(5.1908125)
    command("solve", "tiger", "--out", "first")
    command("search", "tiger", "--opponent", "first", "--explore", 300_000, "--out", "second")
    assert summary("second")["value"] == pytest.approx(summary("second")["best_value"], abs=0.1)
    assert "another game" in command("solve", "uav-pursuit", "--opponent", "first")[2]
    assert "lasts 3 steps" in command("solve", "tiger", "--opponent", "first", "--horizon", 4)[2]
    assert "returns" in command("watch", "second", "--export", "second.gif")[1]
    assert Path("second.gif").stat().st_size > 1000
    assert "for a battle" in command("watch", "second", "--fog")[2]
    Path("first/policy.json").write_text(
        Path("first/policy.json").read_text().replace('"actions": [0', '"actions": [7')
    )
    assert "damaged" in command("evaluate", "first")[2]


@pytest.mark.parametrize("how", [["solve"], ["search", "--explore", 20_000, "--epsilon", 0.5]])
def test_a_policy_keeps_its_model_file_and_its_opponent(command, how):
    Path("mine.dpomdp").write_bytes(b"# caf\xe9\n" + (MODELS / "relay.dpomdp").read_bytes())
    command("solve", "mine.dpomdp", "--out", "team")
    command(how[0], "mine.dpomdp", *how[1:], "--opponent", "team", "--out", "run")
    shutil.rmtree("team")
    Path("mine.dpomdp").write_text("states: 1 actions: 1 observations: 1")
    assert command("evaluate", "run", "--episodes", 2, "--out", "out")[0] == 0
    [result] = summary()["results"]
    assert (result["game"], result["opponent"]) == ("mine.dpomdp", "team")
    assert result["value"] == pytest.approx(summary("run")["value"])
    Path("mine.dpomdp").unlink()
    assert command("watch", "run", "--export", "run.gif")[0] == 0


def test_a_users_own_environment_is_searched_and_its_code_runs_only_when_named(command):
    Path("own.py").write_text(
        "from wargus_lite import tiger_v0\n"
        "def make(render_mode=None): return tiger_v0.parallel_env(render_mode, horizon=2)\n"
    )
    own = (
        "own.py:make",
        "--horizon",
        2,
        "--reward-range",
        -100,
        10,
        "--explore",
        4000,
        "--epsilon",
        0.9,
    )
    assert "--opponent random" in command("search", *own)[2]
    assert command("search", *own, "--opponent", "random", "--out", "run")[0] == 0
    assert "--scenario" in command("evaluate", "run")[2]
    again = "--scenario", "own.py:make", "--opponent", "run", "--episodes", 5, "--out", "out"
    assert command("evaluate", "run", *again)[0] == 0
    assert summary()["results"][0]["return"]["mean"] == -2
    assert command("watch", "own.py:make", "--policy", "run", "--export", "own.gif")[0] == 0


def test_names_are_printed_as_text(command, tmp_path):
    text = (
        "states: 1 actions: [red]x[/] y observations: [b] T: * identity O: * uniform R: 0:*:*:* 1"
    )
    (tmp_path / "odd.pomdp").write_text(text)
    for name in "solve", "search":
        assert (
            "[b] → [red]x[/]"
            in command(name, "odd.pomdp", *["--explore", 1000] * (name == "search"))[1]
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["solve", "tigger"], "neither a file nor one of tiger"),
        (["solve", "tiger", "--centralized"], "is for a team"),
        (["solve", "tiger", "--width", 3], "--width does not apply"),
        (["solve", "tiger", "--opponent", "sly"], "opponent must be one of"),
        (["solve", "dec-tiger", "--horizon", 1001], "limit is 1,000"),
        (["solve", "dec-tiger", "--horizon", 0], "horizon must lie"),
        (["solve", "dec-tiger", "--horizon", "inf"], "cannot talk"),
        (["solve", "tiger", "--horizon", "inf"], "--discount 0.95"),
        (["solve", "tiger", "--horizon", "2.5"], "whole number"),
        (["solve", "tiger", "--gap", 1], "for --horizon inf"),
        (["solve", "uav-mission", "--horizon", "inf", "--discount", 0.5], "fuel"),
        (["search", "tiger", "--horizon", "inf"], "whole episodes"),
        (["solve", __file__], "line 1: expected a declaration"),
        (["search", "tiger", "--discount", 2], "discount must lie"),
        (["search", "dec-tiger", "--method", "mces-ip"], "--centralized"),
        (["search", "FrozenLake-v1", "--reward-range", 0, 1], "give the --horizon"),
        (["search", "FrozenLake-v1", "--horizon", 3], "--reward-range LOW HIGH"),
        (["search", "CartPole-v1", "--horizon", 3], "must be discrete"),
        (["search", "tiger", "--reward-range", 0, 1], "does not apply"),
        (["search", "tiger", "--opponent", "absent.json"], "is no policy.json"),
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
