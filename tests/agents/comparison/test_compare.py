"""Comparing methods: the statistics on made-up results, and the command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from agents.common import InputError
from agents.comparison import Comparison, compare, marl_eval
from agents.comparison.results import CURVES, POLICIES
from agents.evaluation import difference, evaluate
from agents.evaluation.tables import ResultTable
from agents.loading import load_policy
from wargus_lite.battle_v0 import vector_env


def made_up(wins, curves=()):
    """`wins` has an array of (seeds, episodes) for each method, on 50 battles."""
    episodes = [
        pd.DataFrame({"method": name, "seed": seed, "episode": range(len(own)), "won": own * 1})
        for name, won in wins.items()
        for seed, own in enumerate(won)
    ]
    table = pd.concat(episodes).assign(scenario="a:b", units_lost=0)
    training = [("a:b", name, 0, name, "a", 10, "") for name in wins]
    return Comparison(
        table.assign(battle=table["episode"] % 50),
        pd.DataFrame(training, columns=POLICIES),
        pd.DataFrame(curves, columns=CURVES),
    )


def test_differences_are_the_first_less_the_second_and_hold_welchs_interval():
    random = np.random.default_rng(0)
    wins = {"x": random.random((5, 70)) < 0.8, "y": random.random((3, 70)) < 0.3}
    found = made_up(wins | {"fixed": wins["y"][:1]})
    rows = found.differences.set_index(["method", "against"])[["mean", "low", "high"]]
    assert len(rows) == 6 and rows.notna().all(axis=None)
    mean, low, high = rows.loc["x", "y"]
    assert mean == pytest.approx(wins["x"].mean() - wins["y"].mean())
    assert rows.loc["y", "x"].tolist() == pytest.approx([-mean, -high, -low])
    plain = difference(*(won.mean(axis=1) for won in wins.values()))
    assert 0 < low < plain.low < plain.high < high
    assert found.results["worst"][0] == wins["x"].mean(axis=1).min()
    sure = found.improvements.iloc[0]
    assert sure["mean"] == 1 and sure["low"] < 0.5  # three seeds prove little


def test_a_difference_from_a_fixed_policy_is_covered():
    random, covered = np.random.default_rng(0), 0
    for _ in range(60):
        luck = np.tile(random.uniform(-0.2, 0.2, 50), 2)
        rates = 0.6 + random.normal(0, 0.05, (4, 1)) + luck
        wins = {"x": random.random((4, 100)) < rates, "y": random.random((1, 100)) < 0.5 - luck}
        row = made_up(wins).differences.iloc[0]
        covered += row["low"] < 0.1 < row["high"]
    assert covered >= 54


def test_marl_evals_file_has_equal_seeds_and_checks_for_all():
    wins = {"a,b": np.ones((3, 4)), "c": np.zeros((2, 4)), "script": np.array([[1, 0, 0, 0]])}
    curves = [("a,b", seed, "a", steps, steps / 40) for seed in range(3) for steps in (10, 20)]
    found = made_up(wins, [*curves, ("c", 0, "a", 10, 0.3), ("c", 1, "a", 10, 0.4)])
    [task] = marl_eval.content(found.episodes, found.curves)["wargus-lite"].values()
    assert list(task) == ["a;b", "c", "script"]
    assert {(*runs, len(runs["run_1"])) for runs in task.values()} == {("run_0", "run_1", 42)}
    at_15 = [runs["run_1"]["step_31"] for runs in task.values()]
    assert at_15 == [{"step_count": 15, "win_rate": [rate]} for rate in (0.375, 0.4, 0.25)]
    assert task["a;b"]["run_0"]["absolute_metrics"] == {"win_rate": [1]}


def test_names_stay_text():
    table = ResultTable("t", ["a_b"], [["<i>*x*|$"], ["[1] 5% & \\x^2"]])
    assert "| a_b |" in table.markdown() and r"\<i\>\*x\*\|\$" in table.markdown()
    assert r"{[}1] 5\% \& \textbackslash{}x\textasciicircum{}2 \\" in table.latex()


def test_the_command_plays_as_evaluate_does_and_keeps_its_work(command):
    methods = "roles", "@two=nearest,weakest"
    arguments = "compare", *methods, "--scenario", "held-out", "--episodes", 6, "--workers", 1
    status, printed, _ = command(*arguments, "--out", "both")
    assert status == 0 and "hand-written" in printed
    found = Comparison.read("both")
    expected = evaluate(load_policy("weakest"), vector_env(6, "generated:held-out"), 6)
    assert found.methods == ["roles", "@two"]
    assert found.episodes["return"][-6:].tolist() == expected.returns.tolist()
    assert Path("both/differences.csv").read_text().startswith("scenario,method,against,mean,low,")
    assert b"/Type3" not in Path("both/profiles.pdf").read_bytes()
    assert list(json.loads(Path("both/marl-eval.json").read_text())) == ["wargus-lite"]
    kept = {file: file.stat().st_mtime_ns for file in Path("both").rglob("*.npz")}
    assert "changed" not in command(*arguments, "--out", "both")[2]
    assert len(kept) == 3 and all(file.stat().st_mtime_ns == at for file, at in kept.items())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("roles", "roles"), "two methods are called roles"),
        (("roles", "Roles=nearest"), "their letters' case"),
        (("x=roles,",), "lacks a policy"),
        (("x=library,library",), "one policy twice"),
        (("roles", "--opponent", "roles", "--defenders", "rush"), "not both"),
    ],
)
def test_a_mistake_is_named(command, arguments, message):
    status, _, error = command("compare", *arguments)
    assert status == 1 and message in error


def test_only_a_function_is_given_the_padding():
    shapes = set()

    def hold(observation):
        shapes.add(observation["observation"].shape)
        return observation["action_mask"].argmax(axis=-1)

    hold.curve, hold.trained_on = [(5, 0.1), (9, 0.2)], "skirmish"
    splits = ["skirmish:held-out", "skirmish:larger"]
    found = compare({"f": hold, "s": "nearest"}, vector_env, splits, 1, pad=True, max_cycles=2)
    assert len(shapes) == 1 and found.scenarios[1] == "skirmish:larger, max cycles 2"
    assert found.tables()[0].rows[1][0] == "1 seed, 9 steps on skirmish"
    with pytest.raises(InputError, match="at least one scenario"):
        compare({"f": hold}, vector_env, [])


def test_evaluate_plays_one_policy_against_another(command):
    arguments = "--scenario", "mirror", "--episodes", 4, "--opponent", "random", "--out", "duel"
    assert "mirror, against random" in command("evaluate", "nearest", *arguments)[1]
    env = vector_env(4, "mirror", opponent=load_policy("random", 1))
    expected = evaluate(load_policy("nearest"), env, 4).steps
    assert pd.read_csv("duel/episodes.csv")["steps"].tolist() == expected.tolist()
