"""Each row's state or choice, and the options that there were."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from agents.behavioral.files.missing_codes import (
    Declared,
    ask,
    missed_choices,
    refuse_coded_options,
    refuse_far_values,
)
from agents.behavioral.files.parsing import Column
from agents.behavioral.files.steps import combined
from agents.common.errors import InputError

MAX_OPTIONS = 4096
_WITHHELD = "no answer"


def chosen_rows(
    cells: Mapping[str, Column], rows: int, known: Declared, notes: list[str]
) -> np.ndarray:
    chosen = np.ones(rows, bool)
    for role in () if "judgment" in cells else sorted(cells.keys() & {"x", "y", "state"}):
        chosen &= ~missed_choices(cells[role], known, notes)
    if not chosen.any():
        raise InputError("every choice is missing")
    return chosen


def sectors_of(
    cells: Mapping[str, Column], chosen: np.ndarray, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    same = np.zeros(len(chosen), np.int64)
    if "x" in cells:
        return cells["x"].whole_numbers(~chosen), cells["y"].whole_numbers(~chosen)
    if "state" in cells:
        if "judgment" in cells:
            cells["state"].refuse_gaps()
        else:  # however it is written, an answer that was withheld on purpose is one option
            cells["state"].relabel(cells["state"].missing() & chosen, _WITHHELD)
        return 2 * cells["state"].labels(notes, ~chosen), same
    notes.append("there is no state column, nor x and y, so all rows share one state")
    return same, same


def option_labels(
    cells: Mapping[str, Column], x: np.ndarray, chosen: np.ndarray
) -> tuple[str, ...]:
    if "state" not in cells or "judgment" in cells:
        return ()
    firsts = np.unique(x[chosen], return_index=True)[1]
    return tuple(cells["state"].text(row) for row in np.flatnonzero(chosen)[firsts])


def options_of(
    cells: Mapping[str, Column],
    arrays: Mapping[str, np.ndarray],
    known: Declared,
    notes: list[str],
    offered: bool,
) -> np.ndarray:
    """Every state that was chosen, or every cell of the rectangle that holds the chosen ones."""
    x, y, chosen = (arrays[name] for name in ("x", "y", "chosen"))
    if "x" in cells:
        for role in "x", "y":
            refuse_far_values(cells[role], np.where(chosen, arrays[role], np.nan), known)
    else:
        _never_paid(cells["state"], arrays, known, notes)
    refuse_coded_options([cells[r] for r in ("x", "y", "state") if r in cells], chosen, known)
    stride = 1 if "x" in cells else 2
    across, down = range(x.min(), x.max() + 1, stride), range(y.min(), y.max() + 1)
    count = len(across) * len(down)
    if count < 2 or (count > MAX_OPTIONS and not offered):
        raise InputError(f"the choices span {count:,} option(s); a fit needs 2 to {MAX_OPTIONS:,}")
    if unchosen := count - (combined(x, y).max() + 1):
        notes.append(f"{unchosen:,} of the {count:,} cells were never chosen, but count as options")
    return np.array([(column, row) for column in across for row in down])


def _never_paid(
    column: Column, arrays: Mapping[str, np.ndarray], known: Declared, notes: list[str]
) -> None:
    """A third option that always brings nothing may be how the lab wrote a missed trial.

    It clearly is if it is a number among words, or a word among numbers.
    """
    chosen, x = arrays["chosen"], arrays["x"]
    each = pd.Series(np.nan_to_num(arrays["reward"][chosen])).groupby(x[chosen])
    empty = (each.nunique() == 1) & each.first().isin([0, np.nanmin(arrays["reward"])])
    rows = chosen & (x == empty.idxmax()) & ~column.among(known.real)
    if empty.sum() == 1 and len(empty) > 2 and rows.any():
        words = np.isnan(column.numbers_or_nan())
        if (words[chosen & ~rows] != words[rows][0]).all():
            ask(column, rows, "which never pays, and is unlike the other options")
        label = column.text(int(rows.argmax()))
        advice = f"if it marks a missed trial, add {column.option('missing', label)}"
        notes.append(f"{label!r} never paid, and is fitted as an option; {advice}")


def refuse_long_episodes(cells: Mapping[str, Column], episode: np.ndarray) -> None:
    if "episode" in cells:
        cells["episode"].refuse(
            pd.Index(episode).duplicated(),
            "as in an earlier row, but without judgments each row is fitted as a choice that "
            "stands alone. Name the judgments with --judgment COLUMN, or confirm with --choices "
            "(and give --block COLUMN where learning restarts)",
        )
