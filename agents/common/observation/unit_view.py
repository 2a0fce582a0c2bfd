"""The units that one agent sees, as a list: what hand-written tactics and features read."""

from typing import Any

import numpy as np

from agents.common.jit import part, record
from agents.common.observation.reader import View

NONE = -1
_FIGURES = """x y health hit_points armor speed range damage attack_rate cooldown heal_range healing
    distance attackers"""
UNIT_VIEW = record(
    [(name, "f8") for name in _FIGURES.split()]
    + [(name, "i8") for name in ("row", "enemy", "objective", "siege", "covered", "targeted")]
)
UnitView = Any  # a UNIT_VIEW record. Its `distance` and `range` are whole tiles


@part
def list_in_sight(view: View, observer: int, in_sight: np.ndarray) -> int:
    """Fill `in_sight` with the units that a living observer sees, itself first, and count them."""
    units = view.units[view.table[observer]]
    me = view.own_row[observer]
    count = 1
    for row in range(len(units)):
        if view.masks[observer, row]:
            seen = in_sight[0 if row == me else count]
            count += row != me
            _copy(units[row], seen)
            seen.row = row
            seen.distance = np.rint(view.relations[observer, row].distance)
            seen.attackers = view.relations[observer, row].attackers
            seen.targeted = row == view.target[observer] and row != me
    return count


@part
def _copy(unit: Any, seen: UnitView) -> None:
    seen.x, seen.y = unit.x, unit.y
    seen.health, seen.hit_points = unit.health, unit.hit_points
    seen.armor, seen.speed = unit.armor, unit.speed
    seen.range = np.rint(unit.range)
    seen.damage, seen.attack_rate, seen.cooldown = unit.damage, unit.attack_rate, unit.cooldown
    seen.heal_range, seen.healing = unit.heal_range, unit.healing
    seen.enemy, seen.objective, seen.siege = unit.enemy, unit.objective, unit.siege
    seen.covered = unit.towers_covering > 0


@part
def distance_to(unit: UnitView, x: float, y: float) -> float:
    """From its centre, in tiles."""
    return np.sqrt((unit.x - x) ** 2 + (unit.y - y) ** 2)


@part
def is_tower(unit: UnitView) -> bool:
    return unit.enemy and unit.speed == 0 and unit.damage > 0


@part
def under_towers(in_sight: np.ndarray, x: float, y: float) -> bool:
    for index in range(len(in_sight)):
        tower = in_sight[index]
        if is_tower(tower) and distance_to(tower, x, y) < tower.range + 1.9:
            return True
    return False
