"""The ground of a family's battle: patches, a river with fords and, if new, long ridges."""

import numpy as np

from wargus_lite.battle.families.armies import Plan
from wargus_lite.battle.scenarios import terrain
from wargus_lite.battle.scenarios.terrain import HEIGHT, WIDTH, between, fill
from wargus_lite.battle.types import Terrain
from wargus_lite.common.jit import rare_rule
from wargus_lite.common.rng import below

RIDGE = 12  # blocked tiles in a row from east to west; only new ground has so many


@rare_rule
def grow(
    word: np.ndarray, plan: Plan, ground: np.ndarray, river: int, ford: int, wide: int
) -> None:
    """The river runs south near x = `river`. Its fords are so `wide`, and one is at y = `ford`."""
    scatter(word, plan, ground)
    other = (ford + between(word, 9, HEIGHT - 11)) % (HEIGHT - 2)
    add_river(word, ground, river, ford, other, wide)


@rare_rule
def scatter(word: np.ndarray, plan: Plan, ground: np.ndarray) -> None:
    terrain.scatter(word, ground, between(word, 2, 4) if plan.ridges else between(word, 6, 11))
    for ridge in range(4 * plan.ridges):
        y = 3 + 6 * ridge + below(word, 0, 3)
        length = between(word, RIDGE + 2, RIDGE + 10)
        fill(ground, between(word, 2, WIDTH - length - 2), y, length, 1, Terrain.ROCK.value)


@rare_rule
def add_river(
    word: np.ndarray, ground: np.ndarray, river: int, ford: int, other: int, wide: int
) -> None:
    x = river
    for y in range(HEIGHT):
        if ford <= y < ford + wide or other <= y < other + wide:
            fill(ground, x - 1, y, 4, 1, Terrain.ROAD.value)
        else:
            x = min(max(x + between(word, -1, 1) * below(word, 0, 2), river - 1), river + 1)
            fill(ground, x, y, 2, 1, Terrain.WATER.value)


@rare_rule
def clear_banks(ground: np.ndarray, river: int, ford: int) -> None:
    """Leave room for an army on both sides of a ford."""
    for y in range(ford - 2, ford + 3):
        for x in range(river - 5, river + 7):
            in_the_river = river - 1 <= x <= river + 2 and ground[y, x] == Terrain.WATER.value
            if ground[y, x] >= Terrain.FOREST.value and not in_the_river:
                ground[y, x] = Terrain.GRASS.value


@rare_rule
def finish(
    word: np.ndarray,
    plan: Plan,
    ground: np.ndarray,
    units: np.ndarray,
    grid: np.ndarray,
    scratch: np.ndarray,
) -> bool:
    """Make room for the units, and fill the walking grid. False if the battle will not do."""
    terrain.clear_around(ground, units)
    if not plan.mirrored:
        terrain.flip(word, ground, units)
    terrain.walls(ground, units, grid)
    return (_longest_wall(ground) >= RIDGE) == plan.ridges and terrain.connects(
        grid, units, scratch
    )


@rare_rule
def _longest_wall(ground: np.ndarray) -> int:
    longest = 0
    for y in range(HEIGHT):
        run = 0
        for x in range(WIDTH):
            run = (run + 1) * (ground[y, x] >= Terrain.FOREST.value)
            longest = max(longest, run)
    return longest
