"""Write the study's file for simulated participants with known parameters."""

from typing import Annotated

import pandas as pd
import typer

from agents.behavioral import Population, simulate
from agents.behavioral.files.folders import BANDIT_FILE, STUDY_FILE
from agents.behavioral.models import identity, model_named
from agents.common.errors import shell_word
from wargus_lite_scripts.behavioral import options as options
from wargus_lite_scripts.output import Out, Seed, open_run
from wargus_lite_scripts.terminal import print_report, print_table, run_command

_MODEL = f"{options.NAMES} By default behavioral+weighting, or in a bandit default."


@options.with_option_groups
def main(
    design: options.SimulationOptions,
    model: Annotated[str | None, typer.Option(metavar="NAME", help=_MODEL)] = None,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Simulate participants in the UAV study or in a bandit, and write a file that `fit` reads."""
    model = model or ("default" if design.arms else "behavioral+weighting")
    name = model_named(model).name
    design.arms = design.arms or (2 if model_named(model).bonus else None)  # a model of choices
    choices, count = bool(design.arms), design.participants
    population = Population(model, design.values(), design.spread, design.spill_every_step)
    typical = population.typical(choices)
    task, settings = design.task()
    settings |= {"model": identity(model), "parameters": typical, "seed": seed}
    with open_run("simulate", settings, out) as run:
        table = simulate(task, population, count, design.noise, seed)
        run.write_table(file := BANDIT_FILE if choices else STUDY_FILE, table)
        if design.spread:
            people = population.people(count, seed, choices)
            truth = pd.DataFrame({"participant": table["participant"].unique()} | people)
            run.write_table("truth.csv", truth)
        success = (table["reward"] > 0).sum() / (len(table) if choices else count * design.trials)
        shown = typical | {"spread": design.spread} | ({} if choices else {"noise": design.noise})
        rows = "choices, of which {} paid" if choices else "judgments; {} of the missions succeeded"
        title = f"{count:,} simulated participants: {len(table):,} {rows.format(f'{success:.0%}')}"
        print_table(title, ["model", *shown], [[name, *shown.values()]])
        option = " --hierarchical" * bool(design.spread)
        print_report([f"Next: wargus-lite fit {shell_word(run.folder / file)}{option}"])
        found = {"simulated": True, "file": file, "rows": len(table), "success_rate": success}
        run.finish(found | {"model": name, "parameters": typical})


if __name__ == "__main__":
    run_command(main)
