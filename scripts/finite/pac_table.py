"""wargus-lite pac-table: the sample sizes of the searches, beside the paper's Table 2."""

from typing import Annotated

import typer

from agents.mces import pac_table
from wargus_lite.finite_games import load_match
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.terminal import print_report, progress_bar, run_command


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
    counts = {"trials": trials, "unpruned": min(unpruned, trials), "frozen": min(frozen, trials)}
    with open_run("pac-table", counts | {"seed": seed}, out, workers, cluster) as run:
        stages = {}
        for stage in filter(counts.__getitem__, counts):
            jobs = pac_table.trial_jobs(load_match, range(seed, seed + counts[stage]), stage)
            with progress_bar(stage.capitalize()) as progress:
                stages[stage] = pac_table.trial_table(run.map(stage, jobs, progress).values())
        for stage, table in stages.items():
            run.write_table(f"{stage}.csv", table)
        run.write_figure("steps.png", pac_table.steps_figure(stages["trials"]))
        summaries = pac_table.summaries(**stages)
        print_report(pac_table.report(summaries))
        run.finish({name: frame.to_dict("records") for name, frame in summaries.items()})


if __name__ == "__main__":
    run_command(main)
