"""What an export's other columns say of each row: its loop, and its kind of screen."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import LOOP, named_column, plain
from agents.behavioral.files.parsing import Column
from agents.behavioral.files.steps import combined
from agents.common.errors import InputError

# Plain names of the columns that say what a screen was, and of those that any screen may fill.
_SCREEN = re.compile(
    r"(trial|test|exp|task|screen|event)?(type|task|phase|part|stage|screen)(name)?"
)
_ANY_SCREEN = re.compile(r"rt|stimulus|response|keypress|.*(started|stopped)")
_INSTRUCTIONS = re.compile(r"instruct|fixation|welcome")


class Screens:
    def __init__(self, table: pd.DataFrame, places: Mapping[str, int]) -> None:
        names = list(map(plain, table.columns))
        spare = [place for place in range(len(names)) if place not in places.values()]
        self.labelled = [place for place in spare if _SCREEN.fullmatch(names[place])]
        self.loops = [i for i, name in enumerate(table.columns) if LOOP.fullmatch(str(name))]
        self.not_of_any_screen = [i for i, n in enumerate(names) if not _ANY_SCREEN.fullmatch(n)]
        labels = [Column(table.iloc[:, place]) for place in self.labelled]
        counters = [*self.loops, *[places.get("episode", 0)] * ("episode" in places)]
        marks = (*(filled(table, [place]) for place in counters), *(each.codes for each in labels))
        self.kinds = combined(np.zeros(len(table)), *marks)
        self.instructions = np.zeros(len(table), bool)
        for each in labels:
            self.instructions |= each.by_row(
                bool(_INSTRUCTIONS.search(plain(t))) for t in each.texts
            )
        from_jspsych = {"trialtype", "trialindex"} <= set(names)
        self.exported = bool(self.loops or from_jspsych or self.instructions.any())


def condition(table: pd.DataFrame, text: str) -> tuple[int, np.ndarray]:
    """The column and the rows of COLUMN=VALUE or COLUMN!=VALUE. Commas part several values."""
    if not (parts := re.fullmatch(r"(.+?)(!?)==?(.*)", str(text))):
        raise InputError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not {text!r}")
    place = named_column("--where", parts[1].strip(), list(map(str, table.columns)))
    column = Column(table.iloc[:, place])
    if not (rows := column.among([parts[3], *parts[3].split(",")])).any():
        shown = ", ".join(repr(value[:30]) for value in column.texts[:10])
        raise InputError(f"--where: {column.name} is never {parts[3]!r}; it holds {shown}")
    return place, ~rows if parts[2] else rows


def filled(table: pd.DataFrame, places: Iterable[int]) -> np.ndarray:
    """The rows with a value in any of these columns."""
    found = (~Column(table.iloc[:, place]).missing() for place in places)
    return np.logical_or.reduce([np.zeros(len(table), bool), *found])


def like(known: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The rows whose label is that of some known row."""
    return np.isin(labels, labels[known])


def loop_runs(table: pd.DataFrame) -> np.ndarray:
    """For each trial, a number that rises when one of PsychoPy's loops starts again, or another."""
    starts = np.zeros(len(table), bool)
    for place in [i for i, name in enumerate(table.columns) if str(name).endswith(".thisN")]:
        counts = Column(table.iloc[:, place]).numbers_or_nan()
        starts[1:] |= (np.diff(counts) < 0) | np.diff(np.isnan(counts))
    return starts.cumsum()
