"""Fit the behavioral models to judgments or choices, and compare them."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from matplotlib.figure import Figure

from agents.behavioral.files.folders import files_in, read_tables
from agents.behavioral.files.preparing import prepare
from agents.behavioral.fitting import Comparison, Method, compare, compare_each
from agents.behavioral.fitting.comparison import checked_steps
from agents.behavioral.fitting.report import describe
from agents.behavioral.hierarchy import Hierarchy, fit_hierarchical
from agents.behavioral.models import identity
from agents.behavioral.plots import behaviour_figure, comparison_figure, people_figure
from agents.common.errors import InputError
from agents.common.runs import Run
from wargus_lite_scripts.behavioral import options as options
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, digest, open_run, stages
from wargus_lite_scripts.terminal import print_report, progress_bar, run_command

Range = tuple[float, float] | None


class Timing(StrEnum):
    before = "before"
    after = "after"


def _column(role: str) -> Any:
    return typer.Option(metavar="COLUMN", help=role)


def _many(form: str, text: str) -> Any:
    return typer.Option(metavar=form, help=f"{text} Repeatable.")


@dataclass
class ColumnOptions:
    participant: Annotated[str | None, _column("Who answered; or filename, or folder.")] = None
    block: Annotated[str | None, _column("Optional. Learning restarts with each; or none.")] = None
    restart: Annotated[
        str | None, _column("Optional. Learning restarts when it changes, or counts from 1 again.")
    ] = None
    episode: Annotated[str | None, _column("The trial, of one step or several.")] = None
    x: Annotated[str | None, _column("Optional. The sector, or the chosen cell.")] = None
    y: Annotated[str | None, _column("Goes with --x.")] = None
    state: Annotated[str | None, _column("In place of x and y: a state or option; or none.")] = None
    context: Annotated[str | None, _column("Optional. A cue: each has its own values.")] = None
    offered: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN,COLUMN",
            help="Optional. The options shown; left=f,right=j if the answer is a key; or none.",
        ),
    ] = None
    reward: Annotated[str | None, _column("The step's outcome.")] = None
    loss: Annotated[str | None, _column("Optional. Comes off the reward; or none.")] = None
    judgment: Annotated[str | None, _column("The stated chance; empty if missed.")] = None
    group: Annotated[
        str | None, _column("Compare these groups or conditions, by a hierarchical fit.")
    ] = None


@options.with_option_groups
def main(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="CSV, TSV or JSON files, or folders of them."),
    ],
    roles: ColumnOptions,
    hierarchical: options.Hierarchical = False,
    model: options.Models = None,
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
        list[str] | None, _many("[COLUMN=]CODE", "Marks a missing reward, choice or judgment.")
    ] = None,
    real: Annotated[
        list[str] | None, _many("[COLUMN=]VALUE", "Only looks like such a code, or a slip.")
    ] = None,
    where: Annotated[
        list[str] | None, _many("COLUMN=VALUE", "Use only these rows; != leaves them out.")
    ] = None,
    value: Annotated[
        list[str] | None, _many("WORD=NUMBER", "A reward that is written as a word.")
    ] = None,
    ignore: Annotated[
        list[str] | None, _many("COLUMN", "Is no cue, block, offer or phase, whatever it seems.")
    ] = None,
    rename: Annotated[
        list[str] | None, _many("OLD=NEW", "A column's other name in some files.")
    ] = None,
    skip: Annotated[list[str] | None, _many("PATTERN", "Leave these files out.")] = None,
    names: Annotated[
        str | None,
        typer.Option(
            metavar="TEMPLATE", help="Columns from file names: '{participant}_{group}_*'."
        ),
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="Such as utf-16.")] = "utf-8",
    per_participant: Annotated[
        bool, typer.Option("--per-participant", help="Also fit each participant separately.")
    ] = False,
    fit_discount: Annotated[
        bool, typer.Option("--fit-discount", help="Fit the discount γ, which is otherwise 1.")
    ] = False,
    fix: Annotated[list[str] | None, _many("NAME=VALUE", "Hold a parameter at a value.")] = None,
    spill_every_step: options.SpillEveryStep = False,
    folds: Annotated[int, typer.Option(min=2, max=1000, help="Cross-validation folds.")] = 5,
    starts: Annotated[int, typer.Option(min=1, max=100, help="Nelder-Mead starts a fit.")] = 3,
    effort: Annotated[
        int, typer.Option(min=1, max=100, help="Multiplies a hierarchical fit's chains.")
    ] = 1,
    seed: Seed = 0,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Fit Q-learning with and without the paper's biases, and for choices its rivals, and compare.

    FILE has one row a step, in order, with the columns participant, episode, reward and judgment,
    and optionally block, context, and x and y or state. Without judgments, the cell in x and y (or
    state) is fitted as a choice. Give other column names with the options below.
    Separators, decimal commas, title rows and judgments in percent need no option.

    \b
    A folder of PsychoPy's files, one a person:
      wargus-lite fit data --state key_resp.keys --reward outcome --hierarchical
    A file from `study` or `simulate`:
      wargus-lite fit judgments.csv
    Probability learning, with an estimate after each outcome:
      wargus-lite fit estimates.csv --participant subject --block session \\
        --episode trial --reward outcome --judgment estimate --judged after
    Choices on a grid, with a new map each round:
      wargus-lite fit choices.csv --participant subject --block round \\
        --episode trial --reward-range 0 100
    """
    columns = {role: name for role, name in asdict(roles).items() if name is not None}
    hierarchical |= roles.group is not None
    if hierarchical and per_participant:
        raise InputError(
            "--per-participant fits each person alone; a hierarchical fit needs no such option"
        )
    reading: dict[str, Any] = {"columns": columns, "judged": judged and judged.value}
    reading |= {"choices": choices, "reward_range": reward_range, "judgment_range": judgment_range}
    reading |= {"missing": missing or [], "real": real or [], "where": where or []}
    reading |= {"values": _values(value or []), "ignore": ignore or []}
    joining: dict[str, Any] = {"names": names, "rename": _renaming(rename or [])}
    fixed = options.assignments("--fix", fix)
    method = Method(folds, starts, seed, fit_discount, spill_every_step, fixed, model or [], effort)
    steps = prepare(read_tables(files, columns, encoding, skip=skip or [], **joining), **reading)
    steps = checked_steps(steps, {}, method)

    # A file's own and its folder's name can be data.
    inputs = [
        {"name": f"{path.absolute().parent.name}/{path.name}", "digest": digest(path.read_bytes())}
        for path in files_in(files, skip or [])
    ]
    settings = {"files": inputs, "encoding": encoding, "per_participant": per_participant}
    settings |= reading | joining | asdict(method) | {"hierarchical": hierarchical}
    settings |= {"models": list(map(identity, model or []))}
    print_report(describe(steps))
    with open_run("fit", settings, out, workers, cluster) as run:
        if hierarchical:
            people = fit_hierarchical(steps, method, stages(run))
            _write(run, people, people_figure(people))
            print_report(people.report())
            run.finish(people.summary())
            return
        with progress_bar("fitting") as progress:
            pooled = compare(steps, method, progress)
        _write(run, pooled, comparison_figure(pooled))
        each = compare_each(pooled.steps, method, stages(run)) if per_participant else None
        if each is not None:
            run.write_table("participants.csv", each)
        print_report(pooled.report(each))
        run.finish(pooled.summary(each))


def _write(run: Run, result: Comparison | Hierarchy, figure: Figure) -> None:
    for name, table in result.tables().items():
        run.write_table(name, table)
    run.write_figure("fit.png", figure)
    run.write_figure("behaviour.png", behaviour_figure(result))


def _values(texts: list[str]) -> dict[str, float]:
    try:
        return {word: float(number) for word, number in (text.rsplit("=", 1) for text in texts)}
    except ValueError:
        raise InputError("--value takes WORD=NUMBER, like win=1") from None


def _renaming(texts: list[str]) -> dict[str, str]:
    pairs = [text.partition("=")[::2] for text in texts]
    if not all(old and new for old, new in pairs):
        raise InputError("--rename takes OLD=NEW, like key_resp_2.keys=key_resp.keys")
    return dict(pairs)


if __name__ == "__main__":
    run_command(main)
