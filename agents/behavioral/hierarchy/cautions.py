"""What a reader of a hierarchical fit should be told."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import listed
from agents.behavioral.files.ordering import combined
from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.comparison import MIN_SCORED
from agents.behavioral.hierarchy.posterior import AGREED, ENOUGH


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
    learners = combined(steps.block, steps.context)
    if combined(learners, steps.group).max() > learners.max():
        yield "values carry over from one condition to the next; if learning restarts, see --block"


def about_chains(name: str, fit: Mapping[str, Any]) -> Iterator[str]:
    if fit["modes"] > 1:
        yield f"the chains found two modes for {name} and kept the better; there may be more"
    if fit["effective"] < ENOUGH or fit["r_hat"] > AGREED:
        yield (
            f"the sampler did not settle for {name} ({fit['effective']:.0f} effective draws, "
            f"R-hat {fit['r_hat']:.2f}), so those figures are rough; try --effort 4, or hold a "
            "parameter with --fix"
        )


def about_shares(shares: np.ndarray, models: list[str], selected: str) -> Iterator[str]:
    commonest = shares.mean(axis=0).argmax()
    if np.mean(shares[:, commonest] > shares[:, models.index(selected)]) > 0.9:
        yield f"more people follow {models[commonest]} than {selected}; evidence.csv shows who"
