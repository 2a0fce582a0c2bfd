"""Columns that are dropped, joined or recoded before the table is read."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import named_column, plain
from agents.behavioral.files.parsing import Column
from agents.common.errors import InputError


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


def with_values(table: pd.DataFrame, place: int, values: Mapping[str, float]) -> pd.DataFrame:
    """With numbers for the words in the column of rewards."""
    column = Column(table.iloc[:, place])
    cells = column.cells().to_numpy(copy=True)
    for word, number in values.items():
        if not (isinstance(number, int | float | np.number) and math.isfinite(number)):
            raise InputError(f"--value: {word} must stand for a finite number, not {number!r}")
        cells[column.among([word])] = f"{number:.15e}"  # which cannot be taken for thousands
    table = table.copy()
    table.isetitem(place, pd.Series(cells, table.index, object))
    return table
