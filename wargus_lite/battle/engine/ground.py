"""The ground as it is observed: 1 where nobody can walk, and 0 elsewhere."""

import numpy as np

from wargus_lite.battle.geometry import tile_at
from wargus_lite.battle.types import WALL, Battle, Record
from wargus_lite.common.jit import rule
from wargus_lite.common.lanes import load, store

RADIUS = 4
WINDOW = 2 * RADIUS + 1
OVERHANG = 16  # tiles that are read at once, for which a grid needs room at its end
_ACROSS = np.arange(OVERHANG, dtype=np.float32) - RADIUS


@rule
def write_window(battle: Battle, unit: Record, cells: np.ndarray) -> None:
    """The tiles around a unit, mirrored for the enemy's. A dead one sees zeros."""
    rules = battle.rules
    xs = load(_ACROSS, 0, OVERHANG) + np.float32(unit.x)
    beyond = (xs <= np.float32(-1)) | (xs > np.float32(rules.width - 1))
    for down in range(WINDOW):  # each row writes over the last one's surplus
        y = unit.y + down - RADIUS
        tiles = load(
            battle.grid, tile_at(rules, unit.x - RADIUS, min(max(y, 0), rules.height - 1)), OVERHANG
        )
        store(
            cells,
            down * WINDOW,
            ((tiles == WALL) | beyond | (not 0 <= y < rules.height)) & (unit.hit_points > 0),
        )
    for first in range(0, WINDOW * WINDOW * unit.side, WINDOW):
        for left in range(first, first + RADIUS):
            right = 2 * first + WINDOW - 1 - left
            cells[left], cells[right] = cells[right], cells[left]


@rule
def write_map(battle: Battle, tiles: np.ndarray, width: int) -> None:
    """The whole map, row by row. Where the pool's largest map reaches further, it is blocked."""
    rules = battle.rules
    for y in range(len(tiles) // width):
        own = rules.width if y < rules.height else 0
        first = tile_at(rules, 0, y)
        for x in range(0, own, OVERHANG):  # what comes next writes over the surplus
            store(tiles, y * width + x, load(battle.grid, first + x, OVERHANG) == WALL)
        for x in range(own, width):
            tiles[np.uint32(y * width + x)] = 1
