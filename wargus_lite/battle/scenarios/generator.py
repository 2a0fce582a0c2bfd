"""An endless supply of battles, each decided by its number, all with the same rows of units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from wargus_lite.battle.scenarios import terrain
from wargus_lite.battle.scenarios.mustering import enlist, too_close, vary_figures
from wargus_lite.battle.scenarios.reader import placement, stock_types
from wargus_lite.battle.scenarios.scenario import Scenario
from wargus_lite.battle.scenarios.terrain import HEIGHT, TILES, WIDTH, between
from wargus_lite.battle.types import (
    ENEMY,
    TEAM,
    Behaviour,
)
from wargus_lite.common.arguments import whole_number
from wargus_lite.common.jit import kernel, rare_rule, specialise
from wargus_lite.common.rng import below, next_word, uniform

_TEAM = ("archer",) * 5 + ("ranger",) * 3 + ("footman",) * 4 + ("ballista",) * 2
_GUARDS = ("knight",) * 4 + ("footman",) * 2 + ("archer",) * 2
_BUILDINGS = ("tower", "tower", "cannon_tower", "lumbermill")
_KINDS = _TEAM + _GUARDS + _BUILDINGS
_FIRST_BALLISTA, _FIRST_GUARD = _TEAM.index("ballista"), len(_TEAM)
_AFTER_KNIGHTS = _FIRST_GUARD + _GUARDS.count("knight")
_FIRST_TOWER, _MILL = len(_TEAM + _GUARDS), len(_KINDS) - 1
_SPREAD = 0.2  # each type's figures vary by up to this share, from battle to battle
_specialised: list[Callable[..., None]] = []


@dataclass(frozen=True)
class Generated:
    """The `Maker` of these battles."""

    def scenario(self, number: int) -> Scenario:
        ground, units = _lay_out(number, np.empty(TILES, np.uint8))
        return Scenario(f"generated:{number}", ground, units, _KINDS, _KINDS)

    def lay_out(self, number: int, grid: np.ndarray) -> np.ndarray:
        return _lay_out(number, grid)[1]

    def ground_key(self, number: int) -> int:
        return number

    def checked(self, number: object) -> int:
        return whole_number("a generated battle's seed", number, 0, 2**31 - 1)


def _lay_out(number: int, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
        vary_figures(word, units, kin, _SPREAD, True)
        _muster(word, units)
        _place_everyone(word, units)
        terrain.grow(word, ground, units)
        terrain.walls(ground, units, grid)
        if terrain.connects(grid, units, scratch):
            break
    terrain.flip(word, ground, units)
    terrain.walls(ground, units, grid)


@rare_rule
def _muster(word: np.ndarray, units: np.ndarray) -> None:
    ballistas = 1 + (uniform(word, 0) < 0.3)
    knights = between(word, 1, 2) + 2 * (ballistas - 1)
    others = between(word, 1, 4)
    fighters = min(max(2 * knights + others + between(word, -1, 2), 4), 9)
    enlist(word, units, 0, _FIRST_BALLISTA, fighters)
    enlist(word, units, _FIRST_BALLISTA, _FIRST_GUARD, ballistas)
    enlist(word, units, _FIRST_GUARD, _AFTER_KNIGHTS, knights)
    enlist(word, units, _AFTER_KNIGHTS, _FIRST_TOWER, others)
    enlist(word, units, _FIRST_TOWER, _MILL, between(word, 1 + ballistas, 3))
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
            crowded |= too_close(unit, units[earlier])
        if not crowded:
            return
        x, y = x + between(word, -1, 1) * below(word, 0, 2), y + between(word, -1, 1)
