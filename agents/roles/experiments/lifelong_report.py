"""The lifelong experiment's measures, rows and picture."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.common.description import BattleDescription
from agents.evaluation import curves
from agents.evaluation.figures import COLOURS, new_figure, rate_axis
from agents.evaluation.intervals import difference, on_shared_battles, over_seeds, student
from agents.evaluation.report import across_tasks, comparison_tables
from agents.evaluation.tables import Report, ResultTable, percent, seed_range
from agents.roles.experiments.comparison import STEP_SIZES
from agents.roles.experiments.lifelong import LifelongPlan, Measured, Results

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Each idea's own gain: a method, less the same method without the idea.
ABLATIONS = {
    "a growing library": ("library-no-switching", "single-map"),
    "roles, over one policy fitted to each type": ("library-no-switching", "one-role"),
    "roles, over copying by type": ("library", "copy-by-type-switching"),
    "roles that switch": ("library", "library-no-switching"),
    "roles assigned jointly": ("library", "library-by-lot"),
    "Bayesian search, over none": ("library+bayes", "library"),
    "Bayesian search, over OLPOMDP": ("library+bayes", "library+olpomdp"),
    "the library, over its teacher": ("library", "teacher"),
    "the library, over the network": ("library", "network"),
    "the same, both after trials": ("library+bayes", "network+mappo"),
}
_DRAWN = "library", "library-by-lot", "one-role", "copy-by-type-switching", "teacher", "network"


def summary(results: Results) -> dict[str, Any]:
    """Intervals are over seeds and battles unless they say so. The first split's figures lead."""
    splits = {split: _measures(methods) for split, methods in results.splits.items()}
    rates = {
        name: {split: each["methods"][name]["by_seed"] for split, each in splits.items()}
        for name in next(iter(results.splits.values()))
        if all(name in each for each in results.splits.values())
    }
    rivals = [("library", name) for name in rates if name in _DRAWN[1:]]
    priors = [library.role_sets[0].prior for library in results.libraries]
    return next(iter(splits.values())) | {
        "splits": splits,
        **across_tasks(rates, rivals),
        "steps": results.steps,
        "policies": [len(prior.units) for prior in priors],
        "role_counts": [prior.count for prior in priors],
    }


def _measures(methods: Mapping[str, Measured]) -> dict[str, Any]:
    rates = {name: found["win_rate"].mean(axis=1) for name, found in methods.items()}
    by_battle = {name: found["win_rate"].mean(axis=0) for name, found in methods.items()}

    def lead(first: str, second: str) -> dict[str, float]:
        """A seed's methods share its library or its episodes. A network was trained apart."""
        paired = not (first.startswith("network") or second.startswith("network"))
        if first == second:
            return {"mean": 0, "low": np.nan, "high": np.nan}
        found = on_shared_battles(methods[first]["win_rate"], methods[second]["win_rate"], paired)
        return over_seeds(rates[first] - rates[second], found) if paired else found._asdict()

    reaching = {}
    for name in filter(methods.__contains__, STEP_SIZES):
        curve = methods[name]["curve"]
        needed = curves.episodes_to_reach(curve, rates["scripted"], window=1)
        never = int(np.isinf(needed).sum())
        reaching[name] = {"episodes": needed, "never_reached": never, "limit": curve.shape[1]}
    return {
        "methods": {
            name: {
                "win_rate": over_seeds(rates[name], on_shared_battles(methods[name]["win_rate"])),
                "by_seed": rates[name],
                "over_script": lead(name, "scripted"),
                "episodes": found["episodes"].mean(),
            }
            for name, found in methods.items()
        },
        "ablations": {
            idea: lead(with_it, without)
            | {
                "over_battles": difference(
                    by_battle[with_it], by_battle[without], paired=True
                )._asdict()
            }
            for idea, (with_it, without) in ABLATIONS.items()
            if {with_it, without} <= rates.keys()
        },
        "episodes_to_script": reaching,
    }


def tables(summary: Mapping[str, Any], subject: str, battles: int, seeds: int) -> Report:
    report: list[Any] = []
    for split, found in summary["splits"].items():
        title = f"{subject}: {battles} {split} battles"
        title += f", with 95% intervals over {seeds} seeds" * (seeds > 1)
        rows = [
            [
                name,
                f"{row['episodes']:.1f}",
                percent(row["win_rate"]),
                seed_range(row["win_rate"]),
                percent(row["over_script"], signed=True),
            ]
            for name, row in found["methods"].items()
        ]
        columns = [
            "method",
            "episodes used",
            "wins",
            "worst and best seed",
            "points over the script",
        ]
        report.append(ResultTable(title, columns, rows))
        rows = [
            [idea, percent(gain, signed=True), _gains_by_seed(gain)]
            for idea, gain in found["ablations"].items()
        ]
        columns = ["idea", "points", "worst and best seed"]
        report.append(ResultTable(f"{subject}: each idea's own gain on {split}", columns, rows))
        reaching = found["episodes_to_script"].items()
        if rows := [[name, _needed(row), row["never_reached"]] for name, row in reaching]:
            title = "Episodes to reach the script's win rate"
            report.append(ResultTable(title, ["method", "by seed", "never"], rows))
    costs = "; ".join(f"{purpose} {steps:,.0f}" for purpose, steps in summary["steps"].items())
    return [*report, *comparison_tables(summary), f"Steps that a seed's library cost: {costs}."]


def _gains_by_seed(gain: Mapping[str, float]) -> str:
    """Unpaired runs have none."""
    return f"{100 * gain['worst']:+.0f} to {100 * gain['best']:+.0f}" if "worst" in gain else ""


def _needed(row: Mapping[str, Any]) -> str:
    return ", ".join(f">{row['limit']}" if np.isinf(n) else f"{n:.0f}" for n in row["episodes"])


def heldout_table(
    results: Results, plan: LifelongPlan, described: Mapping[str, BattleDescription], teacher: str
) -> "pd.DataFrame":
    """`described` has the battles of each split. `hard` is a split's name, and says the rest."""
    import pandas as pd

    first = next(iter(described.values()))
    rows = [
        {
            "method": name,
            "seed": seed,
            "scenario": first.name(f"{plan.family}:{battle}"),
            "win_rate": found["win_rate"][i, j],
            "episodes": found["episodes"][i, j],
            "split": split,
            "teacher": teacher,
            "battle": battle,
            "difficulty": described[split].settings.get("difficulty"),
        }
        for split, methods in results.splits.items()
        for name, found in methods.items()
        for i, seed in enumerate(plan.seeds)
        for j, battle in enumerate(plan.tests[split].battles)
    ]
    return pd.DataFrame(rows)


def lifelong_figure(results: Results, title: str) -> "Figure":
    with new_figure(13, 4.4, title) as figure:
        _draw(figure, results)
    return figure


def _draw(figure: "Figure", results: Results) -> None:
    met, size, last = figure.subplots(1, 3, width_ratios=(2.6, 2, 4))
    battles, wins, *counts = np.moveaxis(results.progress, -1, 0)
    methods = next(iter(results.splits.values()))
    curves.draw_curves(met, battles[0], {"as it grows": wins})
    met.plot(battles[0, -1], methods["library"]["win_rate"].mean(), "o", label="finished")
    met.set(title="New battles, with no learning", xlabel="battles met", ylabel="win rate")
    lines = [met]
    if learners := {name: methods[name]["curve"] for name in STEP_SIZES if name in methods}:
        longest = max(curve.shape[1] for curve in learners.values())
        curves.draw_curves(last, np.arange(1, longest + 1), learners)
        last.set(title="Learning on a new battle", xlabel="episode", xscale="log")
        lines.append(last)
    else:
        _draw_splits(last, results)
    for axes in lines:
        script = methods["scripted"]["win_rate"].mean()
        axes.axhline(script, color="black", linestyle="--", linewidth=1, label="scripted")
    for axes in met, last:
        axes.legend(
            frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2 + (axes is last)
        )
    sides = zip((size, size.twinx()), ("policies", "roles"), counts, COLOURS, strict=False)
    for axes, name, count, colour in sides:
        mean, low, high = np.maximum(student(count), 0)
        axes.plot(battles[0], mean, color=colour, marker="o")
        axes.fill_between(battles[0], low, high, color=colour, alpha=0.18, linewidth=0)
        axes.set_ylabel(name, color=colour)
        axes.set_ylim(0, 1.25 * count.max())
    size.set(title="The library's growth", xlabel="battles met")


def _draw_splits(axes: "Axes", results: Results) -> None:
    """A bar for each method's mean, and a dot for each seed."""
    names = [name for name in _DRAWN if name in next(iter(results.splits.values()))]
    width = 0.85 / len(names)
    for number, name in enumerate(names):
        rates = np.array([each[name]["win_rate"].mean(axis=1) for each in results.splits.values()])
        places = np.arange(len(rates)) + (number - (len(names) - 1) / 2) * width
        axes.bar(places, rates.mean(axis=1), width, color=COLOURS[number], label=name)
        axes.plot(places, rates, ".", color="black", markersize=2)
    axes.set_xticks(
        range(len(results.splits)), [name.replace("new-", "new\n") for name in results.splits]
    )
    axes.set(title="Each split, with no learning (a dot is a seed)")
    rate_axis(axes)
