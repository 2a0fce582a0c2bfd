"""The lifelong experiment's measures, rows and picture."""

from typing import TYPE_CHECKING, Any

import numpy as np

from agents.evaluation import curves
from agents.evaluation.intervals import bootstrap_band
from agents.roles.experiments.comparison import STEP_SIZES
from agents.roles.experiments.lifelong import Plan, Results

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

# Each idea's own gain: a method, less the same method without the idea.
ABLATIONS = {
    "a growing library": ("library-no-switching", "single-map"),
    "roles that switch": ("library", "library-no-switching"),
    "roles assigned jointly": ("library+joint", "library"),
    "Bayesian search, over none": ("library+bayes", "library"),
    "Bayesian search, over OLPOMDP": ("library+bayes", "library+olpomdp"),
}


def summary(results: Results) -> dict[str, Any]:
    """Intervals are over seeds, and differences are paired by seed."""
    rates = {name: found["win_rate"].mean(axis=1) for name, found in results.methods.items()}
    methods = {
        name: {
            "win_rate": curves.over_seeds(rates[name]),
            "over_script": curves.over_seeds(rates[name], rates["scripted"]),
            "episodes": found["episodes"].mean(),
        }
        for name, found in results.methods.items()
    }
    reaching = {}
    for name in STEP_SIZES:
        curve = results.methods[name]["curve"]
        needed = curves.episodes_to_reach(curve, rates["scripted"], window=1)
        never = int(np.isinf(needed).sum())
        reaching[name] = {"episodes": needed, "never_reached": never, "limit": curve.shape[1]}
    return {
        "methods": methods,
        "ablations": {
            idea: curves.over_seeds(rates[with_it], rates[without])
            for idea, (with_it, without) in ABLATIONS.items()
        },
        "episodes_to_script": reaching,
        "policies": [len(library.prior.units) for library in results.libraries[-1]],
        "role_counts": [library.prior.count for library in results.libraries[-1]],
    }


def heldout_table(results: Results, plan: Plan) -> "pd.DataFrame":
    import pandas as pd

    rows = [
        (name, seed, f"{plan.family}:{battle}", found["win_rate"][i, j], found["episodes"][i, j])
        for name, found in results.methods.items()
        for i, seed in enumerate(plan.seeds)
        for j, battle in enumerate(plan.test.battles)
    ]
    return pd.DataFrame(rows, columns=["method", "seed", "scenario", "win_rate", "episodes"])


def lifelong_figure(results: Results, plan: Plan) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 4.2), layout="constrained")
    met, size, adapting = figure.subplots(1, 3, width_ratios=(3, 2.2, 3))
    curves.draw_curves(met, plan.milestones, results.milestone_wins)
    met.set(title="New battles, with no learning", xlabel="battles met", ylabel="win rate")
    learners = {name: results.methods[name]["curve"] for name in STEP_SIZES}
    longest = max(curve.shape[1] for curve in learners.values())
    curves.draw_curves(adapting, np.arange(1, longest + 1), learners)
    adapting.set(title="Learning on a new battle", xlabel="episode", xscale="log")
    for axes in (met, adapting):
        script = results.methods["scripted"]["win_rate"].mean()
        axes.axhline(script, color="black", linestyle="--", linewidth=1, label="role script")
        axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2)
    measures = {"policies": lambda p: len(p.units), "roles": lambda p: p.count}
    sides = zip((size, size.twinx()), measures.items(), curves.COLOURS, strict=False)
    for axes, (name, measure), colour in sides:
        counts = [[measure(library.prior) for library in stage] for stage in results.libraries]
        mean, low, high = bootstrap_band(np.transpose(counts), (0, np.inf))
        axes.plot(plan.milestones, mean, color=colour, marker="o")
        axes.fill_between(plan.milestones, low, high, color=colour, alpha=0.18, linewidth=0)
        axes.set_ylabel(name, color=colour)
        axes.set_ylim(bottom=0)
    size.set(title="The library's growth", xlabel="battles met")
    return figure
