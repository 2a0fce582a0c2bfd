"""For each block, a table whose columns are vectors over its states, to be scanned all at once.

Columns are in single precision, and only propose which vector to use. Each has an owner, a
record with its `serial` and the time at which it was last `used`. Serials rise along a table.
"""

from typing import NamedTuple

import numpy as np

from wargus_lite.common.jit import pasted_rule, rare_rule, rule


def record(**fields: type) -> np.dtype:
    """Its fields are attributes, also when the compiler is switched off."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


TABLE = record(rows=int, room=int, count=int, cells=int, labels=int)
LABEL = record(serial=np.int32, owner=np.int32)
CELLS, LABELS, SERIALS = range(3)
_FIRST_ROOM = 16


class Shelves(NamedTuple):
    tables: np.ndarray  # (blocks,) of TABLE, which says where its cells and labels begin
    cells: np.ndarray
    labels: np.ndarray
    used: np.ndarray  # of CELLS, LABELS and SERIALS


def new_shelves(rows: np.ndarray) -> Shelves:
    tables = np.zeros(len(rows), TABLE)
    tables["rows"] = rows
    return Shelves(
        tables, np.empty(2**14, np.float32), np.empty(2**12, LABEL), np.zeros(3, np.int64)
    )


@rule
def next_room(shelves: Shelves, block: int) -> int:
    """How many new columns one more would take."""
    table = shelves.tables[block]
    return 2 * table.room + _FIRST_ROOM if table.count == table.room else 0


@pasted_rule
def row_of(shelves: Shelves, block: int, row: int, first: int) -> np.ndarray:
    """Its cells from the column `first` on."""
    table = shelves.tables[block]
    start = table.cells + row * table.room
    return shelves.cells[start + first : start + table.count]


@pasted_rule
def labels_of(shelves: Shelves, block: int) -> np.ndarray:
    table = shelves.tables[block]
    return shelves.labels[table.labels : table.labels + table.count]


@rule
def first_since(shelves: Shelves, block: int, serial: int) -> int:
    labels = labels_of(shelves, block)
    low, high = 0, len(labels)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if labels[middle].serial < serial else (low, middle)
    return low


@rare_rule
def append(shelves: Shelves, block: int, column: np.ndarray, owner: int) -> int:
    """Returns its serial. The caller has seen to the `next_room`."""
    table, used = shelves.tables[block], shelves.used
    room = next_room(shelves, block)
    if room:
        for row in range(table.rows):
            cells = row_of(shelves, block, row, 0)
            copy(cells, shelves.cells[used[CELLS] + row * room :])
        labels = labels_of(shelves, block)
        copy(labels, shelves.labels[used[LABELS] :])
        table.room, table.cells, table.labels = room, used[CELLS], used[LABELS]
        used[CELLS] += room * table.rows
        used[LABELS] += room
    for row in range(table.rows):
        shelves.cells[table.cells + row * table.room + table.count] = column[row]
    label = shelves.labels[table.labels + table.count]
    label.serial, label.owner = used[SERIALS], owner
    table.count += 1
    used[SERIALS] += 1
    return label.serial


@rare_rule
def thin(shelves: Shelves, owners: np.ndarray, since: int, places: np.ndarray) -> None:
    """Drop the columns that their owners have replaced, or that were not used since then."""
    for block in range(len(shelves.tables)):
        labels, kept = labels_of(shelves, block), 0
        for column in range(len(labels)):
            owner = owners[labels[column].owner]
            if owner.serial == labels[column].serial and owner.used >= since:
                places[kept], labels[kept] = column, labels[column]
                kept += 1
        for row in range(shelves.tables[block].rows if kept < len(labels) else 0):
            cells = row_of(shelves, block, row, 0)
            for column in range(kept):
                cells[column] = cells[places[column]]
        shelves.tables[block].count = kept


@rule
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for place in range(len(source)):
        target[place] = source[place]
