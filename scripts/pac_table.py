"""wargus-lite pac-table: the sample sizes of the searches, beside the paper's Table 2."""

import itertools
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Any

import pandas as pd
import typer

from agents.common.runs import Run
from agents.mces import table
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.shared.pac_trials import run_trial
from wargus_lite_scripts.terminal import print_table, progress_bar, run_command

_SETTING = {"game": ("Game", ""), "opponent": ("Opponent", "")}
_CELL = _SETTING | {"method": ("Method", "")}
_SIZES = _CELL | {
    "moves": ("Moves", ".1f"),
    "samples_per_transform": ("Samples", ",.0f"),
    "samples_sd": ("± SD", ",.0f"),
    "paper_samples": ("Paper", ",.0f"),
    "mean_k": ("Mean k_m", ",.0f"),
    "paper_k": ("Paper", ",.0f"),
}
_VALUES = _CELL | {
    "env_steps": ("Steps", ",.0f"),
    "start_value": ("Start", ".3f"),
    "value": ("Final", ".3f"),
    "best_value": ("Best", ".3f"),
}
_COMPARISONS = _SETTING | {
    "ip_sample_saving": ("IP: samples", ".1f"),
    "ip_step_saving": ("IP: steps", ".1f"),
    "same_policy": ("IP: same policy", ".0%"),
    "racing_step_saving": ("Racing: steps", ".0f"),
    "racing_value_gain": ("Racing: value", "+.3f"),
}
_FAILURES = {
    "method": ("Method", ""),
    "trials": ("Trials", ""),
    "failures": ("Guarantee failed", ""),
    "rate_at_most": ("Rate at most (95%)", ".1%"),
    "regret_failures": ("Regret bound failed", ""),
}
_REGRETS = _CELL | {
    "sequences_kept": ("Sequences kept", ".1f"),
    "regret": ("Exact regret", ".3f"),
    "regret_bound": ("Bound", ".2f"),
}
_PRUNING = _SETTING | {
    "pairs": ("Pairs", ""),
    "env_steps": ("Steps", ",.0f"),
    "env_steps_unpruned": ("Unpruned", ",.0f"),
    "value": ("Value", ".3f"),
    "value_unpruned": ("Unpruned", ".3f"),
}
_BELIEF = _SETTING | {
    "pairs": ("Pairs", ""),
    "samples_per_transform": ("Samples", ",.0f"),
    "samples_per_transform_frozen": ("Frozen", ",.0f"),
    "sample_saving": ("Times fewer", ".2f"),
    "step_saving": ("In steps", ".2f"),
}


def main(
    trials: Annotated[int, typer.Option(min=1, max=10_000, help="In each of the 12 cells.")] = 24,
    unpruned: Annotated[
        int, typer.Option(min=0, help="How many of racing's trials to repeat without pruning.")
    ] = 4,
    frozen: Annotated[
        int,
        typer.Option(min=0, help="How many of MCES-IP's trials to repeat with a frozen belief."),
    ] = 12,
    seed: Seed = 0,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Run and audit MCES-P, MCES-IP and racing on both games, against both kinds of opponent."""
    seeds = range(seed, seed + trials)
    settings = {
        "trials": trials,
        "unpruned": min(unpruned, trials),
        "frozen": min(frozen, trials),
        "seed": seed,
    }
    with open_run("pac-table", settings, out, workers, cluster) as run:
        rows = _run_trials(run, "trials", table.METHODS, seeds)
        summaries = {
            "cells": table.cells(rows),
            "comparisons": table.comparisons(rows),
            "failures": table.failures(rows),
        }
        if unpruned:
            twins = _run_trials(run, "unpruned", ["racing"], seeds[:unpruned], pruned=False)
            summaries["pruning"] = table.pruning_effects(rows, twins)
            run.write_table("unpruned.csv", twins)
        if frozen:
            twins = _run_trials(run, "frozen", ["mces-ip"], seeds[:frozen], frozen=True)
            summaries["belief"] = table.belief_effects(rows, twins)
            run.write_table("frozen.csv", twins)
        run.write_table("trials.csv", rows)
        run.write_figure("steps.png", table.steps_figure(rows))
        _show(
            f"Samples per transformation, over {trials} trials a cell", summaries["cells"], _SIZES
        )
        _show("Environment steps and exact values", summaries["cells"], _VALUES)
        _show(
            "Against MCES-P: times fewer, and value gained", summaries["comparisons"], _COMPARISONS
        )
        _show("The exact audit", summaries["failures"], _FAILURES)
        _show("What pruning costs, in reward units", summaries["cells"], _REGRETS)
        if unpruned:
            _show("Racing with and without pruning", summaries["pruning"], _PRUNING)
        if frozen:
            _show("MCES-IP with its belief, and with that frozen", summaries["belief"], _BELIEF)
        run.finish({name: frame.to_dict("records") for name, frame in summaries.items()})


def _run_trials(
    run: Run, stage: str, methods: Sequence[str], seeds: range, **options: Any
) -> pd.DataFrame:
    trials = itertools.product(table.PAPER_SETTINGS, table.OPPONENTS, methods, seeds)
    jobs = {"_".join(map(str, trial)): partial(run_trial, *trial, **options) for trial in trials}
    with progress_bar(stage.capitalize()) as progress:
        return pd.DataFrame(run.map(stage, jobs, progress).values()).astype({"mean_k": float})


def _show(title: str, frame: pd.DataFrame, columns: Mapping[str, tuple[str, str]]) -> None:
    rows = [
        ["–" if pd.isna(row[key]) else format(row[key], form) for key, (_, form) in columns.items()]
        for row in frame.to_dict("records")
    ]
    print_table(title, [heading for heading, _ in columns.values()], rows)


if __name__ == "__main__":
    run_command(main)
