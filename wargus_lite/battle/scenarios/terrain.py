"""The ground of a generated battle."""

import numpy as np

from wargus_lite.battle.types import OPEN, WALL, Terrain
from wargus_lite.common.jit import rare_rule, rule
from wargus_lite.common.rng import below, uniform

WIDTH, HEIGHT = 40, 26
TILES = (HEIGHT + 2) * (WIDTH + 2)  # of the walking grid
_GRASS, _ROAD, _FOREST, _WATER, _ROCK = (kind.value for kind in Terrain)


@rule
def between(word: np.ndarray, low: int, high: int) -> int:
    return low + below(word, 0, high - low + 1)


@rare_rule
def grow(word: np.ndarray, ground: np.ndarray, units: np.ndarray) -> None:
    """Woods, ponds, rocks and perhaps a river, with a clearing around every unit."""
    scatter(word, ground, between(word, 7, 14))
    if uniform(word, 0) < 0.5:
        _river(word, ground)
    clear_around(ground, units)


@rare_rule
def scatter(word: np.ndarray, ground: np.ndarray, patches: int) -> None:
    fill(ground, 0, 0, WIDTH, HEIGHT, _GRASS)
    for _ in range(patches):
        chance = uniform(word, 0)
        kind = _FOREST if chance < 0.65 else _WATER if chance < 0.85 else _ROCK
        x, y = below(word, 0, WIDTH), below(word, 0, HEIGHT)
        for _ in range(between(word, 2, 5 if kind == _ROCK else 9)):
            fill(ground, x, y, 2, 2, kind)
            x, y = x + between(word, -1, 1), y + between(word, -1, 1)


@rare_rule
def clear_around(ground: np.ndarray, units: np.ndarray) -> None:
    for index in range(len(units)):
        unit = units[index]
        side = (unit.size + 2) * unit.present
        fill(ground, unit.post_x - 1, unit.post_y - 1, side, side, _ROAD * (unit.size > 1))


@rare_rule
def _river(word: np.ndarray, ground: np.ndarray) -> None:
    x = between(word, 9, 13)
    first_ford = between(word, 1, HEIGHT // 2 - 3)
    second_ford = between(word, HEIGHT // 2, HEIGHT - 4)
    for y in range(HEIGHT):
        if first_ford <= y < first_ford + 3 or second_ford <= y < second_ford + 3:
            fill(ground, x - 1, y, 4, 1, _ROAD)
        else:
            x = min(max(x + between(word, -1, 1) * below(word, 0, 2), 8), 13)
            fill(ground, x, y, 2, 1, _WATER)


@rare_rule
def fill(ground: np.ndarray, left: int, top: int, width: int, height: int, kind: int) -> None:
    for y in range(max(top, 0), min(top + height, HEIGHT)):
        for x in range(max(left, 0), min(left + width, WIDTH)):
            ground[y, x] = kind


@rare_rule
def walls(ground: np.ndarray, units: np.ndarray, grid: np.ndarray) -> None:
    """Fill the walking grid."""
    for y in range(HEIGHT + 2):
        for x in range(WIDTH + 2):
            grid[y, x] = WALL
    for y in range(HEIGHT):
        for x in range(WIDTH):
            grid[y + 1, x + 1] = OPEN if ground[y, x] < _FOREST else WALL
    for index in range(len(units)):
        unit = units[index]
        for tile in range(unit.size * unit.size * unit.present * (unit.walk_cycles == 0)):
            grid[unit.post_y + 1 + tile // unit.size, unit.post_x + 1 + tile % unit.size] = WALL


@rare_rule
def connects(grid: np.ndarray, units: np.ndarray, rows: np.ndarray) -> bool:
    """Whether one can walk from the last unit to every other. `rows` has a bit a tile."""
    free, reached = rows[0], rows[1]
    for y in range(HEIGHT + 2):
        bits = 0
        for x in range(WIDTH + 2):
            bits |= (grid[y, x] == OPEN) << x
        free[y] = bits
        reached[y] = 0
    last = len(units) - 1
    while not units[last].present:
        last -= 1
    inside = units[last].walk_cycles > 0  # for a building, the tile off its corner
    reached[units[last].post_y + inside] = 1 << units[last].post_x + inside
    growing = True
    while growing:
        growing = False
        for y in range(1, HEIGHT + 1):
            near = reached[y - 1] | reached[y] | reached[y + 1]
            new = (near | near << 1 | near >> 1) & free[y] & ~reached[y]
            reached[y] |= new
            growing |= new != 0
    for index in range(len(units)):
        unit = units[index]
        if (
            unit.present
            and unit.walk_cycles
            and not reached[unit.post_y + 1] >> unit.post_x + 1 & 1
        ):
            return False
    return True


@rare_rule
def flip(word: np.ndarray, ground: np.ndarray, units: np.ndarray) -> None:
    """Half the time, swap east and west."""
    if below(word, 0, 2):
        for y in range(HEIGHT):
            for x in range(WIDTH // 2):
                ground[y, x], ground[y, WIDTH - 1 - x] = ground[y, WIDTH - 1 - x], ground[y, x]
        for index in range(len(units)):
            units[index].post_x = WIDTH - units[index].post_x - units[index].size
