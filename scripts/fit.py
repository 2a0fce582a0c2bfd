"""Fit the four behavioral models to judgments or choices, and compare them."""

from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from agents.behavioral.files import read_tables
from agents.behavioral.files.steps import Steps, prepare
from agents.behavioral.fitting import report
from agents.behavioral.fitting.comparison import Method, compare, compare_one, each_table
from agents.behavioral.plots import comparison_figure
from agents.behavioral.trials import FILE_NAME
from agents.common.errors import InputError
from agents.common.runs import Run
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, digest, open_run
from wargus_lite_scripts.terminal import console, print_table, printable, progress_bar, run_command

Range = tuple[float, float] | None


class Timing(StrEnum):
    before = "before"
    after = "after"


def _column(role: str) -> Any:
    return typer.Option(metavar="COLUMN", help=role)


def main(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="CSV or TSV files, or folders of study or simulate."),
    ],
    participant: Annotated[str | None, _column("Who answered.")] = None,
    block: Annotated[str | None, _column("Optional. Learning restarts with each; or none.")] = None,
    episode: Annotated[str | None, _column("The trial, of one step or several.")] = None,
    x: Annotated[str | None, _column("Optional. The sector, or the chosen cell.")] = None,
    y: Annotated[str | None, _column("Goes with --x.")] = None,
    state: Annotated[
        str | None, _column("In place of x and y: a state or option; or none.")
    ] = None,
    context: Annotated[str | None, _column("Optional. Each has its own values.")] = None,
    reward: Annotated[str | None, _column("The step's outcome.")] = None,
    judgment: Annotated[str | None, _column("The stated chance; empty if missed.")] = None,
    judged: Annotated[
        Timing | None,
        typer.Option(help="Whether a row's judgment came before its reward was seen, the default."),
    ] = None,
    choices: Annotated[
        bool, typer.Option("--choices", help="Fit the choices, even if there are judgments.")
    ] = False,
    reward_range: Annotated[
        Range, typer.Option(metavar="LOW HIGH", help="Values start midway; by default the file's.")
    ] = None,
    judgment_range: Annotated[
        Range, typer.Option(metavar="LOW HIGH", help="For a scale other than 0-1 or percent.")
    ] = None,
    missing: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[COLUMN=]CODE", help="Marks a missing reward, choice or judgment. Repeatable."
        ),
    ] = None,
    real: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[COLUMN=]VALUE", help="Only looks like such a code, or a slip. Repeatable."
        ),
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="Such as utf-16.")] = "utf-8",
    per_participant: Annotated[
        bool, typer.Option("--per-participant", help="Also fit each participant separately.")
    ] = False,
    fit_discount: Annotated[
        bool, typer.Option("--fit-discount", help="Fit the discount γ, which is otherwise 1.")
    ] = False,
    fix: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="Hold learning_rate, discount, forgetting, spill_over, weighting or temperature "
            "at a value. May be repeated.",
        ),
    ] = None,
    spill_every_step: Annotated[
        bool, typer.Option("--spill-every-step", help="Spill over also when the reward is zero.")
    ] = False,
    folds: Annotated[int, typer.Option(min=2, max=1000, help="Cross-validation folds.")] = 5,
    starts: Annotated[int, typer.Option(min=1, max=100, help="Nelder-Mead starts a fit.")] = 3,
    seed: Seed = 0,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Fit default and behavioral Q-learning, with and without probability weighting, and compare.

    FILE has one row a step, in order, with the columns participant, episode, reward and judgment,
    and optionally block, context, and x and y or state. Without judgments, the cell in x and y (or
    state) is fitted as a choice. Give other column names with the options below.
    Separators, decimal commas, title rows and judgments in percent need no option.

    \b
    A file from `study` or `simulate`:
      wargus-lite fit judgments.csv
    Probability learning, with an estimate after each outcome:
      wargus-lite fit estimates.csv --participant subject --block session \\
        --episode trial --reward outcome --judgment estimate --judged after
    Choices on a grid, with a new map each round:
      wargus-lite fit choices.csv --participant subject --block round \\
        --episode trial --reward-range 0 100
    """
    roles = {"participant": participant, "block": block, "episode": episode, "x": x, "y": y}
    roles |= {"state": state, "context": context, "reward": reward, "judgment": judgment}
    columns = {role: name for role, name in roles.items() if name is not None}
    paths = [path / FILE_NAME if path.is_dir() else path for path in files]
    reading: dict[str, Any] = {
        "columns": columns,
        "judged": judged and judged.value,
        "choices": choices,
    }
    reading |= {"reward_range": reward_range, "judgment_range": judgment_range}
    reading |= {"missing": missing or [], "real": real or []}
    method = Method(folds, starts, seed, fit_discount, spill_every_step, _fixed(fix or []))
    steps = prepare(read_tables(paths, columns, encoding), **reading)

    inputs = [{"name": path.name, "digest": digest(path.read_bytes())} for path in paths]
    settings = {"files": inputs, "encoding": encoding, "per_participant": per_participant}
    _say(*report.describe(steps))
    with open_run("fit", settings | reading | asdict(method), out, workers, cluster) as run:
        with progress_bar("fitting") as progress:
            result = compare(steps, method, progress)
        _say(*(f"Note: {note}" for note in result.notes), "")
        for table in report.losses(result), report.parameters(result), report.tests(result):
            print_table(*table)
        run.write_table("models.csv", result.table())
        run.write_table("heldout.csv", result.heldout.reset_index())
        run.write_table("predictions.csv", result.predictions())
        run.write_figure("fit.png", comparison_figure(result))
        each = {"per_participant": _fit_each(run, steps, method)} if per_participant else {}
        _say(report.verdict(result))
        run.finish(result.summary() | each)


def _fixed(assignments: list[str]) -> dict[str, float]:
    fixed = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        try:
            fixed[name.strip().replace("-", "_")] = float(value)
        except ValueError:
            raise InputError(
                f"--fix takes NAME=VALUE, like forgetting=1, not {assignment!r}"
            ) from None
    return fixed


def _fit_each(run: Run, steps: Steps, method: Method) -> list[dict[str, Any]]:
    people = range(len(steps.names))
    jobs = {str(person): partial(compare_one, steps.of(person), method) for person in people}
    with progress_bar("participants") as progress:
        found = run.map("participants", jobs, progress)
    rows = [row for result in found.values() for row in result["rows"]]
    each = each_table(rows)
    run.write_table("participants.csv", each)
    print_table(*report.individuals(each))
    skipped = [row for row in rows if "not_fitted" in row]
    _say(*(f"Note: {row['participant']} was not fitted: {row['not_fitted']}" for row in skipped))
    return rows


def _say(*lines: str) -> None:
    for line in lines:
        console.print(printable(line), soft_wrap=True)


if __name__ == "__main__":
    run_command(main)
