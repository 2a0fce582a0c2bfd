"""The transfer experiment's learning curves: the paper's Figures 2 and 3."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from agents.evaluation import curves
from agents.roles.experiments.transfer import LABELS, METHODS, Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def transfer_figure(results: Results, titles: Mapping[str, str]) -> "Figure":
    """`titles` has a heading for each of the four maps."""
    from matplotlib.figure import Figure

    order = [LABELS.get(method, method) for method in METHODS]
    figure = Figure(figsize=(11, 6.4), layout="constrained")
    panels = figure.subplots(2, 2, sharey=True)
    for axes, scenario in zip(panels.flat, titles, strict=True):
        smoothed = {
            LABELS.get(method, method): curves.block_means(results.episodes[scenario, method].won)
            for method in METHODS
            if (scenario, method) in results.episodes
        }
        ends = next(iter(smoothed.values()))[0]
        curves.draw_curves(axes, ends, {name: runs for name, (_, runs) in smoothed.items()}, order)
        axes.set(title=titles[scenario], xlabel="episode")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.supylabel(f"win rate, with 95% intervals over {len(results.priors)} seeds", size=10)
    return figure
