import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, signal, stats

from agents.behavioral.files import read_table
from agents.behavioral.files.preparing import prepare
from agents.behavioral.fitting import Method, compare, compare_each, fit_model
from agents.behavioral.fitting.objectives import objective_for
from agents.behavioral.fitting.results import paired_tests, select
from agents.behavioral.models import MODELS, PAPERS, Parameters
from agents.behavioral.recovery import Recovery, accuracy, estimates_table
from agents.behavioral.trials import simulate

CASES = Path(__file__).parents[1] / "cases"
TRUTH = Parameters(0.3, 1, 0.8, 0.2, 0.65)
FULL = "behavioral+weighting"
QUICK = Method(folds=2, starts=1)


@pytest.fixture(scope="module")
def table(protocol):
    return simulate(protocol, TRUTH, 43, 0.1, seed=11)


@pytest.fixture(scope="module")
def result(table):
    return compare(table)


def one_state(people=6, trials=60):
    random, rows = np.random.default_rng(0), []
    for person in range(people):
        value = 0.5
        for trial in range(trials):
            reward = int(random.random() < 0.7)
            value += 0.2 * (reward - value)
            rows.append((person, trial, reward, np.clip(random.normal(value, 0.02), 0, 1)))
    return pd.DataFrame(rows, columns=["participant", "episode", "reward", "judgment"])


def test_the_full_model_is_found(result):
    assert result.selected == FULL
    for name, (low, high) in result.models[FULL].intervals.items():
        assert abs((low + high) / 2 - getattr(TRUTH, name)) < 0.8 * (high - low) < 0.12
    assert set(result.models[FULL].intervals) == set(MODELS[FULL].parameters)


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("model", PAPERS)
def test_the_generating_model_is_selected(protocol, model, noise):
    table = simulate(protocol, TRUTH.within(model), 30 if noise else 6, noise, seed=5)
    assert compare(table, QUICK).selected == model


@pytest.mark.parametrize("every_step", [False, True])
def test_without_noise_all_five_parameters_come_back(protocol, every_step):
    truth = Parameters(0.45, 0.9, 0.7, 0.3, 1.3, every_step)
    method = Method(fit_discount=True, spill_every_step=every_step)
    fit = fit_model(simulate(protocol, truth, 5, noise=0), FULL, method)
    assert fit.parameters == pytest.approx(truth.values(), abs=2e-3)


def test_another_optimiser_finds_nothing_better(table, result):
    objective = objective_for(prepare(table)).of(MODELS[FULL])
    found = optimize.differential_evolution(
        lambda point: objective.losses(
            dict(zip(MODELS[FULL].parameters, point, strict=True))
        ).sum(),
        [(0, 1), (0, 1), (0, 1), (0.1, 10)],
        popsize=8,
        seed=0,
    )
    assert result.models[FULL].loss == pytest.approx(found.fun, rel=1e-5)


def test_heldout_losses_come_from_the_other_participants(table):
    few = table[table["participant"].isin(["simulated-1", "simulated-2", "simulated-3"])]
    heldout = compare(few, Method(starts=1)).heldout
    own = few["participant"] == "simulated-2"
    values = fit_model(few[~own], "default").values
    expected = objective_for(prepare(few[own])).losses(values).sum()
    assert heldout.loc["simulated-2", "default"] == pytest.approx(expected, rel=1e-3)


def test_a_missed_judgment_is_not_scored_but_its_step_teaches(table):
    missed = np.arange(len(table)) % 3 == 0
    method = Method(fixed={"learning_rate": 0.3})
    whole = fit_model(table, "default", method)
    gaps = prepare(table.assign(judgment=table["judgment"].mask(missed)))
    fit = fit_model(gaps, "default", method)
    assert gaps.missed == missed.sum()
    assert np.array_equal(fit.predictions, whole.predictions)
    assert fit.loss == pytest.approx(((whole.predictions - table["judgment"])[~missed] ** 2).sum())


def test_one_state_identifies_no_bias_but_weighting():
    result = compare(one_state(), replace(QUICK, fit_discount=True), judged="after")
    assert result.models["default"].parameters == {
        "learning_rate": pytest.approx(0.2, abs=0.01),
        "discount": None,
    }
    assert set(result.models[FULL].intervals) == {"weighting"}
    assert result.table()["spill_over"].isna().all()
    assert result.summary()["models"]["behavioral"]["parameters"]["forgetting"] is None
    assert not any("check when" in note for note in result.notes)


def test_fixing_one_parameter_identifies_the_others():
    fit = fit_model(one_state(), "behavioral", Method(fixed={"spill_over": 0}), judged="after")
    expected = {"learning_rate": 0.2, "forgetting": 1, "spill_over": 0}
    assert fit.parameters == pytest.approx(expected, abs=0.02)


def test_people_who_never_learn_identify_no_forgetting(table):
    fit = fit_model(table.assign(judgment=0.5), "behavioral", Method(fixed={"learning_rate": 0}))
    assert set(fit.unidentified) == {"forgetting", "spill_over"}


def test_a_timing_that_the_data_contradict_is_asked_about():
    with pytest.raises(ValueError, match="--judged after or --judged before"):
        compare(one_state(), QUICK)
    assert "with --judged after" in compare(one_state(), QUICK, judged="before").notes[-1]


def test_missed_trials_are_no_third_arm():
    fit = fit_model(read_table(CASES / "missed_trials.csv"), "default")
    assert fit.values["learning_rate"] == pytest.approx(0.61, abs=0.005)


@pytest.mark.parametrize(("unit", "reach"), [(1e-6, 1e3), (1, 1e5), (1e4, 1e5)])
def test_no_verdict_depends_on_the_rewards_units_or_the_width_of_their_range(unit, reach):
    table = pd.read_csv(CASES / "temperature_floor.csv")
    table["reward"] *= unit
    result = compare(table, QUICK, reward_range=(-reach * unit, reach * unit))
    assert result.selected == "default"
    assert result.models["default"].loss == pytest.approx(110.607, abs=0.01)
    assert result.models["default"].values["learning_rate"] == pytest.approx(0.34, abs=0.005)


def test_of_equivalent_models_the_simplest_is_selected():
    assert compare(read_table(CASES / "temperature_floor.csv")).selected == "default"
    steady = pd.DataFrame({"simple": [5.0002, 9.0002], "rich": [5, 9]})
    assert (select(steady), select(steady, negligible=1)) == ("rich", "simple")


@pytest.mark.parametrize("reading", [{}, {"real": "no response"}, {"reward_range": (0.2, 0.8)}])
def test_no_model_is_worse_than_one_inside_it(reading):
    steps = prepare(read_table(CASES / "nested_model_worse.csv"), **reading)
    losses = {name: fit.loss for name, fit in compare(steps, QUICK).models.items()}
    for outer, inner in itertools.permutations(MODELS, 2):
        if MODELS[outer].starts_from(MODELS[inner]):
            assert losses[outer] <= losses[inner] + 1e-9
    assert fit_model(steps, FULL, QUICK).loss == pytest.approx(losses[FULL])


def test_one_persons_intervals_allow_for_errors_that_persist():
    covered = []
    for seed in range(60):
        random = np.random.default_rng(seed)
        rewards = random.random(300) < np.repeat(random.random(10), 30)
        values = signal.lfilter([0.2], [1, -0.8], rewards, zi=[0.4])[0]
        errors = signal.lfilter([0.02], [1, -0.9], random.normal(size=300))
        table = pd.DataFrame({"participant": 1, "episode": range(300), "reward": rewards})
        table["judgment"] = values + errors
        fit = fit_model(
            table.assign(judgment=table["judgment"].clip(0, 1)), "default", judged="after"
        )
        low, high = fit.intervals["learning_rate"]
        covered.append(low <= 0.2 <= high)
    assert np.mean(covered) >= 0.88


def test_an_interval_allows_for_answers_that_stop_at_the_scales_end(protocol):
    fit = fit_model(simulate(protocol, Parameters(0.7), 60, 0.25, seed=1), "default")
    low, high = fit.intervals["learning_rate"]
    assert low <= fit.values["learning_rate"] < 0.66 < 0.7 < high


def test_choices_recover_their_parameters():
    random, rows = np.random.default_rng(0), []
    for person, block in np.ndindex(20, 4):
        values, odds = np.zeros(3), random.random(3)
        for _ in range(30):
            arm = np.argmax(values / 0.15 + random.gumbel(size=3))
            reward = int(random.random() < odds[arm])
            values[arm] += 0.3 * (reward - 0.5 - values[arm])
            rows.append((person, block, "abc"[arm], reward))
    result = compare(pd.DataFrame(rows, columns=["participant", "block", "state", "reward"]), QUICK)
    assert result.selected == "default"
    for name, truth in {"learning_rate": 0.3, "temperature": 0.15}.items():
        low, high = result.models["default"].intervals[name]
        assert abs((low + high) / 2 - truth) < 0.8 * (high - low) < 0.15
    assert not result.models["behavioral"].intervals


def test_each_participant_alone(protocol):
    rates = {"slow": 0.1, "quick": 0.6}
    parts = [
        simulate(protocol, Parameters(rate), 1, 0.02).assign(participant=name)
        for name, rate in rates.items()
    ]
    each = compare_each(pd.concat([*parts, parts[0][:3].assign(participant="left")]), QUICK)
    default = each[each["model"] == "default"].set_index("participant")
    assert default["learning_rate"].to_dict() == pytest.approx(rates, abs=0.02)
    assert "3 row(s)" in each["not_fitted"].iloc[-1]


def test_paired_tests_agree_with_scipy(result):
    tests = paired_tests(result.heldout)
    for test in tests:
        expected = stats.ttest_rel(result.heldout[test.first], result.heldout[test.second])
        assert test.p == pytest.approx(expected.pvalue, rel=1e-6, abs=0)
        assert test.difference / test.standard_error == pytest.approx(expected.statistic)
    strongest = min(tests, key=lambda test: test.p)
    assert strongest.p_holm == 6 * strongest.p


@pytest.mark.parametrize(("gain", "expected"), [(0.9, "simple"), (1.1, "rich")])
def test_the_simpler_model_stands_within_two_standard_errors(gain, expected):
    # The differences have the mean `gain` and a standard error of 0.5.
    heldout = pd.DataFrame({"simple": [5 + gain - 0.5, 9 + gain + 0.5], "rich": [5, 9]})
    assert select(heldout) == expected


@pytest.mark.slow
def test_intervals_cover_the_truth(protocol):
    recovery = Recovery(protocol)
    found = accuracy(estimates_table(recovery.estimates(FULL, seed) for seed in range(500, 560)))
    assert (found["coverage"] > 0.8).all()
    assert (found["correlation"] > 0.9).all()


def test_reference_fits_of_probability_learning(shared):
    table = read_table(shared / "human" / "foucault2024_probability_learning.csv")
    columns = {"participant": "subject", "block": "session", "episode": "trial"}
    steps = prepare(table, columns | {"reward": "outcome", "judgment": "estimate"}, judged="after")
    plain, weighted = (fit_model(steps, model, QUICK) for model in list(MODELS)[:2])
    assert plain.parameters == pytest.approx({"learning_rate": 0.1086}, abs=1e-4)
    assert weighted.parameters == pytest.approx({"learning_rate": 0.1242, "weighting": 0.845}, 5e-4)
    assert (plain.loss, weighted.loss) == pytest.approx((464.74, 445.84), abs=0.005)


def test_reference_fits_of_the_spatial_bandit(shared):
    table = read_table(shared / "human" / "wu2020_spatial_bandit.csv")
    columns = {"participant": "subject", "block": "round", "episode": "trial"}
    steps = prepare(table, columns, reward_range=(0, 100))

    def nats(model, **fixed):
        return fit_model(steps, model, replace(QUICK, fixed=fixed)).loss / steps.scored.sum()

    assert nats("default") == pytest.approx(2.584, abs=5e-4)
    assert nats("behavioral", forgetting=1, spill_over=0) == pytest.approx(2.648, abs=5e-4)
    assert nats("behavioral", forgetting=1) == pytest.approx(2.373, abs=5e-4)
