"""Each row's state or choice, and the options that there were."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from agents.behavioral.files.missing_codes import (
    Declared,
    missed_choices,
    refuse_far_values,
    refuse_lone_corner,
    refuse_odd_options,
)
from agents.behavioral.files.parsing import Column
from agents.behavioral.files.steps import combined
from agents.common.errors import InputError

MAX_OPTIONS = 4096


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
    cells: Mapping[str, Column], arrays: Mapping[str, np.ndarray], known: Declared, notes: list[str]
) -> np.ndarray:
    """Every state that was chosen, or every cell of the rectangle that holds the chosen ones."""
    x, y, chosen = (arrays[name] for name in ("x", "y", "chosen"))
    if "x" in cells:
        for role in "x", "y":
            refuse_far_values(cells[role], np.where(chosen, arrays[role], np.nan), known)
        refuse_lone_corner(cells["x"], x, y, chosen, known)
    else:
        refuse_odd_options(cells["state"], x // 2, arrays["reward"], chosen, known)
    stride = 1 if "x" in cells else 2
    across, down = range(x.min(), x.max() + 1, stride), range(y.min(), y.max() + 1)
    count = len(across) * len(down)
    if not 2 <= count <= MAX_OPTIONS:
        raise InputError(f"the choices span {count:,} option(s); a fit needs 2 to {MAX_OPTIONS:,}")
    if unchosen := count - (combined(x, y).max() + 1):
        notes.append(f"{unchosen:,} of the {count:,} cells were never chosen, but count as options")
    return np.array([(column, row) for column in across for row in down])


def refuse_long_episodes(cells: Mapping[str, Column], episode: np.ndarray) -> None:
    if "episode" in cells:
        cells["episode"].refuse(
            pd.Index(episode).duplicated(),
            "as in an earlier row, but without judgments each row is fitted as a choice that "
            "stands alone. Name the judgments with --judgment COLUMN, or confirm with --choices "
            "(and give --block COLUMN where learning restarts)",
        )
