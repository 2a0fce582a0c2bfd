"""The fitted models' simulated behaviour beside the data."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from agents.behavioral.compiled import Values
from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.objectives import Choices, objective_for
from agents.behavioral.fitting.results import Comparison
from agents.behavioral.hierarchy.results import Hierarchy
from agents.evaluation.figures import legend_below, line_styles, new_figure

_SIMULATIONS = 20
Measure = Callable[[np.ndarray], np.ndarray]  # from each row's answer, a number or NaN


class Panel(NamedTuple):
    title: str
    across: str
    x: np.ndarray  # for each row; NaN leaves it out
    measure: Measure


def behaviour_figure(result: Comparison | Hierarchy) -> Figure:
    """Draw each model's simulated answers beside the people's.

    Args:
        result: A fit. Each of its models answers after what each person really chose and got.

    Returns:
        A Matplotlib figure.
    """
    steps = result.steps
    observed, panels, trait, of_people = (_judged if steps.options is None else _chosen)(steps)
    styles = line_styles(result.models)
    best = result.leading if isinstance(result, Hierarchy) else result.selected
    simulated = {model: list(_simulated(result, model)) for model in result.models}

    def by_person(panel: Panel, answers: list[np.ndarray]) -> Any:
        mean = pd.Series(np.mean([panel.measure(each) for each in answers], axis=0))
        return mean.groupby([panel.x, steps.participant]).mean().groupby(level=0)

    with new_figure(15, 4.4) as figure:
        *boxes, people = figure.subplots(1, len(panels) + 1)
        for axes, panel in zip(boxes, panels, strict=True):
            for model, answers in simulated.items():
                axes.plot(by_person(panel, answers).mean(), label=model, **styles[model])
            each = by_person(panel, [observed])
            means, margins = each.mean(), 1.96 * each.sem().fillna(0)
            label = "people, ± 1.96 standard errors"
            axes.errorbar(means.index, means, margins, fmt="ko", ms=3, label=label, zorder=3)
            axes.set(title=panel.title, xlabel=panel.across)
        expected = np.mean([of_people(each) for each in simulated[best]], axis=0)
        people.plot(of_people(observed), expected, ".", color=styles[best]["color"])
        middle = np.nanmean(of_people(observed))
        people.axline((middle, middle), slope=1, color="0.4", ls=":")
        people.set(title=trait, xlabel="observed", ylabel=f"simulated by {best}")
        legend_below(figure)
    return figure


def _simulated(result: Comparison | Hierarchy, model: str) -> Iterator[np.ndarray]:
    steps, random = result.steps, np.random.default_rng(0)
    draws: list[Values]
    if isinstance(result, Hierarchy):
        who, draws = steps.participant, result.models[model].drawn_values()
    else:
        fit = result.models[model]
        errors = {"noise": np.sqrt([fit.loss / steps.scored.sum()]), "carry_over": 0}
        who, draws = 0 * steps.participant, [errors | fit.values] * _SIMULATIONS
    space = result.models[model].space
    objective = objective_for(steps, result.spill_every_step).of(space.model, who)
    for values in draws:
        if isinstance(objective, Choices):
            yield objective.drawn(values, random)
        else:
            widths = (values["noise"] / np.sqrt(1 - values["carry_over"] ** 2))[who]
            stated = random.normal(objective.predictions(values), widths).clip(0, 1)
            yield np.where(steps.scored, stated, np.nan)


def _judged(steps: Steps) -> tuple[np.ndarray, list[Panel], str, Measure]:
    rows = pd.DataFrame({"block": steps.block, "reward": steps.reward})
    episodes = rows.groupby(steps.episode).agg({"block": "first", "reward": "sum"})
    earlier = episodes.groupby("block")["reward"]
    last = earlier.shift(int(not steps.judged_after)).to_numpy()[steps.episode]
    step = pd.Series(steps.episode).groupby(steps.episode).cumcount().to_numpy(float)
    fifth = earlier.shift(5 - steps.judged_after).to_numpy()[steps.episode]
    other = ("step of the episode", step) if step.any() else ("reward five episodes back", fifth)
    panels = [
        Panel("Mean judgment", across, _binned(x, bins), np.asarray)
        for across, x, bins in (
            ("episode of the block", steps.episode_in_block, 25),
            ("reward of the last episode", last, 6),
            (*other, 8),
        )
    ]

    def deviations(answers: np.ndarray) -> np.ndarray:
        return pd.Series(answers).groupby(steps.participant).std().to_numpy()

    return steps.judgment, panels, "Each person's standard deviation", deviations


def _chosen(steps: Steps) -> tuple[np.ndarray, list[Panel], str, Measure]:
    options = Choices(steps).bandit.option
    rows = pd.DataFrame({"option": options, "reward": steps.reward})[steps.chosen]
    earlier = rows.groupby(steps.learner[steps.chosen])
    last, second = (earlier.shift(back).reindex(range(len(options))) for back in (1, 2))

    def repeats(of: pd.DataFrame) -> Measure:
        before = of["option"].to_numpy()
        return lambda answers: np.where(np.isnan(before), np.nan, answers == before)

    def shares(answers: np.ndarray) -> np.ndarray:
        return pd.Series(repeats(last)(answers)).groupby(steps.participant).mean().to_numpy()

    again, before = "Repeats the last choice", "Repeats the choice before"
    panels = [
        Panel(again, "episode of the block", _binned(steps.episode_in_block, 20), repeats(last)),
        Panel(again, "its reward", _binned(last["reward"].to_numpy(), 8), repeats(last)),
        Panel(before, "its reward", _binned(second["reward"].to_numpy(), 8), repeats(second)),
    ]
    return options, panels, "Each person's share of repeats", shares


def _binned(x: np.ndarray, most: int) -> np.ndarray:
    """Where it has many values, the mean of each of some equally full bins."""
    values = pd.Series(x)
    if values.nunique() <= most:
        return x
    bins = pd.qcut(values, most, labels=False, duplicates="drop")
    return values.groupby(bins).transform("mean").to_numpy()
