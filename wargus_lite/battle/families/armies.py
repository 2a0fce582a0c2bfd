"""Raising, weighing and placing the units of a family's battle."""

import math
from typing import NamedTuple

import numpy as np

from wargus_lite.battle.scenarios.mustering import enlist, too_close, vary_figures
from wargus_lite.battle.scenarios.terrain import HEIGHT, WIDTH, between
from wargus_lite.battle.types import TEAM, Missile
from wargus_lite.common.jit import rare_rule
from wargus_lite.common.rng import below, uniform

_SPREAD = 0.1  # of a type's figures, from battle to battle
_LUCK = 0.04  # the same, of an enemy group's strength
_LEAST_HEALTH, _MOST_HEALTH = 0.25, 2.5  # times the type's own


class Squad(NamedTuple):
    """Some rows of one type. Its size is drawn between two shares of the team's size."""

    side: int
    kind: str
    low: float = 0
    high: float = 0
    least: int = 1


class Plan(NamedTuple):
    """All that decides a family's battles, apart from their numbers."""

    stock: np.ndarray  # (units,) PLACEMENT
    kin: np.ndarray  # (units,) each unit's first row of the same side and type
    starts: np.ndarray  # (squads + 1,) each squad's first row
    counts: np.ndarray  # (team sizes, squads, 2) the least and the most units
    sizes: np.ndarray  # (team sizes,)
    behaviours: np.ndarray  # (5, choices) for those that CHARGE, SHOOT, WAIT, PLUNDER and FIGHT
    strength: float  # of the enemy, beside the team's
    twist: float  # the chance of the family's own complication
    ridges: bool
    mirrored: bool


CHARGE, SHOOT, WAIT, PLUNDER, FIGHT = range(5)


@rare_rule
def muster(word: np.ndarray, plan: Plan, units: np.ndarray) -> None:
    """The first squad takes the places that the team's others leave."""
    for index in range(len(units)):
        units[index] = plan.stock[index]
    vary_figures(word, units, plan.kin, _SPREAD, False)
    size = below(word, 0, len(plan.sizes))
    left = plan.sizes[size]
    for squad in range(len(plan.starts) - 2, -1, -1):
        first = plan.starts[squad]
        count = between(word, plan.counts[size, squad, 0], plan.counts[size, squad, 1])
        enlist(word, units, first, plan.starts[squad + 1], count if squad else left)
        if count and units[first].side == TEAM and units[first].attack_cycles:
            left -= count


@rare_rule
def head_count(plan: Plan, units: np.ndarray, squad: int) -> int:
    count = 0
    for index in range(plan.starts[squad], plan.starts[squad + 1]):
        count += units[index].present
    return count


@rare_rule
def strength(plan: Plan, units: np.ndarray, first: int, last: int) -> float:
    """Of the squads from `first` to `last`, by Lanchester's square law. Siege engines count 0."""
    total = 0.0
    for index in range(plan.starts[first], plan.starts[last + 1]):
        unit = units[index]
        if unit.present and unit.missile != Missile.BOLT:
            blow = (max(unit.basic_damage - 2, 1) + unit.piercing_damage) / unit.attack_cycles
            health = unit.max_hit_points * (1 + 0.11 * unit.armor)
            total += math.sqrt(blow * health) * (1 + 0.15 * (unit.range - 1))
    return total


@rare_rule
def weigh(
    word: np.ndarray, plan: Plan, units: np.ndarray, first: int, last: int, wanted: float
) -> None:
    """Scale the hit points of these squads so that they have about the wanted strength."""
    wanted *= plan.strength * (1 + _LUCK * (2 * uniform(word, 0) - 1))
    factor = (wanted / max(strength(plan, units, first, last), 1.0)) ** 2
    factor = min(max(factor, _LEAST_HEALTH), _MOST_HEALTH)
    for index in range(plan.starts[first], plan.starts[last + 1]):
        units[index].max_hit_points = round(units[index].max_hit_points * factor)


@rare_rule
def instruct(
    word: np.ndarray, plan: Plan, units: np.ndarray, squad: int, task: int, arrives: int
) -> None:
    behaviour = plan.behaviours[task, below(word, 0, plan.behaviours.shape[1])]
    for index in range(plan.starts[squad], plan.starts[squad + 1]):
        units[index].behaviour = behaviour
        units[index].arrives = arrives


@rare_rule
def camp(word: np.ndarray, plan: Plan, units: np.ndarray, squad: int, x: int, y: int) -> None:
    for index in range(plan.starts[squad], plan.starts[squad + 1]):
        settle(word, units, index, x, y)


@rare_rule
def settle(word: np.ndarray, units: np.ndarray, index: int, x: int, y: int) -> None:
    """Place a unit near (x, y), clear of those in earlier rows."""
    unit = units[index]
    tries = 5 * (unit.size == 1)  # a building takes the very place if it can
    while unit.present:
        reach = (tries + 5) // 6
        unit.post_x = min(max(x + between(word, -reach, reach), 0), WIDTH - unit.size)
        unit.post_y = min(max(y + between(word, -reach, reach), 0), HEIGHT - unit.size)
        crowded = False
        for earlier in range(index):
            crowded |= too_close(unit, units[earlier])
        if not crowded:
            return
        tries += 1
