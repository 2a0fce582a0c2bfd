"""Check on simulated participants that a study's design reveals the model and its parameters."""

from dataclasses import asdict
from functools import partial
from typing import Annotated

import pandas as pd
import typer

from agents.behavioral.fitting.recovery import Recovery, accuracy, confusion, estimates_table
from agents.behavioral.models import MODELS
from agents.behavioral.plots import recovery_figure
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.shared import mission_options as options
from wargus_lite_scripts.terminal import print_table, progress_bar, run_command

_RULES = {
    "selected": "Selected: the simplest model within two standard errors of the best",
    "lowest": "For comparison: the model with the lowest held-out SSD",
}


def main(
    datasets: Annotated[int, typer.Option(min=1, max=10_000, help="Data sets a model.")] = 20,
    participants: options.Participants = 43,
    trials: options.Trials = 20,
    noise: options.Noise = 0.1,
    learning_rate: options.LearningRate = 0.3,
    discount: Annotated[float, typer.Option(help="γ; fitted too, unless it is 1.")] = 1.0,
    forgetting: options.Forgetting = None,
    spill_over: options.SpillOver = None,
    weighting: options.Weighting = None,
    spill_every_step: options.SpillEveryStep = False,
    size: options.Size = (4, 4),
    path: options.Route = None,
    predator: options.Predator = None,
    opponent: options.Opponent = "hunter",
    seed: Seed = 0,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Simulate data sets from each behavioral model, and count which model `fit` selects.

    As many further data sets, with parameters drawn at random, show how well those are recovered.
    """
    biases = {"forgetting": forgetting, "spill_over": spill_over, "weighting": weighting}
    learner = options.learner(
        "behavioral+weighting", learning_rate, discount, spill_every_step, **biases
    )
    protocol, settings = options.open_protocol(trials, size, path, predator, opponent)
    options.check_rows(protocol, participants)
    recovery = Recovery(protocol, learner, participants, noise)
    seeds = range(seed, seed + datasets)
    settings |= {"parameters": asdict(learner), "participants": participants, "noise": noise}
    design = f"{participants} simulated participants × {trials} trials, noise {noise:g}"
    with open_run("recover", settings | {"seeds": list(seeds)}, out, workers, cluster) as run:
        with progress_bar("models") as progress:
            jobs = {f"{m}-{s}": partial(recovery.selection, m, s) for m in MODELS for s in seeds}
            selections = pd.DataFrame(run.map("selections", jobs, progress).values())
        with progress_bar("parameters") as progress:
            jobs = {str(s): partial(recovery.estimates, s) for s in seeds}
            estimates = estimates_table(run.map("estimates", jobs, progress).values())

        tables = {rule: confusion(selections, rule) for rule in _RULES}
        errors = accuracy(estimates)
        for rule, table in tables.items():
            print_table(f"{_RULES[rule]} ({design})", ["generating", *MODELS], table.itertuples())
        print_table("Parameter recovery", ["parameter", *errors], errors.round(4).itertuples())
        run.write_table("selections.csv", selections)
        run.write_table("estimates.csv", estimates)
        run.write_figure(
            "recovery.png", recovery_figure(estimates, f"{datasets} data sets of {design}")
        )
        counts = {rule: table.to_dict("index") for rule, table in tables.items()}
        run.finish({"simulated": True, "confusion": counts, "parameters": errors.to_dict("index")})


if __name__ == "__main__":
    run_command(main)
