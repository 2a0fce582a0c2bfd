"""The transfer experiment's learning curves: the paper's Figures 2 and 3."""

from typing import TYPE_CHECKING

from agents.evaluation import curves
from agents.roles.transfer import METHODS, SOURCE, TARGETS, Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TITLES = {
    SOURCE: "training: the source task",
    "transfer1": "transfer1: three knights (Figure 2)",
    "transfer1-two-knights": "transfer1-two-knights",
    "transfer2": "transfer2: footmen are new (Figure 3)",
}


def transfer_figure(results: Results) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 6.4), layout="constrained")
    panels = figure.subplots(2, 2, sharey=True)
    for axes, scenario in zip(panels.flat, (SOURCE, *TARGETS), strict=True):
        smoothed = {
            method: curves.block_means(results.episodes[scenario, method].won)
            for method in METHODS
            if (scenario, method) in results.episodes
        }
        ends = next(iter(smoothed.values()))[0]
        curves.draw_curves(
            axes, ends, {name: runs for name, (_, runs) in smoothed.items()}, METHODS
        )
        axes.set(title=_TITLES[scenario], xlabel="episode")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.supylabel(f"win rate, with 95% intervals over {len(results.priors)} seeds", size=10)
    return figure
