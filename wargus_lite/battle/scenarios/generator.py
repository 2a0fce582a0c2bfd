"""An endless supply of battles, each decided by its number, all with the same rows of units."""

from collections.abc import Callable
from functools import cache

import numpy as np

from wargus_lite.battle.geometry import gap_squared
from wargus_lite.battle.scenarios import terrain
from wargus_lite.battle.scenarios.reader import placement, stock_types
from wargus_lite.battle.scenarios.scenario import Scenario
from wargus_lite.battle.scenarios.terrain import HEIGHT, WIDTH, between
from wargus_lite.battle.types import (
    ENEMY,
    OPEN,
    TEAM,
    WALL,
    Behaviour,
    Record,
    Terrain,
)
from wargus_lite.common.jit import kernel, rare_rule, specialise
from wargus_lite.common.rng import below, next_word, uniform

TILES = (HEIGHT + 2) * (WIDTH + 2)  # of the walking grid
_TEAM = ("archer",) * 5 + ("ranger",) * 3 + ("footman",) * 4 + ("ballista",) * 2
_GUARDS = ("knight",) * 4 + ("footman",) * 2 + ("archer",) * 2
_BUILDINGS = ("tower", "tower", "cannon_tower", "lumbermill")
_KINDS = _TEAM + _GUARDS + _BUILDINGS
_FIRST_BALLISTA, _FIRST_GUARD = _TEAM.index("ballista"), len(_TEAM)
_AFTER_KNIGHTS = _FIRST_GUARD + _GUARDS.count("knight")
_FIRST_TOWER, _MILL = len(_TEAM + _GUARDS), len(_KINDS) - 1
_SPREAD = 0.2  # each type's figures vary by up to this share, from battle to battle
_specialised: list[Callable[..., None]] = []


def generated_scenario(number: int) -> Scenario:
    ground, units = lay_out(number, np.empty(TILES, np.uint8))
    return Scenario(f"generated:{number}", ground, units, _KINDS, _KINDS)


def lay_out(number: int, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A battle's ground and placements. Its walking grid is written to `grid`."""
    stock, kin = _stock_units()
    ground = np.empty((HEIGHT, WIDTH), np.uint8)
    units = np.zeros(len(stock), stock.dtype)
    word = np.array([number], np.uint64)
    scratch = np.empty((2, HEIGHT + 2), np.int64)
    arrays = word, stock, kin, ground, units, grid.reshape(HEIGHT + 2, -1), scratch
    if not _specialised:
        _specialised.append(specialise(_generate, *arrays))
    _specialised[0](*arrays)
    return ground, units


@cache
def _stock_units() -> tuple[np.ndarray, np.ndarray]:
    """Every row's stock figures, and the first row of the same side and type."""
    sides = [TEAM if row < _FIRST_GUARD else ENEMY for row in range(len(_KINDS))]
    types = list(zip(_KINDS, sides, strict=True))
    units = np.array([placement(stock_types()[kind], side) for kind, side in types])
    return units, np.array([types.index(entry) for entry in types])


@kernel
def _generate(
    word: np.ndarray,
    stock: np.ndarray,
    kin: np.ndarray,
    ground: np.ndarray,
    units: np.ndarray,
    grid: np.ndarray,
    scratch: np.ndarray,
) -> None:
    word[0] = next_word(word, 0)
    while True:
        for index in range(len(units)):
            units[index] = stock[index]
        _vary_figures(word, units, kin)
        _muster(word, units)
        _place_everyone(word, units)
        terrain.grow(word, ground, units)
        _walls(ground, units, grid)
        if terrain.connects(grid, units, scratch):
            break
    terrain.flip(word, ground, units)
    _walls(ground, units, grid)


@rare_rule
def _walls(ground: np.ndarray, units: np.ndarray, grid: np.ndarray) -> None:
    for y in range(HEIGHT + 2):
        for x in range(WIDTH + 2):
            grid[y, x] = WALL
    for y in range(HEIGHT):
        for x in range(WIDTH):
            grid[y + 1, x + 1] = OPEN if ground[y, x] < Terrain.FOREST.value else WALL
    for index in range(_FIRST_TOWER, len(units)):
        unit = units[index]
        for tile in range(unit.size * unit.size * unit.present):
            grid[unit.post_y + 1 + tile // unit.size, unit.post_x + 1 + tile % unit.size] = WALL


@rare_rule
def _varied(word: np.ndarray, figure: int) -> int:
    return round(figure * (1 + _SPREAD * (2 * uniform(word, 0) - 1)))


@rare_rule
def _vary_figures(word: np.ndarray, units: np.ndarray, kin: np.ndarray) -> None:
    for index in range(len(units)):
        unit = units[index]
        if kin[index] != index:
            units[index] = units[kin[index]]
            continue
        unit.max_hit_points = _varied(word, unit.max_hit_points)
        unit.basic_damage = _varied(word, unit.basic_damage)
        unit.piercing_damage = _varied(word, unit.piercing_damage)
        unit.walk_cycles = _varied(word, unit.walk_cycles)
        unit.attack_cycles = _varied(word, unit.attack_cycles)
        if 1 < unit.range < 6:  # bows only: a tower must stay outranged by a ballista
            unit.range += below(word, 0, 2)


@rare_rule
def _enlist(word: np.ndarray, units: np.ndarray, first: int, last: int, count: int) -> None:
    """Make `count` of these rows present, each as likely as any other."""
    for index in range(first, last):
        units[index].present = below(word, 0, last - index) < count
        count -= units[index].present


@rare_rule
def _muster(word: np.ndarray, units: np.ndarray) -> None:
    ballistas = 1 + (uniform(word, 0) < 0.3)
    knights = between(word, 1, 2) + 2 * (ballistas - 1)
    others = between(word, 1, 4)
    fighters = min(max(2 * knights + others + between(word, -1, 2), 4), 9)
    _enlist(word, units, 0, _FIRST_BALLISTA, fighters)
    _enlist(word, units, _FIRST_BALLISTA, _FIRST_GUARD, ballistas)
    _enlist(word, units, _FIRST_GUARD, _AFTER_KNIGHTS, knights)
    _enlist(word, units, _AFTER_KNIGHTS, _FIRST_TOWER, others)
    _enlist(word, units, _FIRST_TOWER, _MILL, between(word, 1 + ballistas, 3))
    units[_MILL].present = units[_MILL].objective = 1


@rare_rule
def _place_everyone(word: np.ndarray, units: np.ndarray) -> None:
    """The team in the west, the mill and its towers in the east, and posts in between."""
    camp_y = between(word, 4, HEIGHT - 5)
    mill_y = between(word, 6, HEIGHT - 9)
    mill_x = WIDTH - between(word, 5, 7)
    for index in range(_FIRST_GUARD):
        _place(word, units, index, 5 if index < _FIRST_BALLISTA else 1, camp_y)
    post_x = post_y = behaviour = 0
    for index in range(_FIRST_GUARD, _FIRST_TOWER):
        if index == _FIRST_GUARD or uniform(word, 0) < 0.6:
            post_x, post_y = between(word, 15, mill_x - 12), between(word, 2, HEIGHT - 3)
            behaviour = Behaviour.RUSH.value if uniform(word, 0) < 0.2 else Behaviour.GUARD.value
        behind_the_towers = uniform(word, 0) < (0.7 if index < _AFTER_KNIGHTS else 0.2)
        if behind_the_towers:
            _place(word, units, index, mill_x - below(word, 0, 2), mill_y + between(word, -2, 4))
        else:
            units[index].behaviour = behaviour
            _place(word, units, index, post_x, post_y)
    for index in range(_FIRST_TOWER, _MILL):
        _place(word, units, index, mill_x - between(word, 3, 4), mill_y + between(word, -4, 5))
    _place(word, units, _MILL, mill_x, mill_y)


@rare_rule
def _place(word: np.ndarray, units: np.ndarray, index: int, x: int, y: int) -> None:
    """Wander from (x, y) to a place clear of the units placed so far."""
    unit = units[index]
    while unit.present:
        unit.post_x = x = min(max(x, 0), WIDTH - unit.size)
        unit.post_y = y = min(max(y, 0), HEIGHT - unit.size)
        crowded = False
        for earlier in range(index):
            crowded |= _too_close(unit, units[earlier])
        if not crowded:
            return
        x, y = x + between(word, -1, 1) * below(word, 0, 2), y + between(word, -1, 1)


@rare_rule
def _too_close(unit: Record, other: Record) -> bool:
    gap = gap_squared(unit.post_x, unit.post_y, unit.size, other.post_x, other.post_y, other.size)
    return other.present == 1 and gap < (4 if unit.size > 1 else 1)
