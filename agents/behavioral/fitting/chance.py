"""Whom a fit predicts no better than chance."""

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import listed
from agents.behavioral.files.steps import Steps

CLEAR = 3.0  # nats. One who answers at random leads by as much in at most 5% of studies


def against_chance(steps: Steps, losses: np.ndarray) -> pd.DataFrame:
    """A row for each person with a scored row, from each one's loss under the model.

    Chance is an even choice among the options on offer, or always the study's mean judgment.
    """
    who, people = steps.participant[steps.scored], np.unique(steps.participant[steps.scored])
    counts = np.bincount(who)[people]
    if steps.options is None:
        judged = steps.judgment[steps.scored]
        flat = np.bincount(who, (judged - judged.mean()) ** 2)[people]
        leads = counts / 2 * np.log((flat + 1e-9) / (losses + 1e-9))
    else:
        leads = np.bincount(who, np.log(steps.on_offer[steps.scored]))[people] - losses
    table = {"participant": np.array(steps.names, object)[people], "scored_rows": counts}
    return pd.DataFrame(table | {"lead": leads, "at_chance": leads < CLEAR})


def study_at_chance(people: pd.DataFrame) -> bool:
    """Also where a few learners lead, and the others lose as much."""
    return bool(people["lead"].sum() < CLEAR)


def about_chance(people: pd.DataFrame, model: str) -> list[str]:
    names = people.loc[people["at_chance"], "participant"].tolist()
    if study_at_chance(people):
        return [
            f"This fit means nothing: {model} predicts the study as a whole no better than chance. "
            "Check the columns, and that --state holds the option and not its side. People who "
            "differ much need --hierarchical."
        ]
    some = f"{len(names)} of {len(people)} participants no better than chance"
    return [f"{model} predicts {some} (see chance.csv): {listed(names)}"] * bool(names)


def chance_summary(people: pd.DataFrame) -> dict[str, object]:
    names = people.loc[people["at_chance"], "participant"].tolist()
    return {"at_chance": names, "study_at_chance": study_at_chance(people)}
