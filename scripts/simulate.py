"""Write the study's file for simulated participants with known parameters."""

from dataclasses import asdict
from typing import Annotated

import typer

from agents.behavioral.models import MODELS
from agents.behavioral.trials import FILE_NAME, simulate
from agents.common.errors import shell_word
from wargus_lite_scripts.output import Out, Seed, open_run
from wargus_lite_scripts.shared import mission_options as options
from wargus_lite_scripts.terminal import console, print_table, printable, run_command


def main(
    model: Annotated[
        str, typer.Option(metavar="NAME", help=f"Which biases are on: {', '.join(MODELS)}.")
    ] = "behavioral+weighting",
    participants: options.Participants = 43,
    trials: options.Trials = 20,
    noise: options.Noise = 0.1,
    learning_rate: options.LearningRate = 0.3,
    discount: Annotated[float, typer.Option(help="γ; if not 1, fit with --fit-discount.")] = 1.0,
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
) -> None:
    """Simulate participants in the UAV study, and write judgments.csv, which `fit` reads."""
    biases = {"forgetting": forgetting, "spill_over": spill_over, "weighting": weighting}
    learner = options.learner(model, learning_rate, discount, spill_every_step, **biases)
    protocol, settings = options.open_protocol(trials, size, path, predator, opponent)
    options.check_rows(protocol, participants)
    settings |= {"model": model, "parameters": asdict(learner), "noise": noise}
    with open_run("simulate", settings | {"participants": participants, "seed": seed}, out) as run:
        table = simulate(protocol, learner, participants, noise, seed)
        run.write_table(FILE_NAME, table)
        success = (table["reward"] > 0).sum() / (participants * trials)
        print_table(
            f"{participants:,} simulated participants × {trials:,} trials: {len(table):,} "
            f"judgments; {success:.0%} of the missions succeeded",
            ["model", *learner.values(), "noise"],
            [[model, *learner.values().values(), noise]],
        )
        file = shell_word(str(run.folder / FILE_NAME))
        console.print(printable(f"Next: wargus-lite fit {file}"), soft_wrap=True)
        found = {"simulated": True, "file": FILE_NAME, "rows": len(table), "success_rate": success}
        run.finish(found | {"model": model, "parameters": learner.values()})


if __name__ == "__main__":
    run_command(main)
