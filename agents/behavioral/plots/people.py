"""A hierarchical fit: the models' evidence and shares, and each person's estimates."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agents.behavioral.hierarchy.groups import ENDS
from agents.behavioral.hierarchy.results import Hierarchy
from agents.evaluation.figures import COLOURS, legend_below, line_styles, new_figure

_ACROSS = 6


def people_figure(result: Hierarchy) -> Figure:
    """Draw the models' evidence and shares, and each person's estimates under the leading one.

    Args:
        result: From `fit_hierarchical`. If it compared groups, each has its own colour.

    Returns:
        A Matplotlib figure.
    """
    fit = result.models[result.leading]
    names = [name for name in fit.names if name not in fit.unidentified]
    across, down = min(len(names), _ACROSS), -(-len(names) // _ACROSS)
    height = 1.2 + 0.3 * len(result.models)
    with new_figure(13, height + 3.4 * down) as figure:
        grid = figure.add_gridspec(2, height_ratios=(height, max(3.4 * down, 0.1)))
        above, below = map(figure.add_subfigure, (grid[0], grid[1]))
        evidence, shares = above.subplots(1, 2, sharey=True)
        _models(evidence, shares, result)
        for place, name in enumerate(names, 1):
            _estimates(below.add_subplot(down, across, place), result, name)
        band = "The band is the typical person's"
        below.suptitle(f"Each person under {result.leading}, with 95% intervals. {band}")
        if result.groups:
            legend_below(below, 6)
    return figure


def _models(evidence: Axes, shares: Axes, result: Hierarchy) -> None:
    table = result.table()
    colours = [style["color"] for style in line_styles(result.models).values()]
    bars = evidence.barh(table["model"], 0 - table["against_best"], color=colours)
    evidence.bar_label(bars, fmt="{:,.1f}", padding=3)
    evidence.set(title="Log evidence short of the best", xlabel="nats", xmargin=0.12)
    evidence.set_xlim(left=0)
    evidence.invert_yaxis()
    shares.barh(table["model"], table["share"], color=colours)
    shares.hlines(table["model"], table["share_low"], table["share_high"], color="black")
    shares.set(title="Share of people, with 95% intervals", xlim=(0, 1))


def _estimates(axes: Axes, result: Hierarchy, name: str) -> None:
    if groups := result.groups:
        people, typical = (t[t["parameter"] == name] for t in (groups.individuals, groups.typical))
        parts = [
            (label, people.loc[people["group"] == label, ENDS].to_numpy(), ends)
            for label, *ends in typical[["group", *ENDS]].itertuples(index=False)
        ]
    else:
        fit = result.models[result.leading]
        parts = [("", fit.individuals[:, (at := fit.names.index(name))], list(fit.typical[at]))]
    first = 1
    for number, (label, own, (_, low, high)) in enumerate(parts):
        colour, own = COLOURS[number % len(COLOURS)], own[np.argsort(own[:, 0])]
        places = first + np.arange(len(own))
        axes.fill_between(
            [first - 0.5, first + len(own) - 0.5], low, high, color=colour, alpha=0.2, lw=0
        )
        axes.vlines(places, own[:, 1], own[:, 2], color=colour, alpha=0.4, linewidth=1)
        axes.plot(places, own[:, 0], ".", color=colour, markersize=4, label=f" {label}")
        first += len(own)
    axes.set(title=name, xlabel="people, in order", xticks=[])
