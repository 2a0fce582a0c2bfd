"""The figure of a comparison with one set of parameters for everyone."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agents.behavioral import rule
from agents.behavioral.fitting.results import Comparison
from agents.evaluation.figures import legend_below, line_styles, new_figure

_BINS = 12


def comparison_figure(result: Comparison) -> Figure:
    """Draw each model's predictions, their course over a block, and its weighting curve.

    Args:
        result: From `compare`.

    Returns:
        A Matplotlib figure.
    """
    weighted = [m for m, fit in result.models.items() if fit.space.model.weigh is rule.weighted]
    with new_figure(12, 4.2) as figure:
        first, course, *weighting = figure.subplots(1, 2 + bool(weighted))
        (_judgments if result.steps.options is None else _heldout)(first, result)
        _course(course, result)
        if weighted:
            _weighting(weighting[0], result, weighted)
        legend_below(figure)
    return figure


def _judgments(axes: Axes, result: Comparison) -> None:
    scored = result.steps.scored
    judged = result.steps.judgment[scored]
    predicted = result.models[result.selected].predictions[scored]
    some = np.random.default_rng(0).permutation(len(judged))[:3000]
    axes.scatter(predicted[some], judged[some], s=4, color="0.75", linewidths=0)
    for model, style in line_styles(result.models).items():
        rows = pd.DataFrame(
            {"predicted": result.models[model].predictions[scored], "judged": judged}
        )
        means = rows.groupby(rows["predicted"].rank() * _BINS // (len(rows) + 1)).mean()
        axes.plot(means["predicted"], means["judged"], marker=".", **style)
    _unit_square(axes)
    title = f"Judgments against predictions\n(means in {_BINS} bins; dots: {result.selected})"
    axes.set(title=title, xlabel="predicted", ylabel="judged")


def _heldout(axes: Axes, result: Comparison) -> None:
    first, style = result.preference[0], line_styles(result.models)
    gains = result.heldout.rsub(result.heldout[first], axis=0).drop(columns=first)
    for place, model in enumerate(gains):
        jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(gains))
        axes.scatter(place + jitter, gains[model], s=8, color=style[model]["color"])
    axes.axhline(0, color=style[first]["color"])
    axes.set_xticks(range(gains.shape[1]), list(gains), rotation=25, ha="right")
    axes.set(title=f"Held-out gain over {first}, by {result.unit}", ylabel="nats")


def _course(axes: Axes, result: Comparison) -> None:
    steps = result.steps
    number = steps.episode_in_block[steps.scored]

    def curve(values: np.ndarray) -> pd.Series:
        return pd.Series(values)[steps.scored].groupby(number).mean()

    if steps.options is None:
        axes.plot(curve(steps.judgment), ".", color="black", label="judged", zorder=3)
    for model, fit in result.models.items():
        axes.plot(curve(fit.predictions), label=model, **line_styles(result.models)[model])
    measure = "judgment" if steps.options is None else "probability of the choice made"
    axes.set(title="Over a block", xlabel="episode", ylabel=f"mean {measure}")
    axes.locator_params(axis="x", integer=True)


def _weighting(axes: Axes, result: Comparison, weighted: list[str]) -> None:
    chances = np.linspace(0, 1, 201)

    def curve(weighting: float) -> list[float]:
        return [rule.prelec(chance, weighting) for chance in chances]

    for model in weighted:
        fit = result.models[model]
        style = line_styles(result.models)[model]
        if "weighting" in fit.unidentified:
            axes.plot([], [], label="β not identified", **style)
        else:
            value = fit.values["weighting"]
            axes.plot(chances, curve(value), label=f"β = {value:.3f}", **style)
            low, high = map(curve, fit.intervals.get("weighting", (value, value)))
            axes.fill_between(chances, low, high, color=style["color"], alpha=0.15, linewidth=0)
    _unit_square(axes)
    axes.set(title="Prelec weighting, with 95% intervals", xlabel="p", ylabel="w(p)")
    axes.legend(loc="upper left")


def _unit_square(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], ":", color="0.4", linewidth=1)
    axes.set(xlim=(0, 1), ylim=(0, 1))
