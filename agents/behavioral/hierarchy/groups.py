"""Comparing groups of people, or conditions within them, on each parameter."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.results import holm
from agents.behavioral.hierarchy.estimates import interval
from agents.common.errors import InputError

MIN_PEOPLE = 3
MAX_GROUPS, MAX_CONDITIONS = 12, 4
ENDS = ["estimate", "low", "high"]
LEVEL = 0.05


class Groups(NamedTuple):
    """Under one model. A parameter that is not identified is left out."""

    model: str
    within: bool  # whether they are conditions that the same people met
    typical: pd.DataFrame  # group, people, parameter, estimate, low, high
    # first, second, parameter; the second's less the first's, as estimate, low, high; p, p_holm
    # and whether that `differs`
    differences: pd.DataFrame
    individuals: pd.DataFrame  # participant, group, parameter, estimate, low, high


def are_conditions(steps: Steps) -> bool:
    """Whether people meet several labels. It refuses labels that cannot be compared."""
    column, met = steps.columns["group"], _met(steps)
    several = met.sum(axis=1) > 1
    if 0 < several.sum() < len(met) / 4:
        person = int(several.argmax())
        labels = " and ".join(
            repr(steps.groups[group]) for group in np.flatnonzero(met[person])[:2]
        )
        raise InputError(
            f"participant {steps.names[person]!r} has both {labels} in {column}, but most have one "
            "label; correct it, or leave them out with --where"
        )
    most = MAX_CONDITIONS if several.any() else MAX_GROUPS
    if not 2 <= len(steps.groups) <= most:
        kind = "conditions within people" if several.any() else "groups"
        raise InputError(
            f"{column} has {len(steps.groups):,} value(s); --group takes 2 to {most} {kind}"
        )
    if (fewest := met.sum(axis=0).min()) < MIN_PEOPLE:
        name = steps.groups[met.sum(axis=0).argmin()]
        raise InputError(
            f"{column} is {name!r} for {fewest} participant(s), and a comparison needs "
            f"{MIN_PEOPLE}; leave that label out with --where"
        )
    return bool(several.any())


def compared(steps: Steps, model: str, fits: Sequence[Mapping[str, Any]], within: bool) -> Groups:
    """From `fit_group`: one fit for each group, or `within` people one for all conditions."""
    met = _met(steps)
    most = max(len(fit["logits"]) for fit in fits)  # a shorter run's draws go round again
    logits, typical = (
        np.concatenate([fit[key].take(range(most), 0, mode="wrap") for fit in fits], 1)
        for key in ("logits", "typical")
    )
    known = [
        (place, name)
        for place, name in enumerate(fits[0]["names"])
        if not any(name in fit["unidentified"] for fit in fits)
    ]
    groups = list(enumerate(steps.groups))
    means = [
        (label, met[:, group].sum(), name, *interval(typical[:, group, place]))
        for place, name in known
        for group, label in groups
    ]
    gaps = []
    for place, name in known:
        for (first, one), (second, other) in combinations(groups, 2):
            gap = logits[:, second, place] - logits[:, first, place]
            freedom = met[:, [first, second]].any(axis=1).sum() - 2 + within
            p = 2 * stats.t.sf(abs(gap.mean()) / gap.std(), freedom)
            ends = interval(typical[:, second, place] - typical[:, first, place])
            gaps.append((one, other, name, *ends, p))
    differences = pd.DataFrame(gaps, columns=["first", "second", "parameter", *ENDS, "p"])
    differences["p_holm"] = holm(differences["p"].to_numpy(float))
    people = [
        (steps.names[person], steps.groups[group], name, *own[group * within, place])
        for number, fit in enumerate(fits)
        for person, own in zip(fit["people"], fit["individuals"], strict=True)
        for group in (np.flatnonzero(met[person]) if within else [number])
        for place, name in known
    ]
    return Groups(
        model,
        within,
        pd.DataFrame(means, columns=["group", "people", "parameter", *ENDS]),
        differences.assign(differs=differences["p_holm"] < LEVEL),
        pd.DataFrame(people, columns=["participant", "group", "parameter", *ENDS]),
    )


def _met(steps: Steps) -> np.ndarray:
    """(people, groups)."""
    met = np.zeros((len(steps.names), len(steps.groups)), bool)
    met[steps.participant, steps.group] = True
    return met
