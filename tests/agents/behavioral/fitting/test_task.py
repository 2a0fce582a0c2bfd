"""Offers, cues and go/no-go; the questions about a hidden task; and fits that mean nothing."""

import math
import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from agents.behavioral import BanditTask, Population, simulate
from agents.behavioral.files.preparing import prepare
from agents.behavioral.fitting import Method, compare, compare_each, fit_model
from agents.common import InputError

CHECK = runpy.run_path(str(Path(__file__).parents[4] / "docs/examples/task_check.py"))
PLAIN = Population("default")
ONE = Method(folds=2, starts=1, models="default")
PAIRS = simulate(BanditTask(5, 30, 3, offered=2), PLAIN, 8)
SHOWN = PAIRS.rename(columns={"offered_1": "left", "offered_2": "right"})


def rate(table, **reading):
    return fit_model(table, "default", **reading).values["learning_rate"]


def advised(table, **reading):
    with pytest.raises(InputError) as error:
        rate(table, **reading)
    return shlex.split(re.search(r"add (--\w+ [^ ;]+)", str(error.value))[1])


def test_the_likelihood_of_offers_is_that_of_a_plain_loop():
    table = simulate(BanditTask(6, 15, 2, offered=3, cues=2), PLAIN, 3).astype(object)
    table.loc[table["offered_3"] != table["state"], "offered_3"] = None
    table.loc[[0, 7], "state"] = None
    fixed = {"learning_rate": 0.4, "start": 0.9, "perseveration": 0.7, "temperature": 0.2}
    loss, values, lasts, begun = 0, {}, {}, set()
    for row in table.dropna(subset="state").itertuples():
        learner = row.participant, row.block, row.context
        shown = {row.offered_1, row.offered_2, row.offered_3} - {None}
        own = values.setdefault(learner, {})
        odds = {
            each: math.exp(own.setdefault(each, 0.9) / 0.2 + 0.7 * (each == lasts.get(learner)))
            for each in shown
        }
        loss -= math.log(odds[row.state] / sum(odds.values())) * (learner[:2] in begun)
        own[row.state] += 0.4 * (row.reward - own[row.state])
        lasts[learner] = row.state
        begun.add(learner[:2])
    found = fit_model(table, "free-start+perseveration", Method(fixed=fixed))
    assert found.loss == pytest.approx(loss)


@pytest.mark.parametrize(
    "task",
    [BanditTask(6, 60, 3, 2), BanditTask(3, 80, 3, cues=3), BanditTask(2, 80, 3, None, 4, True)],
)
def test_the_learning_rate_is_recovered_in_each_design(task):
    assert rate(simulate(task, PLAIN, 40)) == pytest.approx(0.3, abs=0.04)


def test_an_answer_may_be_the_side_or_a_key():
    expected, left = rate(PAIRS), SHOWN["state"] == SHOWN["left"]
    for answers, offered in (
        (("Left", "right"), "left,right"),
        ((1, 2), ["left=1", "right=2"]),
        (("j", "f"), "left=j,right=f"),
    ):
        table = SHOWN.assign(state=np.where(left, *answers))
        assert rate(table, columns={"offered": offered}) == pytest.approx(expected)
    assert advised(table) == ["--offered", offered]
    with pytest.raises(InputError, match=r"row 0: state .*not on offer.*left=ANSWER,right=ANSWER"):
        prepare(table, {"offered": "left,right"})


def test_a_stray_key_and_long_names():
    keys = SHOWN.assign(state=np.where(SHOWN["state"] == SHOWN["left"], "f", "j"))
    keys.loc[500, "state"] = "space"
    with pytest.raises(InputError, match=r"row 500: .*--missing state=space"):
        prepare(keys, {"offered": "left=f,right=j"})
    paths = {name: "pictures/" * 6 + SHOWN[name].astype(str) for name in ("left", "right", "state")}
    assert advised(SHOWN.assign(**paths)) == ["--offered", "left,right"]


def test_leaving_practice_out_does_not_hide_the_blocks():
    table = simulate(BanditTask(), PLAIN, 10).drop(columns="episode")
    assert advised(table.rename(columns={"block": "part"}), where="part!=1") == ["--block", "part"]


def test_new_stimuli_start_fresh_without_blocks():
    pairs = simulate(BanditTask(2, 20, 4, offered=2), PLAIN, 8)
    joined = pairs.drop(columns=["block", "episode"])
    assert rate(joined) == pytest.approx(rate(pairs), abs=1e-3)
    for table in pairs, joined:
        bare = table.drop(columns=["offered_1", "offered_2"])
        with pytest.raises(InputError, match="options come and go"):
            rate(bare)
    assert rate(bare, columns={"offered": "none"}) > 0
    sets = bare.assign(pair=pairs["block"])
    assert advised(sets) == ["--offered", "pair"]
    assert rate(sets, columns={"offered": "pair"}) == pytest.approx(rate(pairs), abs=1e-3)


def test_a_withheld_answer_is_an_option_once_that_is_said():
    table = simulate(BanditTask(2, 40, 1, cues=4, go_no_go=True), PLAIN, 6)
    keys = table.assign(state=table["state"].map({"go": "space"}))
    with pytest.raises(InputError, match=r"go/no-go.*--real state="):
        prepare(keys)
    assert rate(keys, real="state=") == pytest.approx(rate(table))


@pytest.mark.parametrize("hidden", CHECK["SETTLED_BY"])
def test_a_hidden_part_of_the_task_is_named_and_ordinary_columns_are_not(hidden):
    asked, options = CHECK["question"](CHECK["study"](hidden, 1000)), CHECK["SETTLED_BY"][hidden]
    assert any(each in asked for each in options) if options else not asked


def test_numbers_that_happen_to_match_the_options_are_no_offers():
    table = simulate(BanditTask(), PLAIN, 10)
    traits = {f"q{n}": table.index // 100 * n % 5 for n in range(90)}
    first, second = np.random.default_rng(0).integers(1, 9, (2, 50)).repeat(20, axis=1)
    assert rate(table.assign(a=first, b=second, c=1.0 * (first % 2 + 1), **traits)) == rate(table)


def test_counts_that_start_again_and_rows_out_of_order():
    table = simulate(BanditTask(), PLAIN, 10)
    counted = table.drop(columns="block").rename(columns={"episode": "n"})
    assert advised(counted) == ["--restart", "n"]
    assert rate(counted, columns={"restart": "n"}) == pytest.approx(rate(table))
    assert rate(counted, ignore="n") == rate(counted, columns={"block": "none"}) != rate(table)
    backward = table.rename(columns={"episode": "n"})[::-1]
    assert advised(backward) == ["--episode", "n"]


def test_a_hidden_block_in_judgments(protocol):
    table = simulate(protocol, PLAIN, 12).drop(columns=["step", "exact"])
    number = pd.factorize(table["participant"])[0]
    table = table.assign(participant=number // 3, episode=table["episode"] + 100 * number)
    assert advised(table.assign(v=number % 3), judged="before") == ["--block", "v"]


def test_people_who_answer_at_random_are_marked():
    table = simulate(BanditTask(), PLAIN, 10)
    guesses = table.assign(state=np.random.default_rng(0).integers(1, 3, len(table)))
    mixed = table.mask(table["participant"].isin(["simulated-2", "simulated-5"]), guesses)
    found = compare(mixed, ONE)
    assert found.summary()["at_chance"] == ["simulated-2", "simulated-5"]
    assert "2 of 10 participants" in found.report()[-1]
    assert compare_each(mixed[:200], ONE)["at_chance"].tolist() == [False, True]
    nothing = compare(guesses, ONE)
    assert nothing.summary()["study_at_chance"] and "means nothing" in nothing.report()[-1]
