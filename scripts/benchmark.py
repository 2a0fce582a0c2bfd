"""Measure the battle's speed beside SMAX, MAgent2 and PufferLib's moba."""

import shutil
import sys
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated

import typer

from agents.benchmark.report import report
from agents.benchmark.suite import Benchmark, machine
from agents.common.errors import InputError
from agents.evaluation.tables import markdown
from agents.ppo.training import STEPS
from wargus_lite.battle import FAMILIES, HELD_OUT_BATTLES
from wargus_lite_scripts.output import Out, Seed, open_run, stages
from wargus_lite_scripts.terminal import print_report, run_command

SMAX_BATCHES = 16, 64, 256


def main(
    seconds: Annotated[
        float, typer.Option(min=0.01, max=60, help="CPU seconds of stepping in each probe.")
    ] = 2.0,
    smax_batch: Annotated[
        list[int] | None,
        typer.Option(min=1, max=2**16, help=f"Repeat it for several; by default {SMAX_BATCHES}."),
    ] = None,
    peer_python: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="The interpreter that has the peers; by default this."),
    ] = None,
    moba_python: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="The one that has PufferLib, if that is another."),
    ] = None,
    mappo_steps: Annotated[
        int, typer.Option(min=0, max=10**9, help="Steps of MAPPO's training; 0 leaves it out.")
    ] = STEPS,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Measure speed, start-up, growth and leaks on one core, beside the peers that are installed.

    It takes about eight minutes, and needs an otherwise idle machine.
    """
    python = _found(peer_python or sys.executable)
    moba = _found(moba_python) if moba_python else None
    batches = smax_batch or SMAX_BATCHES
    battles = "wargus_lite:wargus_lite/Battle-v0", "transfer2", "generated", list(HELD_OUT_BATTLES)
    benchmark = Benchmark(*battles, FAMILIES, mappo_steps, seconds, seed, batches, python, moba)
    settings = asdict(benchmark) | {"machine": machine()}
    if out is None:  # so that each run measures afresh
        settings["started"] = datetime.now(UTC).isoformat(timespec="seconds")
    with open_run("benchmark", settings, out) as run:
        results = benchmark.run(open_field, stages(run))
        print_report(tables := report(results, benchmark))
        with run.file("tables.md") as path:
            path.write_text(markdown(tables), encoding="utf-8")
        run.finish({"probes": results})


def _found(interpreter: str) -> str:
    if (path := shutil.which(interpreter)) is None:
        raise InputError(f"there is no interpreter {interpreter}")
    return path


def open_field(units: int, width: int, height: int) -> str:
    """A scenario: two thirds archers in the west, a third knights in the east, and a mill."""
    archers = 2 * units // 3
    top = height // 2 - 10
    west = [[index // 20, top + index % 20] for index in range(archers)]
    east = [[width - 5 - index // 20, top + index % 20] for index in range(units - archers - 1)]
    ground = "\n".join(["." * width] * height)
    return (
        f"ground = '''\n{ground}'''\ndefenders = 'rush'\n"
        f"[[team]]\ntype = 'archer'\nat = {west}\n"
        f"[[enemy]]\ntype = 'knight'\nat = {east}\n"
        f"[[enemy]]\ntype = 'lumbermill'\nat = [{width - 3}, {height // 2}]\ntarget = true\n"
    )


if __name__ == "__main__":
    run_command(main)
