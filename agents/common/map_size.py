"""Telling which of a pool's maps an observation comes from, so as to read its places in tiles."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.columns import Columns
from agents.common.jit import part


def map_sizes(metadata: Mapping[str, Any]) -> np.ndarray:
    return np.array(metadata["map_sizes"], np.float32)


@part
def size_of(table: np.ndarray, columns: Columns, sizes: np.ndarray) -> tuple[float, float]:
    """The first width and height that put every unit's centre on a half tile."""
    for index in range(len(sizes) - 1):
        miss = 0.0
        for row in range(len(table)):
            x = 2 * table[row, columns.x] * sizes[index, 0]
            y = 2 * table[row, columns.y] * sizes[index, 1]
            miss += abs(x - np.rint(x)) + abs(y - np.rint(y))
        if miss < 1e-4 * len(table):
            return sizes[index, 0], sizes[index, 1]
    return sizes[-1, 0], sizes[-1, 1]
