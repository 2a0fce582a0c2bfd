"""A comparison in words and tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from agents.behavioral.definition import Parameter
from agents.behavioral.files.columns import listed
from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.chance import about_chance
from agents.behavioral.models import PAPERS
from agents.evaluation.tables import Report, ResultTable

if TYPE_CHECKING:
    from agents.behavioral.fitting.results import Comparison, ModelFit


def comparison_report(result: Comparison, each: pd.DataFrame | None) -> Report:
    tables = _losses(result), _parameters(result), _tests(result)
    return [
        *(f"Note: {note}" for note in result.notes),
        "",
        *(table for table in tables if table.rows),
        *(() if each is None else _individuals(each, result)),
        *[_verdict(result)] * (len(result.models) > 1),
        *about_chance(result.chance(), result.selected),
    ]


def parameter_rows(
    model: str, scales: Mapping[str, Parameter], cells: Mapping[str, Sequence[str]]
) -> list[list[str]]:
    """A row for each parameter, with the model's name in the first."""
    return [
        [model * (place == 0), f"{scales[name].symbol} {name}".strip(), *own]
        for place, (name, own) in enumerate(cells.items())
    ]


def describe(steps: Steps) -> list[str]:
    """How the table was read."""
    low, high = steps.reward_range
    scored = int(steps.scored.sum())
    if steps.options is None:
        timing = "after" if steps.judged_after else "before"
        fitted = f"{scored:,} judgments, given {timing} the step's outcome; {steps.missed:,} missed"
    else:
        some = "" if steps.offered is None else f"up to {steps.on_offer.max()} of "
        fitted = (
            f"{scored:,} choices among {some}{len(steps.options):,} options, by softmax; "
            f"{steps.missed:,} missed; a block's first choice is not scored"
        )
    roles = (role if role == name else f"{role} = {name}" for role, name in steps.columns.items())
    return [
        f"Read {len(steps.row):,} rows: {len(steps.names):,} participant(s), "
        f"{steps.block.max() + 1:,} block(s), {steps.episode.max() + 1:,} episodes",
        f"Columns: {', '.join(roles)}",
        *_options(steps),
        f"Rewards: from {low:g} to {high:g}, so values start at {(low + high) / 2:g}",
        f"Fitting {fitted}",
    ]


def _options(steps: Steps) -> list[str]:
    if steps.options is None:
        return []
    if steps.labels:
        return [f"Options: {listed(list(steps.labels))}"]
    return ["Options: every cell from ({}, {}) to ({}, {})".format(*steps.options[[0, -1]].flat)]


def _losses(result: Comparison) -> ResultTable:
    measure = result.measure.upper()
    steps = result.steps
    title = f"Models ({result.folds}-fold cross-validation over {result.unit}s)"
    columns = ["model", measure, f"held-out {measure}"]
    totals = {name: (fit.loss, result.heldout[name].sum()) for name, fit in result.models.items()}
    rows = [[name, *(f"{loss:.2f}" for loss in pair)] for name, pair in totals.items()]
    if steps.options is not None:
        title += f"; chance is {np.log(steps.on_offer[steps.scored]).mean():.3f} nats a choice"
        columns += ["nats a choice", "held-out nats"]
        for row in rows:
            row += [f"{loss / steps.scored.sum():.3f}" for loss in totals[row[0]]]
    marked = [[*row, "selected" if row[0] == result.selected else ""] for row in rows]
    return ResultTable(title, [*columns, ""], marked)


def _parameters(result: Comparison) -> ResultTable:
    rows = []
    for model, fit in result.models.items():
        cells = {name: _estimate(fit, name) for name in fit.parameters}
        rows += parameter_rows(model, fit.space.scales, cells)
    return ResultTable("Parameters", ["model", "parameter", "estimate", "95% interval"], rows)


def _estimate(fit: ModelFit, name: str) -> tuple[str, str]:
    if name in fit.unidentified:
        return "not identified", fit.unidentified[name]
    value = fit.values[name]
    scale = fit.space.scales[name]
    if name not in fit.intervals:
        return f"{value:.4f}", "fixed"
    low, high = fit.intervals[name]
    at_bound = np.isclose(value, [scale.low, scale.high], atol=0).any()
    return f"{value:.4f}", f"{low:.4f} to {high:.4f}{', at a bound' if at_bound else ''}"


def _tests(result: Comparison) -> ResultTable:
    rows = [
        [t.second, t.first, f"{t.difference:.2f}", f"{t.standard_error:.2f}"]
        + [f"{p:.2g}" for p in (t.p, t.p_holm)]
        for t in result.tests
    ]
    title = (
        f"Paired t-tests on held-out {result.measure.upper()}, {len(result.heldout)} {result.unit}s"
    )
    return ResultTable(title, ["model", "against", "gain", "standard error", "p", "p (Holm)"], rows)


def _verdict(result: Comparison) -> str:
    return (
        f"Selected: {result.selected}, the simplest model within two standard errors, or one nat, "
        f"of the lowest held-out {result.measure.upper()}."
        + " A bias of the paper's must beat its rivals by more."
        * any(name not in PAPERS for name in result.models)
    )


def _individuals(each: pd.DataFrame, result: Comparison) -> Report:
    """How often each model is selected, and the medians of the identified estimates."""
    scales = {name: s for fit in result.models.values() for name, s in fit.space.scales.items()}
    rows = []
    for model in result.models:
        fits = each[each["model"] == model]
        estimates = [fits[name].dropna() for name in scales]
        medians = [
            f"{found.median():.3f} ({len(found)})" if len(found) else "" for found in estimates
        ]
        rows.append([model, str(int(fits["selected"].sum())), *medians])
    title = "Each participant alone: median estimates (and for how many they are identified)"
    symbols = [scale.symbol or name for name, scale in scales.items()]
    skipped = each.dropna(subset="not_fitted").itertuples()
    notes = [f"Note: {row.participant} was not fitted: {row.not_fitted}" for row in skipped]
    return [ResultTable(title, ["model", "selected for", *symbols], rows), *notes]
