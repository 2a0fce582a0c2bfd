"""A table that is never laid out in full: entries with wildcards, of which the last one wins."""

import itertools
import math
from array import array
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from wargus_lite.tabular.files.statements import FormatError
from wargus_lite.tabular.model import MAX_OUTCOMES

Selection = Sequence[int] | None  # indices along one axis; None is all of them
MAX_REWRITES = 4  # how often over a file may fill the largest table


class EntryTable:
    """A cell is known by its flat index. An entry's values repeat along the flat order."""

    def __init__(self, shape: Sequence[int]) -> None:
        self.shape = tuple(shape)
        self._strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        # All values in the order written, so that a later value has a greater place.
        self._values = array("d", [0.0])
        self._lines = array("q", [0])
        # By the axes that entries fix and their number of values: first cells and first places.
        self._entries: dict[tuple[tuple[int, ...], int], tuple[array, array]] = defaultdict(
            lambda: (array("q"), array("q"))
        )
        self._count = 0

    def write(
        self, selections: Sequence[Selection], values: Sequence[float], lines: Sequence[int]
    ) -> None:
        """Set the selected cells of the first axes to one value, or to one for each later cell."""
        fixed = {axis: chosen for axis, chosen in enumerate(selections) if chosen is not None}
        self._count += math.prod(map(len, fixed.values())) + len(values)
        _check(self._count, MAX_REWRITES * MAX_OUTCOMES, lines[0])
        corners, places = self._entries[tuple(fixed), len(values)]
        for indices in itertools.product(*fixed.values()):
            corners.append(sum(self._strides[a] * i for a, i in zip(fixed, indices, strict=True)))
            places.append(len(self._values))
        self._values.extend(values)
        self._lines.extend(lines)

    def write_diagonal(self, actions: Selection, line: int) -> None:
        """Set to 1 the cells of these actions whose last two indices are equal."""
        diagonal = np.arange(self.shape[1], dtype=np.int64) * (self._strides[1] + 1)
        fixed = (1, 2) if actions is None else (0, 1, 2)
        corners, places = self._entries[fixed, 1]
        for action in actions or [0]:
            self._count += len(diagonal)
            _check(self._count, MAX_REWRITES * MAX_OUTCOMES, line)
            corners.frombytes((diagonal + action * self._strides[0]).tobytes())
            places.extend(array("q", [len(self._values)]) * len(diagonal))
        self._values.append(1.0)
        self._lines.append(line)

    def read(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's value and the line that gave it; both are 0 where none did."""
        latest = np.zeros(len(cells), np.int64)
        for (fixed, size), entries in self._entries.items():
            corners, places = map(np.asarray, entries)
            order = np.argsort(corners, kind="stable")
            wanted = np.zeros_like(cells)
            for axis in fixed:
                wanted += cells // self._strides[axis] % self.shape[axis] * self._strides[axis]
            found = order[np.searchsorted(corners[order], wanted, side="right") - 1]
            covered = corners[found] == wanted
            np.maximum(latest, places[found] + cells % size, out=latest, where=covered)
        return np.asarray(self._values)[latest], np.asarray(self._lines)[latest]

    def written_cells(self) -> np.ndarray:
        """In order, the cells to which any entry gave a value other than 0."""
        values = np.asarray(self._values)
        blocks = [np.zeros(0, np.int64)]
        total = 0
        for (fixed, size), entries in self._entries.items():
            corners, places = map(np.asarray, entries)
            _check(len(places) * size, MAX_REWRITES * MAX_OUTCOMES, self._lines[places[0]])
            entry, offset = np.nonzero(values[places[:, None] + np.arange(size)])
            if not len(entry):
                continue
            cells = _distinct(corners[entry] + offset)
            line = self._lines[places[entry[0]]]
            free = [
                axis
                for axis, stride in enumerate(self._strides)
                if axis not in fixed and stride >= size
            ]
            count = len(cells) * math.prod(self.shape[axis] for axis in free)
            _check(count, MAX_OUTCOMES, line)
            _check(total := total + count, MAX_REWRITES * MAX_OUTCOMES, line)
            for axis in free:
                cells = (cells[:, None] + np.arange(self.shape[axis]) * self._strides[axis]).ravel()
            blocks.append(cells)
        return _distinct(np.concatenate(blocks))


def _distinct(cells: np.ndarray) -> np.ndarray:
    cells = np.sort(cells, kind="stable")  # on millions of cells, np.unique takes far longer
    return cells[np.diff(cells, prepend=-1) > 0]


def _check(count: int, limit: int, line: int) -> None:
    if count > limit:
        raise FormatError(line, f"the entries fill {count:,} cells or more; the limit is {limit:,}")
