"""The sample-size table: audited trials in the paper's settings, and their summaries."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from agents.common.storage import digest
from agents.evaluation.figures import COLOURS, legend_below, new_figure
from agents.evaluation.intervals import mean_of, wilson
from agents.evaluation.seeds import derive
from agents.evaluation.tables import Report, ResultTable
from agents.mces.problem import Settings
from agents.mces.search import search_match

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["report", "steps_figure", "summaries", "trial_jobs", "trial_table"]

HORIZON = 3
OPPONENTS = "single", "mixed"
METHODS = "mces-p", "mces-ip", "racing"
PAPER_SETTINGS = {"tiger": (0.05, 0.1, 0.15), "uav-pursuit": (0.1, 0.1, 0.2)}  # ε, δ, φ
_GAME_OPTIONS: dict[str, Any] = {"tiger": {"rivalry": 0.5, "public_growl": True}, "uav-pursuit": {}}
_STAGES = {"trials": METHODS, "unpruned": ("racing",), "frozen": ("mces-ip",)}
# Table 2 of Ceren (2016): mean samples per transformation, and mean k_m.
PAPER = {
    ("tiger", "single", "mces-p"): (102_775, 271_478),
    ("tiger", "mixed", "mces-p"): (142_137, 262_711),
    ("tiger", "single", "mces-ip"): (50_154, 119_859),
    ("tiger", "mixed", "mces-ip"): (82_940, 118_888),
    ("uav-pursuit", "single", "mces-p"): (48_325, 96_877),
    ("uav-pursuit", "mixed", "mces-p"): (46_210, 108_449),
    ("uav-pursuit", "single", "mces-ip"): (14_111, 20_843),
}
_SETTING = ["game", "opponent"]
_CELL = [*_SETTING, "method"]
_MEANS = [
    "moves", "samples_per_transform", "mean_k", "env_steps", "start_value", "value", "best_value",
    "sequences_kept", "regret", "regret_bound",
]  # fmt: skip


# By title: the summary, and each column's key, heading and format.
_TABLES = {
    "Samples per transformation, over {trials} trials a cell": ("cells", [
        ("method", "Method", ""), ("moves", "Moves", ".1f"),
        ("samples_per_transform", "Samples", ",.0f"), ("samples_sd", "± SD", ",.0f"),
        ("paper_samples", "Paper", ",.0f"), ("mean_k", "Mean k_m", ",.0f"),
        ("paper_k", "Paper", ",.0f"),
    ]),
    "Environment steps and exact values": ("cells", [
        ("method", "Method", ""), ("env_steps", "Steps", ",.0f"), ("start_value", "Start", ".3f"),
        ("value", "Final", ".3f"), ("best_value", "Best", ".3f"),
    ]),
    "Against MCES-P: times fewer, and value gained": ("comparisons", [
        ("ip_sample_saving", "IP: samples", ".1f"), ("ip_step_saving", "IP: steps", ".1f"),
        ("same_policy", "IP: same policy", ".0%"), ("racing_step_saving", "Racing: steps", ".0f"),
        ("racing_value_gain", "Racing: value", "+.3f"),
    ]),
    "The exact audit": ("failures", [
        ("method", "Method", ""), ("trials", "Trials", ""), ("failures", "Guarantee failed", ""),
        ("rate_at_most", "Rate at most (95%)", ".1%"),
        ("regret_failures", "Regret bound failed", ""),
    ]),
    "What pruning costs, in reward units": ("cells", [
        ("method", "Method", ""), ("sequences_kept", "Sequences kept", ".1f"),
        ("regret", "Exact regret", ".3f"), ("regret_bound", "Bound", ".2f"),
    ]),
    "Racing with and without pruning": ("pruning", [
        ("pairs", "Pairs", ""), ("env_steps", "Steps", ",.0f"),
        ("env_steps_unpruned", "Unpruned", ",.0f"), ("value", "Value", ".3f"),
        ("value_unpruned", "Unpruned", ".3f"),
    ]),
    "MCES-IP with its belief, and with that frozen": ("belief", [
        ("pairs", "Pairs", ""), ("samples_per_transform", "Samples", ",.0f"),
        ("samples_per_transform_frozen", "Frozen", ",.0f"),
        ("sample_saving", "Times fewer", ".2f"), ("step_saving", "In steps", ".2f"),
    ]),
}  # fmt: skip


def trial_jobs(
    load_match: Callable[..., Any], seeds: Iterable[int], stage: str = "trials"
) -> dict[str, Callable[[], dict[str, Any]]]:
    """Lay out one trial for each game, kind of opponent, method and seed.

    Args:
        load_match: The function of `wargus_lite.finite_games`.
        seeds: One seed gives every method the same start. Single opponents take turns by seed.
        stage: "trials"; "unpruned" for racing without pruning; "frozen" for MCES-IP with a
            frozen belief.

    Returns:
        By name, a function that runs the trial and returns its row.
    """
    trials = itertools.product(PAPER_SETTINGS, OPPONENTS, _STAGES[stage], seeds)
    return {"_".join(map(str, own)): partial(run_trial, load_match, stage, *own) for own in trials}


def run_trial(
    load_match: Callable[..., Any], stage: str, game: str, opponent: str, method: str, seed: int
) -> dict[str, Any]:
    names = list(_match(load_match, game, "mixed").game.opponents)
    match = _match(load_match, game, names[seed % len(names)] if opponent == "single" else "mixed")
    epsilon, delta, prune = PAPER_SETTINGS[game]
    prune *= stage != "unpruned"
    settings = Settings(
        method, epsilon, delta, prune, explore=0, frozen_belief=stage == "frozen", estimate=False
    )
    result = search_match(match, settings, derive(seed, game, opponent))
    if result.ending == "interrupted":
        raise KeyboardInterrupt  # half a trial must not be kept
    exact = dict(match.exact_figures(result.claims()))
    reached = match.reach(result.graphs()) > 0
    return {
        "game": game,
        "opponent": opponent,
        "method": method,
        "seed": seed,
        "moves": len(result.moves),
        "samples_per_transform": result.samples_per_transform,
        "mean_k": result.mean_k,
        "env_steps": result.env_steps,
        "value": exact["value"],
        "best_value": exact["best_value"],
        "guarantee_held": exact.get("guarantee_held", False),
        "start_value": exact["start_value"],
        "opponent_policy": match.opponent,
        "certified": result.certified,
        "sequences_kept": int(result.pruning.kept.sum()),
        "regret": exact.get("regret", np.nan),
        "regret_bound": result.regret_bound,
        "policy": "p" + digest(np.where(reached, result.policy, -1).astype("<i8").tobytes()),
    }


@cache
def _match(load_match: Callable[..., Any], game: str, opponent: str) -> Any:
    return load_match(game, HORIZON, opponent, **_GAME_OPTIONS[game])


def trial_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Gather trials.

    Args:
        rows: What the `trial_jobs` returned.

    Returns:
        One row for each.
    """
    return pd.DataFrame(rows).astype({"mean_k": float})


def summaries(
    trials: pd.DataFrame, unpruned: pd.DataFrame | None = None, frozen: pd.DataFrame | None = None
) -> dict[str, pd.DataFrame]:
    """Sum up the trials.

    Args:
        trials: The `trial_table` of the stage of this name.
        unpruned: Likewise, if it was run.
        frozen: Likewise.

    Returns:
        The tables `cells`, `comparisons` and `failures`; `pruning` and `belief` if they apply.
    """
    found = {
        "cells": cells(trials),
        "comparisons": comparisons(trials),
        "failures": failures(trials),
    }
    if unpruned is not None:
        found["pruning"] = _beside_twins(trials, unpruned, "unpruned", ["env_steps", "value"])
    if frozen is not None:
        savings = {"samples_per_transform": "sample_saving", "env_steps": "step_saving"}
        found["belief"] = table = _beside_twins(trials, frozen, "frozen", savings)
        for name, saving in savings.items():
            table[saving] = table[f"{name}_frozen"] / table[name]
    return found


def report(summaries: Mapping[str, pd.DataFrame]) -> Report:
    """Format the summaries.

    Args:
        summaries: What `summaries` returned.

    Returns:
        The tables that the command prints.
    """
    tables = []
    for title, (name, columns) in _TABLES.items():
        if name in summaries:
            frame = summaries[name]
            shown = [(key, key.capitalize(), "") for key in _SETTING if key in frame] + columns
            rows = [
                ["–" if pd.isna(row[key]) else format(row[key], form) for key, _, form in shown]
                for row in frame.to_dict("records")
            ]
            heading = title.format(trials=summaries["cells"].trials.max())
            tables.append(ResultTable(heading, [heading for _, heading, _ in shown], rows))
    return tables


def cells(trials: pd.DataFrame) -> pd.DataFrame:
    """The means of each game, kind of opponent and method, beside the paper's."""
    groups = trials.groupby(_CELL, sort=False)
    table = groups[_MEANS].mean()
    table["trials"] = groups.size()
    table["samples_sd"] = groups["samples_per_transform"].std()
    table["failures"] = table["trials"] - groups["guarantee_held"].sum()
    table[["paper_samples", "paper_k"]] = [PAPER.get(cell, (np.nan,) * 2) for cell in table.index]
    return table.reset_index()


def comparisons(trials: pd.DataFrame) -> pd.DataFrame:
    """MCES-IP and racing against MCES-P, paired by seed. A saving is a ratio of means."""
    rows = []
    for (game, opponent), group in trials.groupby(_SETTING, sort=False):
        plain, aware, racing = (group[group.method == m].set_index("seed") for m in METHODS)
        gain = mean_of(racing.value - plain.value)
        samples = plain.samples_per_transform.mean(), aware.samples_per_transform.mean()
        rows.append({
            "game": game,
            "opponent": opponent,
            "ip_sample_saving": samples[0] / samples[1],
            "ip_step_saving": plain.env_steps.mean() / aware.env_steps.mean(),
            "same_policy": (plain.policy == aware.policy).mean(),
            "racing_step_saving": plain.env_steps.mean() / racing.env_steps.mean(),
            "racing_value_gain": gain.mean,
            "gain_low": gain.low,
            "gain_high": gain.high,
        })  # fmt: skip
    return pd.DataFrame(rows)


def failures(trials: pd.DataFrame) -> pd.DataFrame:
    """How often each method's guarantee, and its regret bound, failed the audit."""
    broken = trials.assign(
        failures=~trials.guarantee_held, regret_failures=trials.regret > trials.regret_bound + 1e-9
    ).groupby("method", sort=False)
    table = broken[["failures", "regret_failures"]].sum().assign(trials=broken.size())
    table["rate_at_most"] = [wilson(row.failures, row.trials).high for row in table.itertuples()]
    return table.reset_index()


def _beside_twins(
    trials: pd.DataFrame, twins: pd.DataFrame, stage: str, columns: Iterable[str]
) -> pd.DataFrame:
    """Each cell's means over the trials that another stage repeated, and over their twins there."""
    pairs = trials.merge(twins, on=[*_CELL, "seed"], suffixes=("", f"_{stage}"))
    groups = pairs.groupby(_CELL, sort=False)
    both = [name + suffix for name in columns for suffix in ("", f"_{stage}")]
    return groups[both].mean().assign(pairs=groups.size()).reset_index()


def steps_figure(trials: pd.DataFrame) -> "Figure":
    """Draw each trial's steps, and each cell's mean.

    Args:
        trials: A `trial_table`.

    Returns:
        The figure.
    """
    settings = trials.groupby(_SETTING, sort=False)
    with new_figure(8, 3.4) as figure:
        axes = figure.subplots()
        for shift, (method, colour) in enumerate(zip(METHODS, COLOURS, strict=False)):
            for place, (_, group) in enumerate(settings):
                steps = group.env_steps[group.method == method]
                level = place + (shift - 1) / 4
                axes.plot(steps, np.full(len(steps), level), ".", color=colour, alpha=0.25)
                label = method if place == 0 else None
                axes.plot(steps.mean(), level, "D", color=colour, mec="black", label=label)
        axes.set_yticks(range(len(settings)), [", ".join(setting) for setting, _ in settings])
        axes.set_xscale("log")
        axes.set_xlabel("Environment steps to a certified policy: each trial, and the mean")
        axes.invert_yaxis()
        axes.grid(axis="x", alpha=0.3)
        legend_below(figure)
    return figure
