"""Check on simulated participants that a study's design reveals the model and its parameters."""

from typing import Annotated

import typer

from agents.behavioral.models import identity
from agents.behavioral.plots.recovery import recovery_figure
from agents.behavioral.recovery import Recovery
from wargus_lite_scripts.behavioral import options as options
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run, stages
from wargus_lite_scripts.terminal import print_report, run_command


@options.with_option_groups
def main(
    design: options.SimulationOptions,
    datasets: Annotated[int, typer.Option(min=1, max=10_000, help="Data sets a model.")] = 20,
    model: options.Models = None,
    hierarchical: options.Hierarchical = False,
    seed: Seed = 0,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Simulate data sets from each behavioral model, and count which model `fit` selects.

    As many further data sets, with parameters drawn at random, show how well those are recovered.
    """
    named, values = model or [], design.values()
    task, settings = design.task()
    people = design.participants, design.noise, named, values, design.spread
    recovery = Recovery(task, *people, design.spill_every_step, hierarchical)
    seeds = list(range(seed, seed + datasets))
    settings |= {"parameters": values, "seeds": seeds, "hierarchical": hierarchical}
    settings["models"] = list(map(identity, named))
    with open_run("recover", settings, out, workers, cluster) as run:
        result = recovery.run(seeds, stages(run))
        for name, table in result.tables.items():
            run.write_table(name, table)
        title = f"{datasets} data sets of {recovery.description}"
        run.write_figure("recovery.png", recovery_figure(result.tables["estimates.csv"], title))
        print_report(result.report)
        run.finish(result.summary)


if __name__ == "__main__":
    run_command(main)
