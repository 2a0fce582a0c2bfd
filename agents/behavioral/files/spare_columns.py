"""Columns without a role: some are dropped, some joined into one, and some asked about."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import named_column, plain, sounds_like
from agents.behavioral.files.parsing import Column
from agents.behavioral.files.steps import combined, starts_of
from agents.common.errors import InputError, shell_word

# What a column means if it has one of a role's usual names, and varies.
IF_VARYING = {
    "block": "learning restarts there",
    "state": "each of its values is learned apart",
    "loss": "it comes off the reward",
}


def without_empty_columns(
    table: pd.DataFrame, named: Mapping[str, str], notes: list[str]
) -> pd.DataFrame:
    """A template's optional columns may be left blank throughout."""
    optional = {"block", "x", "y", "state", "context", "judgment"} - {*map(plain, named.values())}
    blank = (table.isna() | table.isin([""])).all().to_numpy()
    dropped = blank & [plain(name) in optional for name in table.columns]
    notes.extend(f"the column {name} is empty, and not used" for name in table.columns[dropped])
    return table.loc[:, ~dropped]


def with_joined_columns(table: pd.DataFrame, named: Mapping[str, str]) -> pd.DataFrame:
    """A label may be made of several columns, as in session+block."""
    header = list(map(str, table.columns))
    for role in named.keys() & {"participant", "block", "episode", "context", "group"}:
        if "+" in named[role] and plain(named[role]) not in map(plain, header):
            places = [named_column(f"--{role}", part, header) for part in named[role].split("+")]
            first, *others = (table.iloc[:, place].astype(str) for place in places)
            table = table.assign(**{named[role]: first.str.cat(others, sep=" ")})
    return table


def refuse_unused_column(role: str, spare: pd.DataFrame, participant: np.ndarray) -> None:
    for place, name in enumerate(spare.columns):
        if sounds_like(name, role) and not str(name).endswith(("RepN", "TrialN")):
            parts = combined(participant, Column(spare.iloc[:, place]).codes)
            if parts.max() > participant.max():
                raise InputError(
                    f"the column {name} changes within a participant. If {IF_VARYING[role]}, "
                    f"add --{role} {shell_word(name)}; if not, add --{role} none"
                )


def refuse_new_loops(answer: Column, runs: np.ndarray, participant: np.ndarray) -> None:
    answer.refuse(
        starts_of(runs) & ~starts_of(participant),
        "where a loop starts within a participant. If learning restarts there, add --block loop; "
        "if not, add --block none; and --where can leave a loop out",
    )
