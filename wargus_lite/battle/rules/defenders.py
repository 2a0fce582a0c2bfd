"""The scripted AI of units that no agent commands."""

from wargus_lite.battle.geometry import in_range, separation, tiles, within
from wargus_lite.battle.rules.board import aim
from wargus_lite.battle.types import NOBODY, Battle, Behaviour, Record
from wargus_lite.common.jit import rule

PRIORITY_PER_TILE = 3  # so a knight walks five tiles further for a ballista than for an archer


@rule
def roams(unit: Record) -> bool:
    return unit.walk_cycles > 0 and unit.behaviour < Behaviour.STAND.value


@rule
def look_around(battle: Battle, index: int) -> None:
    """Choose the most attractive target. A chase goes on until something better turns up."""
    unit = battle.units[index]
    provoked = unit.target == NOBODY and unit.provoker != NOBODY and roams(unit)
    if provoked and battle.units[unit.provoker].hit_points:
        aim(battle, index, unit.provoker)
    unit.provoker = NOBODY
    aim(battle, index, best_target(battle, unit, not roams(unit)))


@rule
def best_target(battle: Battle, unit: Record, from_here: bool) -> int:
    """Of the team's units that it notices, or can hit `from_here`, the one that it prefers."""
    best = NOBODY
    best_appeal = -(2**30)
    if unit.behaviour == Behaviour.PASSIVE:
        return best
    for index in range(battle.rules.team_size):
        other = battle.units[index]
        squared = separation(unit, other)
        if from_here:
            noticed = in_range(unit, squared)
        else:
            noticed = within(squared, unit.reaction) | (index == unit.target)
            noticed |= unit.behaviour == Behaviour.RUSH
        if noticed & (other.hit_points > 0):
            worth = -other.hit_points if unit.behaviour == Behaviour.HUNT else other.priority
            appeal = worth - PRIORITY_PER_TILE * tiles(squared)
            if appeal > best_appeal:
                best = index
                best_appeal = appeal
    return best
