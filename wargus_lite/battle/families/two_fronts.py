"""`two-fronts`: under fog, equal archers must both guard a keep and escort a ballista."""

import numpy as np

from wargus_lite.battle.families import ground as land
from wargus_lite.battle.families.armies import (
    PLUNDER,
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
MAX_STEPS = {"easy": 200, "normal": 120, "hard": 120}
TEAM_SIZE = 9, 12
# The enemy's strength, and the chance that the team starts in one camp.
LEVELS = {"easy": (0.55, 0.0), "normal": (0.97, 0.25), "hard": (1.03, 1.0)}
SQUADS = (
    Squad(TEAM, "archer"),
    Squad(TEAM, "ballista", 0.1, 0.1),
    Squad(TEAM, "keep"),
    *[Squad(ENEMY, "footman", 0.15, 0.18)] * 3,
    Squad(ENEMY, "footman", 0.15, 0.18),
    Squad(ENEMY, "knight", 0.1, 0.1),
    Squad(ENEMY, "tower", 0.1, 0.17),
    Squad(ENEMY, "lumbermill"),
)
_ARCHERS, _BALLISTAS, _KEEP, _RAIDS = range(4)
_POST, _GARRISON, _TOWERS, _MILL = range(6, 10)
_RAID_STRENGTH = 0.52  # beside the guards'
_DEFENCE_STRENGTH = 0.45  # of each group, beside the escorts'
_KEEP_HEALTH, _MILL_HEALTH = 12, 55  # for each archer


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
        river = between(word, 23, 24)
        ford = between(word, 3, HEIGHT - 5)
        _deploy(word, plan, units, river, ford)
        land.grow(word, plan, ground, river, ford, 2)
        if land.finish(word, plan, ground, units, grid, scratch):
            return


@rare_rule
def _deploy(word: np.ndarray, plan: Plan, units: np.ndarray, river: int, ford: int) -> None:
    keep_x = between(word, 1, 2)
    keep_y = between(word, 3, HEIGHT - 6)
    archers = head_count(plan, units, _ARCHERS)
    guards = _deploy_team(word, plan, units, keep_x, keep_y, archers)
    each = strength(plan, units, _ARCHERS, _ARCHERS) / archers
    for raid in range(3):
        squad = _RAIDS + raid
        weigh(word, plan, units, squad, squad, _RAID_STRENGTH * each * guards)
        camp(
            word, plan, units, squad, between(word, 0, 7), (HEIGHT - 1) * (keep_y < HEIGHT // 2 - 1)
        )
        instruct(word, plan, units, squad, PLUNDER, 33 * raid + between(word, 4, 12))
    mill_x = WIDTH - 3
    mill_y = between(word, 3, HEIGHT - 6)
    for squad in _POST, _GARRISON:
        weigh(word, plan, units, squad, squad, _DEFENCE_STRENGTH * each * (archers - guards))
        instruct(word, plan, units, squad, WAIT, 0)
    camp(word, plan, units, _POST, river + 6, ford)
    camp(word, plan, units, _GARRISON, mill_x - 2, mill_y + 4)
    for index in range(plan.starts[_TOWERS], plan.starts[_MILL]):
        settle(word, units, index, mill_x - 3, mill_y + between(word, -3, 3))
    camp(word, plan, units, _MILL, mill_x, mill_y)
    for squad, health in (_KEEP, _KEEP_HEALTH), (_MILL, _MILL_HEALTH):
        units[plan.starts[squad]].objective = 1
        units[plan.starts[squad]].max_hit_points = health * archers


@rare_rule
def _deploy_team(
    word: np.ndarray, plan: Plan, units: np.ndarray, keep_x: int, keep_y: int, archers: int
) -> int:
    """In two camps or in one between them. Returns how many the raids are sized for."""
    together = uniform(word, 0) < plan.twist
    guards = round(archers * (0.4 if together else 0.3 + 0.25 * uniform(word, 0)))
    x = keep_x + (11 if together else 18)
    y = between(word, 4, HEIGHT - 5)
    unplaced, needed = archers, guards * (not together)
    for index in range(plan.starts[_BALLISTAS]):  # by lot, so that a unit's row tells nothing
        if units[index].present:
            stays = below(word, 0, unplaced) < needed
            settle(word, units, index, keep_x + 5 if stays else x, keep_y + 1 if stays else y)
            unplaced -= 1
            needed -= stays
    camp(word, plan, units, _BALLISTAS, x, y)
    camp(word, plan, units, _KEEP, keep_x, keep_y)
    return guards
