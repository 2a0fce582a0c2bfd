"""Codes for missing values never pass for data, and ordinary data are not asked about."""

import re

import numpy as np
import pandas as pd
import pytest

from agents.behavioral import Parameters, simulate
from agents.behavioral.files.preparing import prepare
from agents.behavioral.fitting import fit_model

RANDOM = np.random.default_rng(0)
REWARDS = {
    "binary": RANDOM.integers(2, size=600),
    "sparse": RANDOM.choice([-1, 0, 1], 600, p=[0.03, 0.9, 0.07]),
    "points": RANDOM.integers(101, size=600),
    "normal": RANDOM.normal(0, 3, 600).round(2),
    "skewed": RANDOM.lognormal(0, 1, 600).round(2),
    "lottery": RANDOM.choice([0, 1, 100], 600, p=[0.5, 0.45, 0.05]),
}


def bandit(rewards):
    arms = np.random.default_rng(1).choice(["left", "right"], 600)
    people = np.arange(600) // 100
    return pd.DataFrame({"participant": people, "state": arms, "reward": rewards}).astype(object)


@pytest.mark.parametrize("kind", REWARDS)
def test_ordinary_rewards_are_read(kind):
    steps = prepare(bandit(REWARDS[kind]))
    assert np.array_equal(steps.reward, REWARDS[kind])
    ends = (-99, 100) if kind == "lottery" else (min(REWARDS[kind]), max(REWARDS[kind]))
    assert steps.reward_range == ends


@pytest.mark.parametrize("kind", ["binary", "sparse", "points", "normal"])
@pytest.mark.parametrize(
    "codes", [[-999], [-999, -998], [-99], [999, -999], [9999], [-32768], [-999] * 200]
)
def test_a_code_is_refused_until_it_is_called_missing_or_real(kind, codes):
    table = bandit(REWARDS[kind])
    table.loc[5 : 4 + len(codes), "reward"] = codes
    with pytest.raises(
        ValueError, match=f"row 5: .*--missing reward={codes[0]}.*--real reward={codes[0]}"
    ):
        prepare(table)
    assert np.isnan(prepare(table, missing=codes).reward).sum() == len(codes)
    assert codes[0] in prepare(table, real=codes).reward


@pytest.mark.parametrize("code", [-9, 9, -999])
def test_a_missing_reward_leaves_the_fit_of_judgments_as_it_was(protocol, code):
    table = simulate(protocol, Parameters(0.3), 10, seed=1)
    clean = fit_model(table, "default").values
    table.loc[40, "reward"] = code
    with pytest.raises(ValueError, match="row 40: reward is"):
        fit_model(table, "default")
    assert fit_model(table, "default", missing=code).values == pytest.approx(clean, abs=0.005)


@pytest.mark.parametrize("label", ["no response", "TIMEOUT", "too_slow", "Missed", "NA", "", None])
def test_a_missed_trial_is_as_if_it_were_not_there(label):
    table = bandit(REWARDS["binary"])
    missed = table.index % 20 == 0
    without = fit_model(table[~missed], "default")
    table.loc[missed, ["state", "reward"]] = label, -999
    steps = prepare(table)
    assert (steps.missed, set(steps.labels), steps.reward_range) == (30, {"left", "right"}, (0, 1))
    assert fit_model(steps, "default").loss == pytest.approx(without.loss)


@pytest.mark.parametrize(
    ("label", "rows"), [("zu langsam", 30), (-1, 30), (3, 2), ("lfet", 1), ("skip", 190)]
)
def test_an_option_that_never_pays_is_noted_unless_it_is_a_number_among_words(label, rows):
    table = bandit(REWARDS["binary"])
    table.loc[1:rows, ["state", "reward"]] = label, 0
    if isinstance(label, str):
        assert re.search("never paid.*--missing", prepare(table).notes[0])
    else:
        with pytest.raises(ValueError, match=r"row 1: state is .*--missing .*--real "):
            prepare(table)
    assert len(prepare(table, missing=[label]).options) == 2
    assert len(prepare(table, real=[label]).options) == 3


@pytest.mark.parametrize("code", [-1, 99])
def test_a_code_among_chosen_cells_does_not_enlarge_the_grid(code):
    table = bandit(REWARDS["points"]).drop(columns="state")
    table["x"], table["y"] = RANDOM.integers(8, size=(2, 600))
    table.loc[7, ["x", "y"]] = code
    with pytest.raises(ValueError, match="row 7: x is"):
        prepare(table)
    assert len(prepare(table, missing=[f"x={code}"]).options) == 64


def test_a_study_in_which_no_mission_was_lost_keeps_its_range(protocol):
    table = simulate(protocol, Parameters(0.3), 1)
    assert prepare(table.assign(reward=table["reward"].abs())).reward_range == (-1, 1)


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_rare_large_loss_is_real_and_does_not_move_the_start(unit):
    table = bandit(REWARDS["binary"] * unit)
    table.loc[[5, 150, 320], "reward"] = -100 * unit
    assert np.mean(prepare(table).reward_range) == pytest.approx(unit / 2)


def test_a_code_for_a_missed_choice_does_not_remove_rewards():
    table = bandit(REWARDS["binary"])
    table.loc[::20, ["state", "reward"]] = 0
    with pytest.raises(ValueError, match="--missing state=0"):
        prepare(table)
    with pytest.raises(ValueError, match="several columns hold 0"):
        prepare(table, missing=0)
    steps = prepare(table, missing="State=0")
    assert np.isnan(steps.reward).sum() == steps.missed == 30


@pytest.mark.parametrize("code", [-9, -999, 99])
def test_an_option_named_like_a_code_is_asked_about_though_it_pays(code):
    table = bandit(REWARDS["binary"])
    table.loc[1::5, "state"] = code
    with pytest.raises(ValueError, match="looks like a code"):
        prepare(table)
