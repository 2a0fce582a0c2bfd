"""Fit the models with one set of parameters for everyone, cross-validate and compare them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from agents.behavioral.files.preparing import prepare
from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.method import Method, ParameterSpace
from agents.behavioral.fitting.objectives import Objective, objective_for
from agents.behavioral.fitting.optimize import minimise
from agents.behavioral.fitting.results import Comparison, ModelFit
from agents.behavioral.fitting.task.questions import check_task
from agents.behavioral.fitting.uncertainty import assess, check_model
from agents.behavioral.models import MODELS, Named, by_preference, models_for
from agents.common.errors import InputError
from agents.common.workers import Jobs, in_turn

MIN_SCORED = 10
_STRETCHES = 5


def compare(
    data: pd.DataFrame | Steps,
    method: Method | None = None,
    progress: Callable[[int, int], None] | None = None,
    **reading: Any,
) -> Comparison:
    """Fit each of the method's models to a table of steps, with one set of parameters for everyone.

    Args:
        data: One row a step, in order.
        method: The models, and how to fit them; by default `Method()`.
        progress: Called with the folds done and their total.
        **reading: As the options of `wargus-lite fit`: `columns` (the table's names by role),
            `judged`, `choices`, `reward_range`, `judgment_range`, `missing`, `real`, `where`,
            `values` (numbers by word) and `ignore`.

    Returns:
        The fits and their cross-validation.
    """
    method = method or Method()
    steps = checked_steps(data, reading, method)
    unit, units = _units(steps, method.folds)
    objective = objective_for(steps, method.spill_every_step)
    spaces = method.spaces(steps)
    labels = np.unique(units[objective.scored])
    folds = min(method.folds, len(labels))
    fold_of = np.full(units.max() + 1, -1)
    fold_of[labels] = np.random.default_rng(method.seed).permutation(len(labels)) % folds
    report = progress or (lambda done, total: None)

    report(0, folds + 1)
    heldout = {model: np.zeros(len(units)) for model in spaces}
    for fold in range(folds):
        test = objective.scored & (fold_of[units] == fold)
        found = _search(objective, spaces, objective.scored & ~test, method.starts)
        for model, space in spaces.items():
            losses = objective.of(space.model).losses(space.values(found[model]))
            heldout[model][test] = losses[test]
        report(fold + 1, folds + 1)
    found = _search(objective, spaces, objective.scored, method.starts)
    independent = _independent(unit, units)
    fits = {
        model: _described(objective, spaces[model], found[model], independent) for model in spaces
    }
    report(folds + 1, folds + 1)

    by_unit = pd.DataFrame({model: np.bincount(units, heldout[model])[labels] for model in spaces})
    names = np.array(steps.names, object)[labels] if unit == "participant" else by_unit.index + 1
    by_unit.index = pd.Index(names, name=unit)
    notes = *steps.notes, *_warnings(steps, method, unit, len(labels))
    preference = by_preference(space.model for space in spaces.values())
    measure, every_step = objective.measure, method.spill_every_step
    return Comparison(steps, measure, unit, folds, fits, by_unit, notes, preference, every_step)


def fit_model(
    data: pd.DataFrame | Steps, model: Named, method: Method | None = None, **reading: Any
) -> ModelFit:
    """Fit one model to all rows, without cross-validation.

    Args:
        data: One row a step, in order.
        model: A `Model`, or its name.
        method: How to fit. Its `models` are not fitted.
        **reading: As for `compare`.

    Returns:
        The estimates and their intervals.
    """
    method = method or Method()
    steps = checked_steps(data, reading, method)
    own = models_for([model], steps.options is not None, only=True)[0]
    unit, units = _units(steps, method.folds)
    objective = objective_for(steps, method.spill_every_step)
    inner = [each for each in MODELS.values() if own.starts_from(each)]
    spaces = {each.name: method.space(each, steps) for each in (*inner, own)}
    positions = _search(objective, spaces, objective.scored, method.starts)[own.name]
    return _described(objective, spaces[own.name], positions, _independent(unit, units))


def compare_each(
    data: pd.DataFrame | Steps, method: Method | None = None, run: Jobs = in_turn, **reading: Any
) -> pd.DataFrame:
    """Compare the models for each participant alone.

    Args:
        data: One row a step, in order.
        method: The models, and how to fit them.
        run: Takes a stage's name and its jobs, and returns their results, as `Run.map` does.
        **reading: As for `compare`.

    Returns:
        A row for each participant and model. `not_fitted` says why a participant has no fit.
    """
    steps = checked_steps(data, reading, method or Method())
    jobs = {str(n): partial(_compare_one, steps.of(n), method) for n in range(len(steps.names))}
    rows = [row for result in run("participants", jobs).values() for row in result["rows"]]
    if all("not_fitted" in row for row in rows):
        raise InputError(f"no participant can be fitted alone: {rows[0]['not_fitted']}")
    return pd.DataFrame(rows, columns=[*max(rows, key=len), "not_fitted"])


def _compare_one(steps: Steps, method: Method | None) -> dict[str, Any]:
    who = {"participant": steps.names[steps.participant[0]], "scored_rows": int(steps.scored.sum())}
    if problem := too_little(steps):
        return {"rows": [who | {"not_fitted": problem}]}
    result = compare(steps, method)
    marked = result.table().assign(at_chance=result.chance()["at_chance"].item())
    return {"rows": [who | row for row in marked.to_dict("records")]}


def checked_steps(data: pd.DataFrame | Steps, reading: Mapping[str, Any], method: Method) -> Steps:
    """With their task and their timing settled."""
    if isinstance(data, Steps) and reading:
        raise InputError(f"{', '.join(reading)} cannot change steps that are already prepared")
    steps = data if isinstance(data, Steps) else prepare(data, **reading)
    if not steps.timing_known and (warning := _timing_warning(steps, method)):
        raise InputError(f"{warning}. Say which is right, with --judged after or --judged before")
    if not too_little(steps):
        check_task(steps)
    return replace(steps, timing_known=True, unused=None)


def _timing_warning(steps: Steps, method: Method) -> str | None:
    """Whether the judgments fit clearly better on the other side of their rows' outcomes."""
    if steps.options is not None or too_little(steps):
        return None
    losses = []
    for after in steps.judged_after, not steps.judged_after:
        objective = objective_for(replace(steps, judged_after=after), method.spill_every_step)
        space = method.space(MODELS["default"], steps)
        values = space.values(minimise(objective, space, objective.scored, 1))
        losses.append(objective.losses(values)[objective.scored].sum())
    if losses[1] >= losses[0] * min(0.95, np.exp(-10 / steps.scored.sum())):
        return None
    timing = "before" if steps.judged_after else "after"
    return (
        f"check when the judgments were given: with --judged {timing}, the default model's SSD "
        f"falls from {losses[0]:.2f} to {losses[1]:.2f}"
    )


def too_little(steps: Steps) -> str | None:
    if (count := steps.scored.sum()) < MIN_SCORED:
        return f"{count} row(s) can be scored, and a fit needs {MIN_SCORED}"
    if len(np.unique(steps.episode[steps.scored])) < 2:
        return "all rows belong to one episode, so nothing can be held out"
    return None


def _units(steps: Steps, folds: int) -> tuple[str, np.ndarray]:
    """What is held out and paired: the largest kind of unit of which there are enough."""
    if problem := too_little(steps):
        raise InputError(problem)
    for unit, labels, enough in (
        ("participant", steps.participant, 2),
        ("block", steps.block, folds),
    ):
        if len(np.unique(labels[steps.scored])) >= enough:
            return unit, labels
    return "episode", np.unique(steps.episode, return_inverse=True)[1]


def _independent(unit: str, units: np.ndarray) -> np.ndarray:
    """What the intervals take as independent. A person's errors last for more than an episode."""
    return units * _STRETCHES // (units.max() + 1) if unit == "episode" else units


def _search(
    objective: Objective, spaces: Mapping[str, ParameterSpace], rows: np.ndarray, starts: int
) -> dict[str, np.ndarray]:
    """Each model's best positions. It also starts where each model inside it ended."""
    found: dict[str, np.ndarray] = {}
    for model, space in sorted(spaces.items(), key=lambda pair: len(pair[1].model.parameters)):
        check_model(objective, space)
        inner = [
            spaces[name].values(positions)
            for name, positions in found.items()
            if space.model.starts_from(spaces[name].model)
        ]
        if "discount" in space.free:
            free = tuple(name for name in space.free if name != "discount")
            undiscounted = replace(space, free=free)
            inner.append(undiscounted.values(minimise(objective, undiscounted, rows, starts)))
        also_from = [space.positions(values) for values in inner]
        found[model] = minimise(objective, space, rows, starts, also_from)
    return found


def _described(
    objective: Objective, space: ParameterSpace, positions: np.ndarray, units: np.ndarray
) -> ModelFit:
    objective = objective.of(space.model)
    values = space.values(positions)
    loss = float(objective.losses(values)[objective.scored].sum())
    intervals, unidentified = assess(objective, space, positions, units)
    return ModelFit(loss, values, intervals, unidentified, objective.predictions(values), space)


def _warnings(steps: Steps, method: Method, unit: str, units: int) -> list[str]:
    warnings = []
    if unit != "participant":
        warnings.append(f"one participant, so {unit}s are held out")
    elif units < method.folds:
        warnings.append(f"only {units} participants, so {units} folds; the tests are weak")
    if unit == "participant" and (silent := len(np.unique(steps.participant)) - units):
        warnings.append(f"{silent} participant(s) have no row that can be scored")
    if warning := _timing_warning(steps, method):
        warnings.append(warning)
    return warnings
