"""Fit the four models, cross-validate them and compare them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from agents.behavioral.files.steps import Steps, prepare
from agents.behavioral.fitting.objectives import Objective, objective_for
from agents.behavioral.fitting.optimize import Space, minimise
from agents.behavioral.fitting.results import Comparison, ModelFit
from agents.behavioral.fitting.uncertainty import assess
from agents.behavioral.models import MODELS, check_values

MIN_SCORED = 10


@dataclass(frozen=True)
class Method:
    """How to fit: the folds, the starts of the search, and which parameters are free."""

    folds: int = 5
    starts: int = 3
    seed: int = 0  # deals the participants into folds
    fit_discount: bool = False
    spill_every_step: bool = False
    fixed: Mapping[str, float] = field(default_factory=dict)  # in the models that have them

    def __post_init__(self) -> None:
        check_values(self.fixed)
        if self.folds < 2 or self.starts < 1:
            raise ValueError("a fit needs at least two folds and one start")
        if self.fit_discount and "discount" in self.fixed:
            raise ValueError("the discount cannot be both fitted and fixed")

    def space(self, model: str, steps: Steps) -> Space:
        names = list(MODELS[model])
        if self.fit_discount or "discount" in self.fixed:
            names.append("discount")
        if steps.options is not None:
            names.append("temperature")
        elif "temperature" in self.fixed:
            raise ValueError("only a fit of choices has a temperature")
        fixed = {name: float(self.fixed[name]) for name in names if name in self.fixed}
        return Space(tuple(name for name in names if name not in fixed), fixed)


def compare(
    data: pd.DataFrame | Steps,
    method: Method | None = None,
    progress: Callable[[int, int], None] | None = None,
    **reading: Any,
) -> Comparison:
    """Fit each of the four models to a table of steps, with one set of parameters for everyone.

    `reading` says how to read the table: `columns`, `judged`, `choices`, `reward_range` and
    `judgment_range`, as the options of `wargus-lite fit` do.
    """
    steps = _steps(data, reading)
    method = method or Method()
    unit, units = _units(steps, method.folds)
    objective = objective_for(steps, method.spill_every_step)
    spaces = {model: method.space(model, steps) for model in MODELS}
    labels = np.unique(units[objective.scored])
    folds = min(method.folds, len(labels))
    fold_of = np.full(units.max() + 1, -1)
    fold_of[labels] = np.random.default_rng(method.seed).permutation(len(labels)) % folds
    report = progress or (lambda done, total: None)

    report(0, folds + 1)
    heldout = {model: np.zeros(len(units)) for model in MODELS}
    for fold in range(folds):
        test = objective.scored & (fold_of[units] == fold)
        found = _search(objective, spaces, objective.scored & ~test, method.starts)
        for model, space in spaces.items():
            heldout[model][test] = objective.losses(space.values(found[model]))[test]
        report(fold + 1, folds + 1)
    found = _search(objective, spaces, objective.scored, method.starts)
    fits = {model: _described(objective, spaces[model], found[model], units) for model in MODELS}
    report(folds + 1, folds + 1)

    by_unit = pd.DataFrame({model: np.bincount(units, heldout[model])[labels] for model in MODELS})
    names = np.array(steps.names, object)[labels] if unit == "participant" else by_unit.index + 1
    by_unit.index = pd.Index(names, name=unit)
    notes = *steps.notes, *_cautions(steps, method, unit, len(labels), fits["default"].loss)
    return Comparison(steps, objective.measure, unit, folds, fits, by_unit, notes)


def fit_model(
    data: pd.DataFrame | Steps, model: str, method: Method | None = None, **reading: Any
) -> ModelFit:
    """Fit one model to all rows, without cross-validation."""
    steps = _steps(data, reading)
    method = method or Method()
    if model not in MODELS:
        raise ValueError(f"no model is named {model!r}; choose from {', '.join(MODELS)}")
    units = _units(steps, method.folds)[1]
    objective = objective_for(steps, method.spill_every_step)
    space = method.space(model, steps)
    positions = minimise(objective, space, objective.scored, method.starts)
    return _described(objective, space, positions, units)


def compare_each(
    data: pd.DataFrame | Steps, method: Method | None = None, **reading: Any
) -> pd.DataFrame:
    """Compare the models for each participant alone: a row for each participant and model."""
    steps = _steps(data, reading)
    people = range(len(steps.names))
    found = [compare_one(steps.of(person), method) for person in people]
    return each_table([row for result in found for row in result["rows"]])


def compare_one(steps: Steps, method: Method | None = None) -> dict[str, Any]:
    """One participant's rows of `compare_each`, as plain values."""
    who = {"participant": steps.names[steps.participant[0]], "scored_rows": int(steps.scored.sum())}
    if problem := _too_little(steps):
        return {"rows": [who | {"not_fitted": problem}]}
    return {"rows": [who | row for row in compare(steps, method).table().to_dict("records")]}


def each_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    if all("not_fitted" in row for row in rows):
        raise ValueError(f"no participant can be fitted alone: {rows[0]['not_fitted']}")
    columns = [*max(rows, key=len), "not_fitted"]
    return pd.DataFrame(rows, columns=columns)


def _steps(data: pd.DataFrame | Steps, reading: Mapping[str, Any]) -> Steps:
    if not isinstance(data, Steps):
        return prepare(data, **reading)
    if reading:
        raise ValueError(f"{', '.join(reading)} cannot change steps that are already prepared")
    return data


def _too_little(steps: Steps) -> str | None:
    if (count := steps.scored.sum()) < MIN_SCORED:
        return f"{count} row(s) can be scored, and a fit needs {MIN_SCORED}"
    if len(np.unique(steps.episode[steps.scored])) < 2:
        return "all rows belong to one episode, so nothing can be held out"
    return None


def _units(steps: Steps, folds: int) -> tuple[str, np.ndarray]:
    """What is held out and paired: the largest kind of unit of which there are enough."""
    if problem := _too_little(steps):
        raise ValueError(problem)
    for unit, labels, enough in (
        ("participant", steps.participant, 2),
        ("block", steps.block, folds),
    ):
        if len(np.unique(labels[steps.scored])) >= enough:
            return unit, labels
    return "episode", np.unique(steps.episode, return_inverse=True)[1]


def _search(
    objective: Objective, spaces: Mapping[str, Space], rows: np.ndarray, starts: int
) -> dict[str, np.ndarray]:
    """Each model's best positions. A weighted model also starts where its plain one ended."""
    found: dict[str, np.ndarray] = {}
    for model, space in spaces.items():
        plain = model.removesuffix("+weighting")
        also_from = []
        if plain != model:
            also_from.append(space.positions(spaces[plain].values(found[plain]) | {"weighting": 1}))
        found[model] = minimise(objective, space, rows, starts, also_from)
    return found


def _described(
    objective: Objective, space: Space, positions: np.ndarray, units: np.ndarray
) -> ModelFit:
    values = space.values(positions)
    loss = float(objective.losses(values)[objective.scored].sum())
    intervals, unidentified = assess(objective, space, positions, units)
    return ModelFit(loss, values, intervals, unidentified, objective.predictions(values))


def _cautions(steps: Steps, method: Method, unit: str, units: int, loss: float) -> list[str]:
    cautions = []
    if unit != "participant":
        cautions.append(f"one participant, so {unit}s are held out and taken as independent")
    elif units < method.folds:
        cautions.append(f"only {units} participants, so {units} folds; the tests are weak")
    if unit == "participant" and (silent := len(np.unique(steps.participant)) - units):
        cautions.append(f"{silent} participant(s) have no row that can be scored")
    if steps.options is None:
        other = fit_model(replace(steps, judged_after=not steps.judged_after), "default", method)
        if other.loss < 0.95 * loss:
            timing = "before" if steps.judged_after else "after"
            cautions.append(
                f"check when the judgments were given: with --judged {timing}, the default "
                f"model's SSD falls from {loss:.2f} to {other.loss:.2f}"
            )
    return cautions
