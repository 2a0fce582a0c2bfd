"""Copies of rows in mid-battle."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wargus_lite.common.arguments import as_array
from wargus_lite.common.errors import InputError


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Battles as `save_state` found them, random state included.

    Nothing changes it. It can be pickled, and indexed like an array: `saved[0]`, `saved[[2, 2]]`.

    Attributes:
        origin: A digest of the battle, its arguments and the engine's code.
        arrays: The engine's, as bytes, with a row for each battle.
        extras: For each: which battle its row makes and repeats, and its recording so far.
        finished: For each, whether its episode was over.
    """

    origin: str
    arrays: tuple[np.ndarray, ...]
    extras: list[Any]
    finished: np.ndarray

    def __len__(self) -> int:
        return len(self.extras)

    def __getitem__(self, key: Any) -> Self:
        places = np.atleast_1d(np.arange(len(self))[key])
        arrays = tuple(each[places] for each in self.arrays)
        extras = [self.extras[place] for place in places.tolist()]
        return type(self)(self.origin, arrays, extras, self.finished[places])


def joined(states: Any, origin: str) -> Snapshot:
    """One snapshot or a list of them, all of which must have this origin."""
    parts = states if isinstance(states, list | tuple) and states else [states]
    for part in parts:
        if not isinstance(part, Snapshot):
            raise InputError(f"this takes what save_state returns, not {type(part).__name__}")
        if part.origin != origin:
            raise InputError("the state is of another battle, other arguments or another version")
    if len(parts) == 1:
        return parts[0]
    arrays = tuple(map(np.concatenate, zip(*(part.arrays for part in parts), strict=True)))
    extras = [each for part in parts for each in part.extras]
    return Snapshot(origin, arrays, extras, np.concatenate([part.finished for part in parts]))


def chosen_rows(rows: Any, count: int) -> np.ndarray:
    """From None for all, a number, some numbers, or a mask."""
    if rows is None:
        return np.arange(count)
    given = np.atleast_1d(as_array("rows", rows))
    if given.dtype == bool and given.shape == (count,):
        return np.flatnonzero(given)
    numbers = given.ndim == 1 and (given.dtype.kind in "iu" or not given.size)
    if not numbers or not all(0 <= row < count for row in given.tolist()):
        raise InputError(f"rows must be numbers from 0 to {count - 1}, or a mask of {count}")
    return given.astype(np.intp)
