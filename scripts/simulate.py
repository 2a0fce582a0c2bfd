"""Write the study's file for simulated participants with known parameters."""

from typing import Annotated

import pandas as pd
import typer

from agents.behavioral import Population, simulate
from agents.behavioral.files.folders import BANDIT_FILE, STUDY_FILE
from agents.behavioral.models import model_named
from agents.common.errors import shell_word
from wargus_lite_scripts.output import Out, Seed, open_run
from wargus_lite_scripts.shared import behavioral_models
from wargus_lite_scripts.shared import mission_options as options
from wargus_lite_scripts.terminal import console, print_table, printable, run_command


def main(
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"{behavioral_models.NAMES} By default behavioral+weighting, or in a "
            f"bandit default.",
        ),
    ] = None,
    participants: options.Participants = 43,
    trials: options.Trials = 20,
    noise: options.Noise = 0.1,
    spread: options.Spread = 0.0,
    learning_rate: options.LearningRate = None,
    discount: Annotated[float, typer.Option(help="γ; if not 1, fit with --fit-discount.")] = 1.0,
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
) -> None:
    """Simulate participants in the UAV study or in a bandit, and write a file that `fit` reads."""
    model = model or ("default" if arms else "behavioral+weighting")
    arms = arms or (2 if model_named(model).bonus else None)  # only choices have a bonus
    biases = {"forgetting": forgetting, "spill_over": spill_over, "weighting": weighting}
    values = options.values(
        assigned, arms, learning_rate=learning_rate, discount=discount, **biases
    )
    population = Population(model, values, spread, spill_every_step)
    typical = population.typical(bool(arms))
    task, settings = options.open_task(
        participants, arms, blocks, trials, size, path, predator, opponent
    )
    settings |= {"model": behavioral_models.identities([model])[0], "parameters": typical}
    settings |= {
        "noise": noise,
        "spread": spread,
        "spill_every_step": spill_every_step,
        "seed": seed,
    }
    with open_run("simulate", settings, out) as run:
        table = simulate(task, population, participants, noise, seed)
        run.write_table(file := BANDIT_FILE if arms else STUDY_FILE, table)
        if spread:
            people = population.people(participants, seed, bool(arms))
            run.write_table(
                "truth.csv", pd.DataFrame({"participant": table["participant"].unique()} | people)
            )
        success = (table["reward"] > 0).sum() / (len(table) if arms else participants * trials)
        shown = typical | {"spread": spread} | ({} if arms else {"noise": noise})
        print_table(
            f"{participants:,} simulated participants: {len(table):,} "
            + (
                f"choices, of which {success:.0%} paid"
                if arms
                else f"judgments; {success:.0%} of the missions succeeded"
            ),
            ["model", *shown],
            [[name := model_named(model).name, *shown.values()]],
        )
        advice = f"wargus-lite fit {shell_word(str(run.folder / file))}" + " --hierarchical" * bool(
            spread
        )
        console.print(printable(f"Next: {advice}"), soft_wrap=True)
        found = {"simulated": True, "file": file, "rows": len(table), "success_rate": success}
        run.finish(found | {"model": name, "parameters": typical})


if __name__ == "__main__":
    run_command(main)
