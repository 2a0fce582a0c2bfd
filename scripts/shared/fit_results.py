"""Running a fit, with one set of parameters or people who differ, and writing what it found."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting import Comparison, Method, compare, report
from agents.behavioral.fitting.comparison import compare_one, each_table
from agents.behavioral.hierarchy import fit_hierarchical
from agents.behavioral.hierarchy import report as people_report
from agents.behavioral.plots import behaviour_figure, comparison_figure, people_figure
from agents.common.runs import Run
from agents.common.workers import Job
from wargus_lite_scripts.terminal import console, print_table, printable, progress_bar


def pooled(run: Run, steps: Steps, method: Method, per_participant: bool) -> dict[str, Any]:
    with progress_bar("fitting") as progress:
        result = compare(steps, method, progress)
    say(*(f"Note: {note}" for note in result.notes), "")
    for table in report.losses(result), report.parameters(result), report.tests(result):
        if table.rows:
            print_table(*table)
    run.write_table("models.csv", result.table())
    run.write_table("heldout.csv", result.heldout.reset_index())
    run.write_table("predictions.csv", result.predictions())
    run.write_figure("fit.png", comparison_figure(result))
    run.write_figure("behaviour.png", behaviour_figure(result))
    each = {"per_participant": _each_alone(run, result, method)} if per_participant else {}
    say(*[report.verdict(result)] * (len(result.models) > 1))
    return result.summary() | each


def hierarchical(run: Run, steps: Steps, method: Method) -> dict[str, Any]:
    result = fit_hierarchical(steps, method, partial(_mapped, run))
    say(*(f"Note: {note}" for note in result.notes), "")
    for table in people_report.tables(result):
        print_table(*table)
    run.write_table("models.csv", result.table())
    run.write_table("population.csv", result.population())
    run.write_table("individuals.csv", result.individuals())
    run.write_table("evidence.csv", result.evidence())
    if groups := result.groups:
        run.write_table("groups.csv", groups.typical)
        run.write_table("differences.csv", groups.differences)
        run.write_table("individuals-by-group.csv", groups.individuals)
    run.write_figure("fit.png", people_figure(result))
    run.write_figure("behaviour.png", behaviour_figure(result))
    say(*people_report.verdict(result))
    return result.summary()


def say(*lines: str) -> None:
    for line in lines:
        console.print(printable(line), soft_wrap=True)


def _mapped(run: Run, stage: str, jobs: Mapping[str, Job]) -> dict[str, dict[str, Any]]:
    with progress_bar(stage) as progress:
        return run.map(stage, jobs, progress)


def _each_alone(run: Run, result: Comparison, method: Method) -> list[dict[str, Any]]:
    steps = result.steps
    jobs = {
        str(who): partial(compare_one, steps.of(who), method) for who in range(len(steps.names))
    }
    rows = [row for found in _mapped(run, "participants", jobs).values() for row in found["rows"]]
    each = each_table(rows)
    run.write_table("participants.csv", each)
    print_table(*report.individuals(each, result))
    skipped = [row for row in rows if "not_fitted" in row]
    say(*(f"Note: {row['participant']} was not fitted: {row['not_fitted']}" for row in skipped))
    return rows
