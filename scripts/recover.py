"""Check on simulated participants that a study's design reveals the model and its parameters."""

from functools import partial
from typing import Annotated, Any

import pandas as pd
import typer

from agents.behavioral.plots.recovery import recovery_figure
from agents.behavioral.recovery import Recovery, accuracy, confusion, estimates_table
from agents.common.runs import Run
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.shared import behavioral_models
from wargus_lite_scripts.shared import mission_options as options
from wargus_lite_scripts.terminal import console, print_table, printable, progress_bar, run_command

# Each kind of estimate: its table's title, its file, and its key in the summary.
_KINDS = {
    "typical": ("Parameter recovery", "estimates.csv", "parameters"),
    "spreads": ("The spreads between people", "spreads.csv", "spreads"),
    "individuals": ("Each person's values", "individuals.csv", "individuals"),
}


def main(
    datasets: Annotated[int, typer.Option(min=1, max=10_000, help="Data sets a model.")] = 20,
    model: behavioral_models.Models = None,
    hierarchical: behavioral_models.Hierarchical = False,
    participants: options.Participants = 43,
    trials: options.Trials = 20,
    noise: options.Noise = 0.1,
    spread: options.Spread = 0.0,
    learning_rate: options.LearningRate = None,
    discount: Annotated[float, typer.Option(help="γ; fitted too, unless it is 1.")] = 1.0,
    forgetting: options.Forgetting = None,
    spill_over: options.SpillOver = None,
    weighting: options.Weighting = None,
    assigned: options.Assigned = None,
    spill_every_step: options.SpillEveryStep = False,
    size: options.Size = (4, 4),
    path: options.Route = None,
    predator: options.Predator = None,
    opponent: options.Opponent = "hunter",
    arms: options.Arms = None,
    blocks: options.Blocks = None,
    seed: Seed = 0,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Simulate data sets from each behavioral model, and count which model `fit` selects.

    As many further data sets, with parameters drawn at random, show how well those are recovered.
    """
    biases = {"forgetting": forgetting, "spill_over": spill_over, "weighting": weighting}
    values = options.values(
        assigned, arms, learning_rate=learning_rate, discount=discount, **biases
    )
    task, settings = options.open_task(
        participants, arms, blocks, trials, size, path, predator, opponent
    )
    named = model or []
    recovery = Recovery(
        task, participants, noise, named, values, spread, spill_every_step, hierarchical
    )
    seeds = range(seed, seed + datasets)
    settings |= {"parameters": values, "noise": noise, "spread": spread, "seeds": list(seeds)}
    settings |= {"spill_every_step": spill_every_step, "hierarchical": hierarchical}
    settings |= {"models": behavioral_models.identities(named)}
    design = f"{participants} simulated participants × {trials} trials"
    design += f" × {settings['blocks']} blocks" if arms else f", noise {noise:g}"
    design += f", spread {spread:g}" * bool(spread)
    with open_run("recover", settings, out, workers, cluster) as run:
        found = {"simulated": True} | _selections(run, recovery, seeds, design)
        run.finish(found | _estimates(run, recovery, seeds, design))


def _mapped(run: Run, stage: str, work: Any, models: list[str], seeds: range) -> list[dict]:
    jobs = {f"{n}-{s}": partial(work, model, s) for n, model in enumerate(models) for s in seeds}
    with progress_bar(stage) as progress:
        return list(run.map(stage, jobs, progress).values())


def _selections(run: Run, recovery: Recovery, seeds: range, design: str) -> dict[str, Any]:
    if len(models := list(recovery.models)) == 1:
        return {}
    selections = pd.DataFrame(_mapped(run, "selections", recovery.selection, models, seeds))
    run.write_table("selections.csv", selections)
    best = "greatest evidence" if recovery.hierarchical else "lowest held-out loss"
    titles = {"selected": "Selected", "lowest": f"For comparison: the model with the {best}"}
    tables = {rule: confusion(selections, models, rule) for rule in titles}
    for rule, table in tables.items():
        print_table(f"{titles[rule]} ({design})", ["generating", *models], table.itertuples())
    return {"confusion": {rule: table.to_dict("index") for rule, table in tables.items()}}


def _estimates(run: Run, recovery: Recovery, seeds: range, design: str) -> dict[str, Any]:
    results = _mapped(run, "estimates", recovery.estimates, recovery.estimated, seeds)
    found: dict[str, Any] = {}
    for kind, (title, file, key) in _KINDS.items():
        if len(table := estimates_table(results, kind)):
            errors = accuracy(table)
            print_table(title, ["parameter", *errors], errors.round(4).itertuples())
            run.write_table(file, table)
            found[key] = errors.to_dict("index")
    figure = recovery_figure(estimates_table(results), f"{len(seeds)} data sets of {design}")
    run.write_figure("recovery.png", figure)
    if len(halves := estimates_table(results, "halves")):
        found["false_differences"] = count = int(halves["differs"].sum())
        said = f"Two halves that do not differ were said to in {count} of {len(halves)} data sets."
        console.print(printable(said))
    return found


if __name__ == "__main__":
    run_command(main)
