"""`skirmish`: hold a ford against a stronger army, and keep a paladin alive."""

import numpy as np

from wargus_lite.battle.families import ground as land
from wargus_lite.battle.families.armies import (
    CHARGE,
    SHOOT,
    Plan,
    Squad,
    camp,
    instruct,
    muster,
    strength,
    weigh,
)
from wargus_lite.battle.scenarios.terrain import HEIGHT, WIDTH, between
from wargus_lite.battle.types import ENEMY, TEAM
from wargus_lite.common.jit import kernel, rare_rule
from wargus_lite.common.rng import below, uniform

FOG = False
MAX_STEPS = {"easy": 100, "normal": 100, "hard": 100}
TEAM_SIZE = 6, 9
# The enemy's strength, and the chance of a horde, which finds the team on the wrong bank.
LEVELS = {"easy": (0.85, 0.0), "normal": (1.14, 0.0), "hard": (1.38, 1.0)}
SQUADS = (
    Squad(TEAM, "archer"),
    Squad(TEAM, "footman", 0.25, 0.35),
    Squad(TEAM, "paladin", 0.25, 0.25),
    Squad(ENEMY, "archer", 0.2, 0.35),
    Squad(ENEMY, "footman", 0.35, 0.5),
    Squad(ENEMY, "knight", 0.1, 0.2),
    Squad(ENEMY, "paladin", 0, 0.12, 0),
    Squad(ENEMY, "footman", 0.1, 0.2),
)
_ARCHERS, _FOOTMEN, _PALADINS, _BOWS, _SWORDS, _KNIGHTS, _HEALERS, _LATE = range(8)
_RIDERS_DELAY = 5  # steps, so that a horde comes in one body
MIRRORED_SQUADS = (*SQUADS[:_BOWS], *(squad._replace(side=ENEMY) for squad in SQUADS[:_BOWS]))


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
        ford = between(word, 4, HEIGHT - 6)
        horde = uniform(word, 0) < plan.twist and not plan.mirrored
        river = WIDTH // 2 - 1 if plan.mirrored else between(word, 13, 17) - 6 * horde
        _deploy_team(word, plan, units, river + 10 * horde - 6 * plan.mirrored, ford)
        land.grow(word, plan, ground, river, ford, 1 + 2 * plan.mirrored)
        land.clear_banks(ground, river, ford)
        if plan.mirrored:
            _mirror(word, plan, ground, units)
        else:
            _deploy_enemy(word, plan, units, ford, horde)
        if land.finish(word, plan, ground, units, grid, scratch):
            return


@rare_rule
def _deploy_team(word: np.ndarray, plan: Plan, units: np.ndarray, front: int, ford: int) -> None:
    y = ford + between(word, -1, 1)
    camp(word, plan, units, _ARCHERS, front - 5, y)
    camp(word, plan, units, _FOOTMEN, front - 4, y)
    camp(word, plan, units, _PALADINS, front - 6, y)
    for index in range(plan.starts[_PALADINS], plan.starts[_BOWS]):
        units[index].objective = 1
        units[index].start_mana = units[index].max_mana


@rare_rule
def _deploy_enemy(word: np.ndarray, plan: Plan, units: np.ndarray, ford: int, horde: bool) -> None:
    late = below(word, 0, 2) == 1 and not horde
    for index in range(plan.starts[_BOWS], len(units)):
        units[index].objective = 1
        units[index].present &= late or index < plan.starts[_LATE]
    for index in range(plan.starts[_BOWS], plan.starts[_SWORDS] if horde else 0):
        units[index].present = 0
    for index in range(plan.starts[_SWORDS], plan.starts[_LATE] if horde else 0):
        units[index].present = 1
    weigh(word, plan, units, _BOWS, _LATE, strength(plan, units, _ARCHERS, _PALADINS))
    x = WIDTH - 3 if horde else between(word, 29, 34)
    y = ford + between(word, -4, 5)
    for squad in range(_BOWS, _LATE):
        camp(word, plan, units, squad, x + 2 * (squad != _SWORDS), y)
        arrives = _RIDERS_DELAY * (horde and squad != _SWORDS)
        instruct(word, plan, units, squad, SHOOT if squad == _BOWS else CHARGE, arrives)
    camp(word, plan, units, _LATE, between(word, 1, 8), (HEIGHT - 1) * (ford < HEIGHT // 2))
    instruct(word, plan, units, _LATE, CHARGE, between(word, 5, 15))


@rare_rule
def _mirror(word: np.ndarray, plan: Plan, ground: np.ndarray, units: np.ndarray) -> None:
    half = len(units) // 2
    for index in range(half):
        units[half + index] = units[index]
        units[half + index].side = ENEMY
        units[half + index].post_x = WIDTH - 1 - units[index].post_x
    for squad in range(_BOWS):
        instruct(word, plan, units, _BOWS + squad, CHARGE if squad else SHOOT, 0)
    for y in range(HEIGHT):
        for x in range(WIDTH // 2):
            ground[y, WIDTH - 1 - x] = ground[y, x]
