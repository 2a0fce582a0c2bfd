"""What a reader of a hierarchical fit should be told."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from agents.behavioral.files.columns import listed
from agents.behavioral.files.steps import Steps, combined
from agents.behavioral.fitting.comparison import MIN_SCORED
from agents.behavioral.hierarchy.results import PeopleFit
from agents.behavioral.hierarchy.sampling.posterior import diagnose, settled

_ROUGH_SHARE = 0.05  # a standard error, from sampling alone


def about_steps(steps: Steps) -> Iterator[str]:
    answers = pd.Series(steps.judgment if steps.options is None else combined(steps.x, steps.y))
    each = answers.where(steps.scored).groupby(steps.participant)
    odd = {
        "have no row that can be scored, so their estimates are the group's": each.count() == 0,
        "always gave the same answer, which can sway the whole fit; --where can leave them out": (
            (each.nunique() == 1) & (each.count() >= MIN_SCORED)
        ),
    }
    for said, people in odd.items():
        if names := [steps.names[person] for person in people.index[people]]:
            yield f"{len(names)} participant(s) {said}: {listed(names)}"
    if combined(steps.learner, steps.group).max() > steps.learner.max():
        yield "values carry over from one condition to the next; if learning restarts, see --block"


def about_chains(name: str, fit: Mapping[str, Any], deciding: bool = True) -> Iterator[str]:
    if fit["modes"] > 1:
        yield f"the chains found two modes for {name} and kept the better; there may be more"
    if not settled(fit["effective"], fit["r_hat"]):
        mixing = f"{fit['effective']:.0f} effective draws, R-hat {fit['r_hat']:.2f}"
        yield (
            f"the sampler did not settle for {name} ({mixing}), so those figures are rough; try "
            "--effort 4, or hold a parameter with --fix"
            if deciding
            else f"the estimates of {name} are rough ({mixing}), but it is too far behind to matter"
        )


def about_shares(shares: np.ndarray, models: list[str], selected: str) -> Iterator[str]:
    if len(models) == 1:
        return
    effective, r_hat = diagnose(shares[None])
    commonest = shares.mean(axis=0).argmax()
    if shares.std(axis=0).max() / effective**0.5 > _ROUGH_SHARE or not settled(np.inf, r_hat):
        yield f"the shares of people are rough ({effective:.0f} effective draws); try --effort 4"
    elif np.mean(shares[:, commonest] > shares[:, models.index(selected)]) > 0.9:
        yield f"more people follow {models[commonest]} than {selected}; evidence.csv shows who"


def about_outliers(fit: PeopleFit, people: Sequence[str]) -> Iterator[str]:
    """Half of a Gaussian group lies on each side of its typical value, unless a few drag it."""
    for name, (typical, *_), (estimate, low, high) in zip(
        fit.names, fit.known(fit.typical), fit.individuals.transpose(1, 2, 0), strict=True
    ):
        for side, most in {"above": low > typical, "below": high < typical}.items():
            if most.mean() > 0.75 and binom.sf(most.sum() - 1, len(people), 0.5) < 0.005:
                others = listed(list(compress(people, ~most)))
                yield (
                    f"the typical {name}, {typical:.3g}, misleads: {most.sum()} of {len(people)} "
                    f"people are clearly {side} it, and the median is {np.median(estimate):.3g}"
                    + (f". The others are {others}" if others else "")
                )
