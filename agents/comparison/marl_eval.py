"""Results in the layout of marl-eval (Gorsane and others, 2022).

It takes every method to have the same seeds, and the same evenly spaced checks.
"""

from typing import Any

import numpy as np
import pandas as pd

_ENVIRONMENT = "wargus-lite"
_CHECKS = 41  # its plots put the first at step 0


def seeds_kept(episodes: pd.DataFrame, curves: pd.DataFrame) -> int:
    """The fewest that a method has. One fixed policy, such as a script, stands for any number."""
    seeds = episodes.groupby(["scenario", "method"])["seed"].nunique().groupby("method").min()
    limited = seeds[(seeds > 1) | seeds.index.isin(curves["method"])]
    return int(limited.min()) if len(limited) else 1


def content(episodes: pd.DataFrame, curves: pd.DataFrame) -> dict[str, Any]:
    count = seeds_kept(episodes, curves)
    longest = curves["steps"].max() if len(curves) else _CHECKS
    grid = np.rint(np.linspace(0, longest, _CHECKS)).astype(int)
    tasks: dict[Any, Any] = {}
    for (scenario, method), own in episodes.groupby(["scenario", "method"], sort=False):
        finals = own.groupby("seed", sort=False)["won"].mean()
        runs = tasks.setdefault(scenario, {}).setdefault(str(method).replace(",", ";"), {})
        for run in range(count):
            seed = finals.index[run % len(finals)]
            checks = curves[(curves["method"] == method) & (curves["seed"] == seed)]
            if checks["trained_on"].nunique() > 1:  # a network for each family
                checks = checks[checks["trained_on"] == str(scenario).partition(":")[0]]
            rates = np.full(_CHECKS, finals[seed])
            if len(checks):  # nothing is known of its wins before the first check
                rates = np.interp(grid, [0, *checks["steps"]], [0, *checks["win_rate"]])
            runs[f"run_{run}"] = {
                f"step_{number}": {"step_count": steps, "win_rate": [rate]}
                for number, (steps, rate) in enumerate(zip(grid, rates, strict=True), 1)
            } | {"absolute_metrics": {"win_rate": [finals[seed]]}}
    return {_ENVIRONMENT: tasks}
