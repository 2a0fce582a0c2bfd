"""A comparison's learning curves and performance profiles, at the size of a paper's column."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from agents.evaluation.curves import draw_curves
from agents.evaluation.figures import COLOURS, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DPI = 300
_PANEL = 3.4, 2.5  # inches
_THRESHOLDS = np.linspace(0, 1, 201)


def learning_curves(curves: pd.DataFrame, results: pd.DataFrame) -> "Figure":
    """A panel for each battle that was trained on. A method with no curve is a dashed line."""
    methods, battles = list(results["method"].unique()), curves["trained_on"].unique()
    columns = min(len(battles), 2)
    rows = -(-len(battles) // columns)
    with new_figure(_PANEL[0] * columns, _PANEL[1] * rows + 0.4) as figure:
        for place, battle in enumerate(battles):
            axes = figure.add_subplot(rows, columns, place + 1)
            own = curves[curves["trained_on"] == battle]
            unit, words = (
                (1e6, "million steps") if own["steps"].max() >= 1e6 else (1e3, "1,000 steps")
            )
            for method, checks in own.groupby("method", sort=False):
                steps, rates = _aligned(checks)
                draw_curves(axes, steps / unit, {str(method): rates}, methods)
                if len(steps) == 1:
                    axes.lines[-1].set_marker("o")
            label, comma, changes = battle.partition(", ")
            alike = results["scenario"].isin([battle, f"{label}:held-out{comma}{changes}"])
            for row in results[alike & ~results["method"].isin(curves["method"])].itertuples():
                colour = COLOURS[methods.index(row.method) % len(COLOURS)]
                axes.axhline(row.mean, color=colour, linestyle="--", linewidth=1, label=row.method)
            axes.set(title=battle, xlabel=words, ylabel="win rate", xlim=(0, None))
        _legend(figure, methods, 2 * columns)
    return figure


def profiles(rates: Mapping[str, np.ndarray]) -> "Figure":
    """After Agarwal and others (2021), from each method's win rates of shape (seeds, scenarios)."""
    with new_figure(_PANEL[0], _PANEL[1] + 0.2 * -(-len(rates) // 2) + 0.2) as figure:
        axes = figure.subplots()
        shares = {name: (own[..., None] > _THRESHOLDS).mean(axis=1) for name, own in rates.items()}
        draw_curves(axes, _THRESHOLDS, shares)
        axes.xaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
        axes.set(xlabel="win rate τ", ylabel="results above τ", xlim=(0, 1))
        _legend(figure, list(rates), 2)
    return figure


def _aligned(checks: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The steps of the shortest seed's checks, and each seed's win rate at those."""
    seeds = [own for _, own in checks.groupby("seed")]
    steps = min((own["steps"].to_numpy() for own in seeds), key=np.max)
    return steps, np.array([np.interp(steps, own["steps"], own["win_rate"]) for own in seeds])


def _legend(figure: "Figure", methods: list[str], columns: int) -> None:
    lines: dict[Any, Any] = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    shown = [method for method in methods if method in lines]
    handles = [lines[method] for method in shown]
    figure.legend(handles, shown, loc="outside lower center", ncols=columns, frameon=False)
