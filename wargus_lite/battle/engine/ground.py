"""The ground as it is observed: 1 where nobody can walk, and 0 elsewhere."""

import numpy as np

from wargus_lite.battle.geometry import tile_at
from wargus_lite.battle.types import WALL, Battle, Record
from wargus_lite.common.jit import rule

RADIUS = 4
WINDOW = 2 * RADIUS + 1


@rule
def write_window(battle: Battle, unit: Record, window: np.ndarray) -> None:
    """The tiles around a unit, mirrored for the enemy's. A dead one sees zeros."""
    rules = battle.rules
    cells = window.reshape(WINDOW * WINDOW)
    inside = RADIUS - 1 <= unit.x <= rules.width - RADIUS and unit.side == 0
    for down in range(WINDOW if unit.hit_points else 0):
        y = min(max(unit.y + down - RADIUS, -1), rules.height)  # the border stands for all beyond
        first = tile_at(rules, unit.x - RADIUS, y)
        if inside:
            for across in range(WINDOW):
                cells[down * WINDOW + across] = battle.grid[np.uint32(first + across)] == WALL
            continue
        for across in range(WINDOW):
            x = min(max(unit.x + (across - RADIUS) * (1 - 2 * unit.side), -1), rules.width)
            cells[down * WINDOW + across] = battle.grid[np.uint32(tile_at(rules, x, y))] == WALL
    if not unit.hit_points:
        for cell in range(WINDOW * WINDOW):
            cells[cell] = 0


@rule
def write_map(battle: Battle, tiles: np.ndarray, width: int) -> None:
    """The whole map, row by row. Where the pool's largest map reaches further, it is blocked."""
    rules = battle.rules
    for y in range(len(tiles) // width):
        own = rules.width if y < rules.height else 0
        first = tile_at(rules, 0, y)
        for x in range(own):
            tiles[np.uint32(y * width + x)] = battle.grid[np.uint32(first + x)] == WALL
        for x in range(own, width):
            tiles[np.uint32(y * width + x)] = 1
