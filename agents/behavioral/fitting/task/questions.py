"""A fit stops where the data speak clearly for another task, and names the option for it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from agents.behavioral.files.columns import listed
from agents.behavioral.files.parsing import Column
from agents.behavioral.files.steps import Steps, combined, starts_of
from agents.behavioral.fitting.method import Method
from agents.behavioral.fitting.objectives import objective_for
from agents.behavioral.fitting.optimize import minimise
from agents.behavioral.fitting.task.readings import Reading, readings
from agents.behavioral.models import MODELS
from agents.common.errors import InputError, shell_word

_MOST_ROWS = 20_000
_CLEAR = 6.0  # nats; if the first reading is right, another leads by as much once in 400
# Real people fit no model exactly, so the gain must also be this many nats a row.
_A_CHOICE, _A_JUDGMENT = 0.002, 0.025
_RETURNS = 2  # to an option chosen before, which show that several were on offer at once


def check_task(steps: Steps) -> None:
    if steps.unused is None:
        return
    rows = _some_people(steps)
    some = steps.only(rows)
    some = replace(some, block=combined(some.block), episode=combined(some.episode))
    answer, *spare = (Column(cells.iloc[rows]) for _, cells in steps.unused.items())
    if others := list(readings(some, spare, answer)):
        _refuse_better_reading(some, others)
    if steps.labels and steps.offered is None and "offered" not in steps.declined:
        _refuse_passing_options(steps)


def _some_people(steps: Steps) -> np.ndarray:
    """Spread over the file, with as many of their first rows as make the limit."""
    every = min(-(-len(steps.row) // _MOST_ROWS), len(steps.names))
    return np.flatnonzero(steps.participant % every == 0)[:_MOST_ROWS]


def _refuse_better_reading(steps: Steps, others: list[Reading]) -> None:
    scored = np.zeros(steps.row.max() + 1, bool)  # by position, since a reading may sort the rows
    scored[steps.row] = steps.scored
    plain, gains = _surprise(steps, scored), []
    for each in others:
        own = scored.copy()
        if each.steps.offered is not None:  # a lone option would be predicted for free
            own[each.steps.row] &= each.steps.on_offer > 1
        before = plain if np.array_equal(own, scored) else _surprise(steps, own)
        gains.append(before - _surprise(each.steps, own, each.apart) - each.cost)
    least = scored.sum() * (_A_JUDGMENT if steps.options is None else _A_CHOICE)
    if max(gains) > max(_CLEAR, least):
        best = others[int(np.argmax(gains))]
        ignoring = " ".join(f"--ignore {shell_word(name)}" for name in best.columns[-1:])
        raise InputError(
            f"the {'judgments' if steps.options is None else 'choices'} fit clearly better, by "
            f"{max(gains):,.0f} nats, with {' and '.join(best.columns)} as {best.meaning}. "
            f"If that is right, add {best.advice}; if not, add {ignoring}"
        )


def _surprise(steps: Steps, scored: np.ndarray, apart: np.ndarray | None = None) -> float:
    """The negative log-likelihood, but for a constant, under one set of a plain model's values."""
    model = MODELS["default" if steps.options is None else "perseveration"]
    objective, space = objective_for(steps).of(model), Method().space(model, steps)
    rows, loss = scored[steps.row], 0.0
    for own in [rows] if apart is None else [rows & apart, rows & ~apart]:
        loss += objective.losses(space.values(minimise(objective, space, own, 1)))[own].sum()
    return float(rows.sum() / 2 * np.log(loss + 1e-9) if steps.options is None else loss)


def _refuse_passing_options(steps: Steps) -> None:
    """In a bandit all options stay, and the choices link each to every other."""
    own = steps.only(steps.chosen)
    option = own.x // 2
    order = np.argsort(own.learner, kind="stable")
    follows = ~starts_of(own.learner[order])[1:]
    pairs = option[order][:-1][follows], option[order][1:][follows]
    links = sparse.coo_array((np.ones(len(pairs[0])), pairs), (len(steps.labels),) * 2)
    cluster = sparse.csgraph.connected_components(links, directed=False)[1][option]
    by_cluster = np.lexsort([own.learner, cluster])
    apart = _returns(cluster[by_cluster], option[by_cluster], own.learner[by_cluster])
    # An era ends where no option that a person has chosen so far ever comes again.
    place = pd.Series(np.arange(len(option)))
    ends = place.groupby(combined(own.participant, option)).transform("max").cummax() == place
    era = np.append(0, ends.cumsum()[:-1])
    lively = _returns(era, option, own.learner) >= _RETURNS
    eras = np.bincount(own.participant[starts_of(era)], lively)
    if np.count_nonzero(apart >= 2 * _RETURNS) > 1:
        parts = cluster
    elif np.mean(eras > 1) > 0.5 and np.sum((eras - 1).clip(0)) > 2:
        parts = era
    else:
        return
    first = [steps.labels[each] for each in np.unique(option[parts == parts[0]])]
    raise InputError(
        f"options come and go as no bandit's do: {listed(first)} are not chosen together with the "
        "others. Name the columns with the options shown, as in --offered left,right, or the one "
        "column that names their set; if all were always on offer, add --offered none"
    )


def _returns(part: np.ndarray, option: np.ndarray, learner: np.ndarray) -> np.ndarray:
    """For each part, how often a learner went back to an option after another."""
    each = combined(part, learner, option)
    return np.bincount(part, starts_of(each) & pd.Index(each).duplicated())
