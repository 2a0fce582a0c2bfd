"""A whole hierarchical comparison: every model, their shares, and then any groups."""

from functools import partial
from typing import Any

import pandas as pd

from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.comparison import checked_steps, too_little
from agents.behavioral.fitting.method import Method
from agents.behavioral.fitting.objectives import objective_for
from agents.behavioral.fitting.uncertainty import check_model
from agents.behavioral.hierarchy import diagnostics
from agents.behavioral.hierarchy.estimates import fit_group, fit_people, fit_shares
from agents.behavioral.hierarchy.evidence import could_change_it, leading
from agents.behavioral.hierarchy.groups import MIN_PEOPLE, are_conditions, compared
from agents.behavioral.hierarchy.redundancy import equivalent_models, without_ridges
from agents.behavioral.hierarchy.results import Hierarchy, PeopleFit
from agents.behavioral.models import by_preference
from agents.common.errors import InputError
from agents.common.storage import part_of
from agents.common.workers import Jobs, in_turn

MAX_PEOPLE = 10_000


def fit_hierarchical(
    data: pd.DataFrame | Steps, method: Method | None = None, run: Jobs = in_turn, **reading: Any
) -> Hierarchy:
    """Fit each person under a group distribution that is learned with them, for every model.

    Args:
        data: One row a step, in order.
        method: The models, and how to fit them; by default `Method()`.
        run: Takes a stage's name and its jobs, and returns their results, as `Run.map` does.
        **reading: As for `compare`. With a "group" among its `columns`, the groups or conditions
            are then compared under the leading model.

    Returns:
        Each model's evidence, share of people and estimates.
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
    preference = by_preference(space.model for space in spaces.values())
    same = equivalent_models(objective, {name: spaces[name] for name in preference})
    spaces = {name: space for name, space in spaces.items() if name not in same}

    keys = {name: str(number) for number, name in enumerate(spaces)}
    slow_first = sorted(spaces, key=lambda name: -len(spaces[name].free))
    done = run("models", {keys[m]: partial(fit_people, steps, method, m) for m in slow_first})
    found = {name: part_of(done[keys[name]], "fit") for name in spaces}
    models = {name: PeopleFit(spaces[name], **found[name]) for name in spaces}
    evidence = {name: models[name].evidence.sum() for name in preference if name in models}
    best = leading(evidence)
    unsettled = [name for name, fit in models.items() if not fit.settled]
    deciding = [name for name in unsettled if could_change_it(evidence, name, models[name].doubt)]
    everybody = {name: part_of(done[keys[name]], "everybody") for name in spaces}
    mixture = run("shares", {"all": partial(fit_shares, steps, method, everybody)})["all"]
    shares, chances = mixture["shares"], mixture["chances"]
    notes = [*steps.notes, *diagnostics.about_steps(steps)]
    notes += [f"{name} is left out: here it can do only what {same[name]} does" for name in same]
    for name in spaces:
        notes += diagnostics.about_chains(name, found[name], deciding=name in deciding)
    notes += diagnostics.about_shares(shares, list(models), best)
    notes += diagnostics.about_outliers(models[best], steps.names)

    groups = None
    if steps.groups:
        parts = [None] if within else range(len(steps.groups))
        jobs = {str(part): partial(fit_group, steps, method, best, part) for part in parts}
        fits = list(run("groups", jobs).values())
        groups = compared(steps, best, fits, within)
        for name, fit in zip(["the conditions"] if within else steps.groups, fits, strict=True):
            notes += diagnostics.about_chains(name, fit)
    verdict = None if deciding else best, best
    every_step = method.spill_every_step
    return Hierarchy(steps, models, *verdict, shares, chances, groups, tuple(notes), every_step)
