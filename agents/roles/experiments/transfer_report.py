"""The transfer experiment's table, and its learning curves: the paper's Figures 2 and 3."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from agents.evaluation import curves
from agents.evaluation.figures import new_figure
from agents.evaluation.report import across_tasks, comparison_tables
from agents.evaluation.tables import Report, ResultTable, percent, seed_range
from agents.roles.experiments.transfer import LABELS, METHODS, Results, TransferPlan

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def across_maps(results: Results, plan: TransferPlan) -> dict[str, Any]:
    """Of the wins in all episodes, on the maps that the roles were carried to."""
    rates = {
        method: {name: results.episodes[name, method].won.mean(axis=1) for name in plan.targets}
        for method in METHODS
    }
    return across_tasks(rates, [(METHODS[0], other) for other in METHODS[1:]])


def tables(summary: Mapping[str, Any], plan: TransferPlan) -> Report:
    rows = [
        [
            scenario,
            LABELS.get(method, method),
            *(
                show(found[name])
                for name in ("jumpstart", "final", "area")
                for show in (percent, seed_range)
            ),
            f"{found['median_episodes_to_threshold']:.0f}".replace("inf", "never"),
            found["never_reached"],
        ]
        for scenario, methods in summary["measures"].items()
        for method, found in methods.items()
    ]
    first, last = curves.window_names(plan.episodes)
    columns = ["map", "method", first, "seeds", last, "seeds", "all", "seeds", "to 80%", "never"]
    title = f"Win rates, with 95% intervals over {len(plan.seeds)} seeds, and the worst and best"
    return [
        ResultTable(title, columns, rows),
        *comparison_tables(summary["across_maps"]),
        f"The source task cost {plan.source_episodes:,} episodes "
        f"({summary['source_steps']:,.0f} steps) a seed.",
    ]


def transfer_figure(results: Results, titles: Mapping[str, str]) -> "Figure":
    """`titles` has a heading for each of the four maps."""
    order = [LABELS.get(method, method) for method in METHODS]
    with new_figure(11, 6.4) as figure:
        for axes, scenario in zip(figure.subplots(2, 2, sharey=True).flat, titles, strict=True):
            blocks = {
                LABELS.get(method, method): curves.block_means(outcomes.won)
                for (place, method), outcomes in results.episodes.items()
                if place == scenario
            }
            ends = next(iter(blocks.values()))[0]
            curves.draw_curves(
                axes, ends, {name: runs for name, (_, runs) in blocks.items()}, order
            )
            axes.set(title=titles[scenario], xlabel="episode")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
        figure.supylabel(f"win rate, with 95% intervals over {len(results.priors)} seeds", size=10)
    return figure
