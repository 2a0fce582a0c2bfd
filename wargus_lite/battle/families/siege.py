"""`siege`: cross a river under fog and destroy a mill, while its defenders keep coming."""

import numpy as np

from wargus_lite.battle.families import ground as land
from wargus_lite.battle.families.armies import (
    CHARGE,
    SHOOT,
    WAIT,
    Plan,
    Squad,
    camp,
    head_count,
    instruct,
    muster,
    settle,
    strength,
    weigh,
)
from wargus_lite.battle.scenarios.terrain import HEIGHT, WIDTH, between
from wargus_lite.battle.types import ENEMY, TEAM
from wargus_lite.common.jit import kernel, rare_rule
from wargus_lite.common.rng import below, uniform

FOG = True
MAX_STEPS = {"easy": 180, "normal": 180, "hard": 180}
TEAM_SIZE = 6, 9
# The enemy's strength, and the chance that it has ballistas of its own.
LEVELS = {"easy": (0.7, 0.0), "normal": (0.87, 0.3), "hard": (0.95, 0.6)}
SQUADS = (
    Squad(TEAM, "archer"),
    Squad(TEAM, "footman", 0.25, 0.4),
    Squad(TEAM, "ballista", 0.17, 0.2),
    Squad(ENEMY, "archer", 0.2, 0.3),
    Squad(ENEMY, "knight", 0.1, 0.15),
    Squad(ENEMY, "knight", 0.1, 0.2),
    Squad(ENEMY, "footman", 0.2, 0.25),
    Squad(ENEMY, "footman", 0.2, 0.25),
    Squad(ENEMY, "ballista", 0.1, 0.1),
    Squad(ENEMY, "tower", 0.35, 0.42),
    Squad(ENEMY, "lumbermill"),
)
_ARCHERS, _FOOTMEN, _BALLISTAS, _POST, _GARRISON, _SALLY, _RELIEF, _LAST_RELIEF = range(8)
_BATTERY, _TOWERS, _MILL = range(8, 11)
_GROUP_STRENGTH = 0.35  # beside the escort's
_MILL_HEALTH = 45  # for each unit of the team


@kernel
def generate(
    word: np.ndarray,
    plan: Plan,
    ground: np.ndarray,
    units: np.ndarray,
    grid: np.ndarray,
    scratch: np.ndarray,
) -> None:
    while True:
        muster(word, plan, units)
        ford = between(word, 2, HEIGHT - 4)
        river = between(word, 12, 15)
        _deploy(word, plan, units, river, ford)
        land.grow(word, plan, ground, river, ford, 2)
        if land.finish(word, plan, ground, units, grid, scratch):
            return


@rare_rule
def _deploy(word: np.ndarray, plan: Plan, units: np.ndarray, river: int, ford: int) -> None:
    camp_y = between(word, 4, HEIGHT - 5)
    mill_x = WIDTH - between(word, 4, 6)
    mill_y = between(word, 5, HEIGHT - 8)
    size = 0
    for squad in range(_POST):
        camp(word, plan, units, squad, 5 if squad == _FOOTMEN else 3, camp_y)
        size += head_count(plan, units, squad)
    escort = strength(plan, units, _ARCHERS, _FOOTMEN)
    for squad in range(_POST, _BATTERY):
        weigh(word, plan, units, squad, squad, _GROUP_STRENGTH * escort)
    camp(word, plan, units, _POST, river + 6, ford)
    instruct(word, plan, units, _POST, WAIT if below(word, 0, 2) else SHOOT, 0)
    camp(word, plan, units, _GARRISON, mill_x - 3, mill_y + 1)
    instruct(word, plan, units, _GARRISON, WAIT, 0)
    camp(word, plan, units, _SALLY, mill_x + 1, mill_y + 5)
    instruct(word, plan, units, _SALLY, CHARGE, between(word, 12, 30))
    for wave in range(2):  # from the north or the south, and on either side of the river
        x = between(word, 2, 8) if below(word, 0, 2) else between(word, 21, 28)
        camp(word, plan, units, _RELIEF + wave, x, (HEIGHT - 1) * below(word, 0, 2))
        instruct(word, plan, units, _RELIEF + wave, CHARGE, 25 * wave + between(word, 30, 45))
    armed = uniform(word, 0) < plan.twist
    for index in range(plan.starts[_BATTERY], plan.starts[_TOWERS]):
        units[index].present &= armed
        units[index].max_hit_points //= 3
    camp(word, plan, units, _BATTERY, mill_x - 1, mill_y - 3)
    instruct(word, plan, units, _BATTERY, CHARGE, between(word, 15, 40))
    _fortify(word, plan, units, mill_x, mill_y)
    mill = units[plan.starts[_MILL]]
    mill.objective = 1
    mill.max_hit_points = _MILL_HEALTH * size
    camp(word, plan, units, _MILL, mill_x, mill_y)


@rare_rule
def _fortify(word: np.ndarray, plan: Plan, units: np.ndarray, mill_x: int, mill_y: int) -> None:
    """Every other tower stands before the mill. The rest stand apart, and may be left standing."""
    placed = 0
    for index in range(plan.starts[_TOWERS], plan.starts[_MILL]):
        x = mill_x - between(word, 5, 6)
        y = mill_y + between(word, -3, 4)
        if placed % 2:
            x = between(word, 24, mill_x - 4)
            y = between(word, 0, 2) if mill_y > HEIGHT // 2 - 2 else HEIGHT - between(word, 2, 4)
        settle(word, units, index, x, y)
        placed += units[index].present
