"""Figures of a comparison, and of parameter recovery."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agents.behavioral.fitting.results import Comparison
from agents.behavioral.models import MODELS, SCALES
from agents.behavioral.rule import prelec

__all__ = ["comparison_figure"]

COLOURS = dict(zip(MODELS, ("#0072B2", "#E69F00", "#009E73", "#CC79A7"), strict=True))
_DASHES = dict(zip(MODELS, ("-", "-", "--", "--"), strict=True))
_BINS = 12


def comparison_figure(result: Comparison) -> Figure:
    """A Matplotlib figure of each model's predictions, their course and its weighting curve."""
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    first, course, weighting = figure.subplots(1, 3)
    if result.steps.options is None:
        _judgments(first, result)
    else:
        _heldout(first, result)
    _course(course, result)
    _weighting(weighting, result)
    figure.legend(*course.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def _judgments(axes: Axes, result: Comparison) -> None:
    scored = result.steps.scored
    judged = result.steps.judgment[scored]
    predicted = result.models[result.selected].predictions[scored]
    some = np.random.default_rng(0).permutation(len(judged))[:3000]
    axes.scatter(predicted[some], judged[some], s=4, color="0.75", linewidths=0)
    for model, fit in result.models.items():
        rows = pd.DataFrame({"predicted": fit.predictions[scored], "judged": judged})
        means = rows.groupby(rows["predicted"].rank() * _BINS // (len(rows) + 1)).mean()
        axes.plot(
            means["predicted"], means["judged"], _DASHES[model], color=COLOURS[model], marker="."
        )
    _unit_square(axes)
    title = f"Judgments against predictions\n(means in {_BINS} bins; dots: {result.selected})"
    axes.set(title=title, xlabel="predicted", ylabel="judged")


def _heldout(axes: Axes, result: Comparison) -> None:
    gains = result.heldout.rsub(result.heldout["default"], axis=0).drop(columns="default")
    for place, model in enumerate(gains):
        jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(gains))
        axes.scatter(place + jitter, gains[model], s=8, color=COLOURS[model])
    axes.axhline(0, color=COLOURS["default"])
    axes.set_xticks(range(gains.shape[1]), [model.replace("+", "\n+") for model in gains])
    axes.set(title=f"Held-out gain over default, by {result.unit}", ylabel="nats")


def _course(axes: Axes, result: Comparison) -> None:
    steps = result.steps
    number = pd.Series(steps.episode).groupby(steps.block).rank(method="dense")[steps.scored]

    def curve(values: np.ndarray) -> pd.Series:
        return pd.Series(values)[steps.scored].groupby(number).mean()

    if steps.options is None:
        axes.plot(curve(steps.judgment), ".", color="black", label="judged", zorder=3)
    for model, fit in result.models.items():
        axes.plot(curve(fit.predictions), _DASHES[model], color=COLOURS[model], label=model)
    measure = "judgment" if steps.options is None else "probability of the choice made"
    axes.set(title="Over a block", xlabel="episode", ylabel=f"mean {measure}")
    axes.locator_params(axis="x", integer=True)


def _weighting(axes: Axes, result: Comparison) -> None:
    chances = np.linspace(0, 1, 201)

    def curve(weighting: float) -> list[float]:
        return [prelec(chance, weighting) for chance in chances]

    for model, fit in result.models.items():
        if "weighting" in fit.unidentified:
            axes.plot([], [], _DASHES[model], color=COLOURS[model], label="β not identified")
        elif (value := fit.values.get("weighting")) is not None:
            style = _DASHES[model]
            colour = COLOURS[model]
            axes.plot(chances, curve(value), style, color=colour, label=f"β = {value:.3f}")
            low, high = map(curve, fit.intervals.get("weighting", (value, value)))
            axes.fill_between(chances, low, high, color=colour, alpha=0.15, linewidth=0)
    _unit_square(axes)
    axes.set(title="Prelec weighting, with 95% intervals", xlabel="p", ylabel="w(p)")
    axes.legend(loc="upper left")


def _unit_square(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], ":", color="0.4", linewidth=1)
    axes.set(xlim=(0, 1), ylim=(0, 1))


def recovery_figure(estimates: pd.DataFrame, title: str) -> Figure:
    """`estimates` has the columns parameter, true, estimate, low and high."""
    groups = estimates.groupby("parameter", sort=False)
    figure = Figure(figsize=(3 * len(groups), 3.4), layout="constrained")
    for axes, (name, rows) in zip(figure.subplots(1, len(groups)), groups, strict=True):
        axes.vlines(rows["true"], rows["low"], rows["high"], color="0.75", linewidth=1)
        axes.plot(rows["true"], rows["estimate"], ".", color=COLOURS["default"], markersize=4)
        ends = [rows["true"].min(), rows["true"].max()]
        axes.plot(ends, ends, ":", color="black", linewidth=1)
        axes.set(title=f"{SCALES[name].symbol} {name}", xlabel="true")
    figure.axes[0].set_ylabel("estimate, with 95% interval")
    figure.suptitle(title)
    return figure
