"""A whole hierarchical comparison: every model, their shares, and then any groups."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import listed
from agents.behavioral.files.ordering import combined
from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.comparison import MIN_SCORED, checked_steps, too_little
from agents.behavioral.fitting.method import Method
from agents.behavioral.fitting.objectives import objective_for
from agents.behavioral.fitting.uncertainty import check_model
from agents.behavioral.hierarchy.estimates import fit_group, fit_people
from agents.behavioral.hierarchy.evidence import model_shares
from agents.behavioral.hierarchy.groups import MIN_PEOPLE, are_conditions, compared
from agents.behavioral.hierarchy.posterior import AGREED, ENOUGH
from agents.behavioral.hierarchy.redundancy import twins, without_ridges
from agents.behavioral.hierarchy.results import Hierarchy, PeopleFit, selected
from agents.behavioral.models import by_preference
from agents.common.errors import InputError
from agents.common.workers import Job
from agents.evaluation.seeds import derive

MAX_PEOPLE = 10_000
Jobs = Callable[[str, Mapping[str, Job]], Mapping[str, Mapping[str, Any]]]


def in_turn(_: str, jobs: Mapping[str, Job]) -> dict[str, Mapping[str, Any]]:
    return {name: job() for name, job in jobs.items()}


def fit_hierarchical(
    data: pd.DataFrame | Steps, method: Method | None = None, run: Jobs = in_turn, **reading: Any
) -> Hierarchy:
    """Fit each person under a group distribution that is learned with them, for every model.

    `reading` is as for `compare`. With a "group" among its `columns`, the groups or conditions are
    then compared under the selected model. `run` takes a stage's name and its jobs.
    """
    method = method or Method()
    steps = checked_steps(data, reading, method)
    if not MIN_PEOPLE <= len(steps.names) <= MAX_PEOPLE:
        raise InputError(
            f"a hierarchical fit takes {MIN_PEOPLE} to {MAX_PEOPLE:,} participants, "
            f"not {len(steps.names):,}"
        )
    if problem := too_little(steps):
        raise InputError(problem)
    within = bool(steps.groups) and are_conditions(steps)
    spaces = method.spaces(steps)
    objective = objective_for(steps, method.spill_every_step)
    for name, space in spaces.items():
        check_model(objective, space)
        spaces[name] = space = without_ridges(objective, space)
        if not space.free and steps.options is not None:
            raise InputError(f"every parameter of {name} is fixed, so people cannot differ in it")
    same = twins(
        objective, {name: spaces[name] for name in by_preference(s.model for s in spaces.values())}
    )
    spaces = {name: space for name, space in spaces.items() if name not in same}

    keys = {name: str(number) for number, name in enumerate(spaces)}
    slow_first = sorted(spaces, key=lambda name: -len(spaces[name].free))
    done = run("models", {keys[m]: partial(fit_people, steps, method, m) for m in slow_first})
    models = {name: PeopleFit(spaces[name], **done[keys[name]]) for name in spaces}
    evidence = np.column_stack([fit.evidence for fit in models.values()])
    preference = by_preference(space.model for space in spaces.values())
    best = selected(dict(zip(models, evidence.sum(axis=0), strict=True)), preference)
    notes = [*steps.notes, *(note for name in spaces for note in _doubts(name, done[keys[name]]))]
    notes += [f"{name} is left out: here it can do only what {same[name]} does" for name in same]
    notes += _odd_people(steps)

    groups = None
    if steps.groups:
        parts = [None] if within else range(len(steps.groups))
        jobs = {str(part): partial(fit_group, steps, method, best, part) for part in parts}
        fits = list(run("groups", jobs).values())
        groups = compared(steps, best, fits)
        if (
            combined(steps.block, steps.context, steps.group).max()
            > combined(steps.block, steps.context).max()
        ):
            notes.append(
                "values carry over from one condition to the next; if learning "
                "restarts, see --block"
            )
        notes += [note for fit in fits for note in _doubts("the groups", fit)][:1]
    shares = model_shares(evidence, derive(method.seed, "shares"))
    commonest = list(models)[shares[0].mean(axis=0).argmax()]
    if (
        shares[0][:, list(models).index(best)] < shares[0][:, list(models).index(commonest)]
    ).mean() > 0.9:
        notes.append(
            f"more people follow {commonest}; {best} wins by a few, whom evidence.csv shows"
        )
    return Hierarchy(steps, models, best, *shares, groups, tuple(notes), method.spill_every_step)


def _odd_people(steps: Steps) -> list[str]:
    """One who always answers alike can decide the selection, and stall the sampler."""
    answers = steps.judgment if steps.options is None else combined(steps.x, steps.y)
    each = (
        pd.Series(answers).where(steps.scored).groupby(steps.participant).agg(["nunique", "count"])
    )
    silent, alike = each["count"] == 0, (each["nunique"] == 1) & (each["count"] >= MIN_SCORED)
    notes = []
    for rows, said in (
        (silent, "have no row that can be scored, so their estimates are the group's"),
        (
            alike,
            "always gave the same answer, which can sway the whole fit; --where can leave them out",
        ),
    ):
        if names := [steps.names[person] for person in each.index[rows]]:
            notes.append(f"{len(names)} participant(s) {said}: {listed(names)}")
    return notes


def _doubts(name: str, fit: Mapping[str, Any]) -> list[str]:
    modes = [f"the chains found two modes for {name} and kept the better; there may be more"]
    modes *= fit["modes"] > 1
    if fit["effective"] >= ENOUGH and fit["r_hat"] <= AGREED:
        return modes
    return [
        *modes,
        f"the sampler did not settle for {name} ({fit['effective']:.0f} effective draws, R-hat "
        f"{fit['r_hat']:.2f}), so those figures are rough; try --effort 4, or hold a "
        f"parameter with --fix",
    ]
