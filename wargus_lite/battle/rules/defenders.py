"""The scripted AI of units that no agent commands."""

from wargus_lite.battle.geometry import gap_squared, in_range, separation, tile_at, tiles, within
from wargus_lite.battle.rules import healing
from wargus_lite.battle.rules.board import aim, walk
from wargus_lite.battle.rules.paths import eastward
from wargus_lite.battle.types import HEADING_Y, NOBODY, OPEN, Battle, Behaviour, Record
from wargus_lite.common.jit import rare_rule, rule
from wargus_lite.common.rng import uniform

PRIORITY_PER_TILE = 3  # so a knight walks five tiles further for a ballista than for an archer
_RAID_PRIORITY = 10  # times the usual, so that a raider crosses the map for a ballista
_RAID_OBJECTIVE = 2**20
_BEHAVIOURS = len(Behaviour)


@rare_rule
def draw_behaviours(battle: Battle) -> None:
    """One draw serves all, so units with the same pool behave alike."""
    chance = -1.0
    for index in range(len(battle.units)):
        unit = battle.units[index]
        if not unit.behaviours:
            continue
        if chance < 0:
            chance = uniform(battle.word, 0)
        count = 0
        for behaviour in range(_BEHAVIOURS):
            count += unit.behaviours >> behaviour & 1
        place = int(chance * count)
        for behaviour in range(_BEHAVIOURS):
            if unit.behaviours >> behaviour & 1:
                unit.behaviour = behaviour if place == 0 else unit.behaviour
                place -= 1


@rule
def roams(unit: Record) -> bool:
    rooted = (unit.behaviour == Behaviour.STAND) | (unit.behaviour == Behaviour.PASSIVE)
    return unit.walk_cycles > 0 and not rooted


@rule
def look_around(battle: Battle, index: int) -> None:
    """Choose the most attractive target. A chase goes on until something better turns up."""
    unit = battle.units[index]
    provoked = unit.target == NOBODY and unit.provoker != NOBODY and roams(unit)
    if provoked and battle.units[unit.provoker].hit_points:
        aim(battle, index, unit.provoker)
    unit.provoker = NOBODY
    target = _patient(battle, index) if unit.heal_range else NOBODY
    if target == NOBODY and unit.behaviour == Behaviour.FOCUS and unit.walk_cycles:
        target = _leaders_target(battle, index)
    aim(battle, index, best_target(battle, unit, not roams(unit)) if target == NOBODY else target)


@rule
def best_target(battle: Battle, unit: Record, from_here: bool) -> int:
    """Of the team's units that it notices, or can hit `from_here`, the one that it prefers."""
    best = NOBODY
    best_appeal = -(2**30)
    if unit.behaviour == Behaviour.PASSIVE:
        return best
    hunts = (unit.behaviour == Behaviour.HUNT) | (unit.behaviour == Behaviour.STALK)
    alert = (unit.behaviour == Behaviour.RUSH) | (unit.behaviour >= Behaviour.FOCUS.value)
    for index in range(battle.rules.team_size):
        other = battle.units[index]
        squared = separation(unit, other)
        if from_here:
            noticed = in_range(unit, squared)
        else:
            noticed = within(squared, unit.reaction) | (index == unit.target) | alert
        if noticed & (other.hit_points > 0):
            worth = -other.hit_points if hunts else other.priority + 0
            if unit.behaviour == Behaviour.RAID:
                worth = _RAID_PRIORITY * other.priority + _RAID_OBJECTIVE * other.objective
            appeal = worth - PRIORITY_PER_TILE * tiles(squared)
            if appeal > best_appeal:
                best = index
                best_appeal = appeal
    return best


@rare_rule
def _patient(battle: Battle, index: int) -> int:
    """The friend in reach that lacks most, of those under 90%, as Wargus's autocast has it."""
    unit = battle.units[index]
    best = NOBODY
    most = 0
    for row in range(battle.rules.team_size, len(battle.units)):
        other = battle.units[row]
        lack = other.max_hit_points - other.hit_points
        needy = other.hit_points > 0 and 10 * lack > other.max_hit_points and row != index
        near = within(separation(unit, other), unit.heal_range)
        if needy and near and lack > most and healing.cure(unit, other):
            best = row
            most = lack
    return NOBODY if unit.behaviour == Behaviour.PASSIVE else best


@rare_rule
def _leaders_target(battle: Battle, index: int) -> int:
    """The first target of the focusing units in earlier rows that is in its reaction range."""
    unit = battle.units[index]
    for row in range(battle.rules.team_size, index):
        leader = battle.units[row]
        if leader.behaviour == Behaviour.FOCUS and 0 <= leader.target < battle.rules.team_size:
            squared = separation(unit, battle.units[leader.target])
            if within(squared, unit.reaction):
                return leader.target
    return NOBODY


@rule
def is_wary(unit: Record) -> bool:
    wounded = (unit.behaviour == Behaviour.DODGE) & (2 * unit.hit_points < unit.max_hit_points)
    return (
        ((unit.behaviour == Behaviour.KITE) | wounded)
        and unit.walk_cycles > 0
        and not unit.commanded
    )


@rare_rule
def back_away(battle: Battle, index: int) -> bool:
    """Step away from the nearest attacker that is about to reach it, if there is room."""
    unit = battle.units[index]
    threat = NOBODY
    nearest = 2**30
    for row in range(battle.rules.team_size):
        other = battle.units[row]
        squared = separation(unit, other)
        feared = unit.behaviour == Behaviour.DODGE or other.range < unit.range
        if (
            other.target == index
            and feared
            and within(squared, other.range + 1)
            and squared < nearest
        ):
            threat = row
            nearest = squared
    if threat == NOBODY:
        return False
    other = battle.units[threat]
    best = -1
    for heading in range(8):
        x, y = unit.x + eastward(unit, heading), unit.y + HEADING_Y[heading]
        squared = gap_squared(x, y, 1, other.x, other.y, other.size)
        if battle.grid[tile_at(battle.rules, x, y)] == OPEN and squared > nearest:
            best = heading
            nearest = squared
    if best >= 0:
        walk(battle, index, unit.x + eastward(unit, best), unit.y + HEADING_Y[best])
    return best >= 0
