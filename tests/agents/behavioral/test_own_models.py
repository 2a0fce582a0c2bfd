"""Models as plain definitions: the rivals against plain Python, and a user's own."""

import math

import numpy as np
import pandas as pd
import pytest

from agents.behavioral import BanditTask, Model, Parameter, Parameters, Population, simulate
from agents.behavioral.files.preparing import prepare
from agents.behavioral.fitting import Method, compare, fit_model
from agents.behavioral.fitting.objectives import objective_for
from agents.behavioral.models import MODELS, by_preference, model_named, models_for

QUICK = {"folds": 2, "starts": 1}


def decaying(values, step, p):
    news = step.reward + step.future - values[step.state]
    values[:] = values * p.kept
    values[step.state] += p.rate * news
    step.memory[step.state, 0] += step.paid


def curious(option, last, memory, p):
    return p.curiosity / (1 + memory[option, 0])


OWN = Model(
    "own",
    {"rate": Parameter(0, 1), "kept": Parameter(0, 1, off=1), "curiosity": Parameter(-5, 5, off=0)},
    decaying,
    bonus=curious,
)


@pytest.fixture(scope="module")
def choices():
    table = simulate(BanditTask(3, 12, 2), Population("perseveration"), 2).astype({"state": object})
    table.loc[[4, 12], "state"] = None
    table.loc[7, "reward"] = -999
    return table


def plain_surprises(table, update, bonus, start=0.0):
    found = []
    for _, block in table.groupby(["participant", "block"]):
        q, won, last = dict.fromkeys((1, 2, 3), start), dict.fromkeys((1, 2, 3), 0), None
        for row in block.itertuples():
            if row.state is None:
                found.append(0)
                continue
            odds = {arm: math.exp(q[arm] / 0.2 + bonus(arm, last, won)) for arm in q}
            found.append(-math.log(odds[row.state] / sum(odds.values())))
            last = row.state
            if row.reward != -999:
                q |= update(q, last, row.reward - 0.5 - q[last])
                won[last] += row.reward
    return found


def steady(q, arm, news):
    return {arm: q[arm] + 0.3 * news}


CASES = {
    "perseveration": ({"perseveration": 0.7}, steady, lambda arm, last, _: 0.7 * (arm == last)),
    "free-start": ({"start": 0.9}, steady, lambda *_: 0, 0.4),
    "two-rates": (
        {"positive_rate": 0.6, "negative_rate": 0.1},
        lambda q, arm, news: {arm: q[arm] + (0.6 if news > 0 else 0.1) * news},
        lambda *_: 0,
    ),
    OWN: (
        {"rate": 0.3, "kept": 0.9, "curiosity": 2},
        lambda q, arm, news: {a: 0.9 * q[a] + 0.3 * news * (a == arm) for a in q},
        lambda arm, _, won: 2 / (1 + won[arm]),
    ),
}


@pytest.mark.parametrize("name", CASES, ids=lambda name: getattr(name, "name", name))
def test_choices_match_plain_python(choices, name):
    values, *plain = CASES[name]
    objective = objective_for(prepare(choices, missing=[-999])).of(model_named(name))
    found = objective.losses(values | {"learning_rate": 0.3, "temperature": 0.2})
    assert found == pytest.approx(plain_surprises(choices, *plain))


def test_a_rule_over_all_values_stays_within_its_block():
    table = pd.DataFrame({"participant": 1, "block": [1, 1, 2, 2], "episode": [1, 2, 1, 2]})
    steps = prepare(table.assign(reward=[1, 0, 1, 0], judgment=0.5))
    model = Model("fading", {"rate": Parameter(0, 1), "kept": Parameter(0, 1)}, decaying)
    found = objective_for(steps).of(model).predictions({"rate": 0.5, "kept": 0.8})
    assert found == pytest.approx([0.5, 0.65, 0.5, 0.65])


def test_each_row_can_have_its_own_values(choices):
    steps = prepare(choices, missing=[-999])
    model, objective = MODELS["default+weighting"], objective_for(steps)
    values = {"learning_rate": [0.2, 0.6], "weighting": [0.5, 2], "temperature": [0.1, 0.4]}
    together = objective.of(model, steps.participant).losses(values)
    for person in 0, 1:
        alone = objective.of(model).losses({name: own[person] for name, own in values.items()})
        assert together[steps.participant == person] == pytest.approx(
            alone[steps.participant == person]
        )


def test_an_own_model_is_simulated_fitted_and_compared():
    truth = {"rate": 0.4, "kept": 0.8, "curiosity": 2.0, "temperature": 0.12}
    table = simulate(BanditTask(3, 30, 4), Population(OWN, truth), 30)
    result = compare(table, Method(**QUICK, models=["default", "perseveration", OWN]))
    assert result.selected == "own"
    for name, (low, high) in result.models["own"].intervals.items():
        assert abs((low + high) / 2 - truth[name]) < high - low < 0.6 * truth[name]
    assert set(result.models["own"].intervals) == set(truth)


@pytest.mark.parametrize("rival", ["perseveration", "two-rates", "free-start"])
def test_a_rival_is_selected_over_the_biases_that_could_mimic_it(rival):
    table = simulate(BanditTask(), Population(rival), 60, seed=3)
    result = compare(table, Method(**QUICK))
    assert list(result.models) == list(MODELS)
    assert result.selected == rival
    assert result.models[rival].loss <= result.models["default"].loss


def test_a_tie_goes_to_a_rival_before_any_bias():
    order = by_preference([*MODELS.values(), OWN])
    assert order[:5] == ["default", "perseveration", "two-rates", "free-start", "own"]


def test_names_choose_the_models():
    def names(*named, choices=True):
        return [model.name for model in models_for(named, choices)]

    assert names(choices=False) == list(MODELS)[:4]
    assert names(OWN) == [*MODELS, "own"]
    assert names("Two_Rates", OWN) == ["two-rates", "own"]
    joined = model_named("two-rates+perseveration")
    assert list(joined.parameters) == ["positive_rate", "negative_rate", "perseveration"]
    with pytest.raises(ValueError, match="both have learn"):
        names("two-rates+behavioral")
    with pytest.raises(ValueError, match="a model of choices"):
        names("perseveration", choices=False)
    with pytest.raises(ValueError, match="two models are named 'default'"):
        names(Model("default", {}, decaying))


def test_the_compiled_simulation_gives_the_agents_judgments(protocol):
    by_agent = simulate(protocol, Parameters(0.3, 1, 0.8, 0.2, 0.65), 3)
    pd.testing.assert_frame_equal(
        simulate(protocol, Population("behavioral+weighting"), 3), by_agent
    )


def test_simulated_people_have_the_values_that_are_reported(protocol):
    population = Population("default", {"learning_rate": 0.4}, spread=1)
    table = simulate(protocol, population, 3, noise=0, seed=2)
    found = [
        fit_model(own, "default").values["learning_rate"] for _, own in table.groupby("participant")
    ]
    assert found == pytest.approx(population.people(3, 2)["learning_rate"], abs=1e-3)
    rates = population.people(20_000, 0)["learning_rate"]
    assert (np.median(rates), np.log(rates / (1 - rates)).std()) == pytest.approx((0.4, 1), 0.03)


def misspelt(values, step, p):
    values[step.state] += p.rote


def far(values, step, p):
    values[step.state + 99] = p.rate


def undefined(values, step, p):
    values[step.state] = math.sqrt(-1 - p.rate)


def returning(values, step, p):
    return values[step.state] + p.rate


def helped(values, step, p):
    far(values, step, p)


@pytest.mark.parametrize(
    ("learn", "message"),
    [
        (misspelt, "reads p.rote, which is no parameter"),
        (returning, "in place, and return nothing"),
        (far, "past the end of an array"),
        (undefined, "gives NaN or infinity at rate"),
        (helped, r"test_own_models.py, line \d+.*needs @numba.njit"),
    ],
)
def test_a_faulty_rule_gets_one_line(choices, learn, message):
    with pytest.raises(ValueError, match=message) as error:
        fit_model(choices, Model("mine", {"rate": Parameter(0, 1)}, learn), missing=[-999])
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"rate": (0, 1)}, r"Parameter\(low, high\)"),
        ({"rate": Parameter(1, 0)}, "rising bounds"),
        ({"rate": Parameter(0, 1, logarithmic=True)}, "above 0"),
        ({"rate": Parameter(0, 1, usual=2)}, "outside its bounds"),
        ({"temperature": Parameter(0, 1)}, "cannot be named"),
    ],
)
def test_faulty_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        Model("mine", parameters, decaying)


def test_an_own_model_without_functions_joins_the_usual_ones():
    slow = Model("slow", {"learning_rate": Parameter(0, 0.1)})
    assert [model.name for model in models_for([slow], choices=True)] == [*MODELS, "slow"]


def to_every_option(values, step, p):
    for option in range(len(values)):
        share = 1.0 if option == step.state else p.spill_over
        values[option] += 0.3 * share * (step.reward - values[option])


def test_an_own_parameter_is_not_judged_by_its_name():
    model = Model("general", {"spill_over": Parameter(0, 1)}, to_every_option)
    table = simulate(BanditTask(), Population(model, {"spill_over": 0.4}), 40)
    fit = fit_model(table, model, Method(**QUICK))
    assert fit.parameters["spill_over"] == pytest.approx(0.4, abs=0.1)
