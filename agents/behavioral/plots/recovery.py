"""Estimates against the true values that made them."""

import pandas as pd
from matplotlib.figure import Figure

from agents.evaluation.figures import COLOURS, new_figure

_ACROSS = 4


def recovery_figure(estimates: pd.DataFrame, title: str) -> Figure:
    """`estimates` has the columns model, parameter, true, estimate, low and high."""
    groups = estimates.groupby(["model", "parameter"], sort=False)
    across, down = min(len(groups), _ACROSS), -(-len(groups) // _ACROSS)
    several = estimates["model"].nunique() > 1
    with new_figure(max(3 * across, 7), 0.4 + 3 * down, title) as figure:
        for place, ((model, name), rows) in enumerate(groups, 1):
            axes = figure.add_subplot(down, across, place)
            axes.vlines(rows["true"], rows["low"], rows["high"], color="0.75", linewidth=1)
            axes.plot(rows["true"], rows["estimate"], ".", color=COLOURS[0], markersize=4)
            ends = [rows["true"].min(), rows["true"].max()]
            axes.plot(ends, ends, ":", color="black", linewidth=1)
            axes.set(title=f"{model}\n" * several + str(name), xlabel="true")
        figure.axes[0].set_ylabel("estimate, with 95% interval")
    return figure
