"""Attacks, missiles, damage and deaths."""

from wargus_lite.battle.geometry import gap_squared, separation, tile_at, tiles
from wargus_lite.battle.rules import healing, rewards
from wargus_lite.battle.rules.board import aim, is_awaited, log
from wargus_lite.battle.types import (
    DRAW,
    NOBODY,
    OPEN,
    TEAM,
    UNDECIDED,
    Battle,
    Event,
    Missile,
    Phase,
    Record,
)
from wargus_lite.common.jit import rare_rule, rule
from wargus_lite.common.rng import below

_SPLASH_SQUARED = 2  # the eight tiles around a bolt
_SPLASH_DIVISOR = 4


@rule
def swing(battle: Battle, index: int, victim: int) -> None:
    unit = battle.units[index]
    cycle = battle.status.cycle
    unit.phase = Phase.RELEASE.value
    unit.victim = victim
    unit.due = cycle + unit.release_cycle
    unit.free_at = cycle + unit.attack_cycles
    log(battle, Event.SWING, index, victim, 0, 0, unit.due)


@rule
def release(battle: Battle, index: int) -> None:
    """Send the blow on its way. A blade lands in this same cycle."""
    unit = battle.units[index]
    victim = battle.units[unit.victim]
    if victim.hit_points == 0 or healing.tends(unit, victim):
        if victim.hit_points:
            healing.cast(battle, index, unit.victim)
        unit.phase = Phase.DECIDE.value
        unit.due = unit.free_at
        return
    unit.phase = Phase.LAND.value
    if unit.missile != Missile.NONE:
        unit.aim_x = min(max(unit.x, victim.x), victim.x + victim.size - 1)
        unit.aim_y = min(max(unit.y, victim.y), victim.y + victim.size - 1)
        unit.due += tiles(separation(unit, victim)) * (2 if unit.missile == Missile.BOLT else 1)
        log(battle, Event.LAUNCH, index, unit.victim, unit.aim_x, unit.aim_y, unit.due)


@rule
def land(battle: Battle, index: int) -> None:
    unit = battle.units[index]
    unit.phase = Phase.DECIDE.value if unit.hit_points else Phase.GONE.value
    unit.due = max(unit.free_at, battle.status.cycle + 1)
    bolt = unit.missile == Missile.BOLT
    first, last = (0, len(battle.units)) if bolt else (unit.victim + 0, unit.victim + 1)
    deaths = False
    for struck in range(first, last):
        other = battle.units[struck]
        miss = gap_squared(unit.aim_x, unit.aim_y, 1, other.x, other.y, other.size) if bolt else 0
        if other.hit_points and struck != index and miss <= _SPLASH_SQUARED:
            damage = _roll_damage(battle, unit, other)
            _hurt(battle, index, struck, damage // _SPLASH_DIVISOR if miss else damage)
            if other.hit_points == 0:
                _die(battle, index, struck)
                deaths = True
    if deaths and battle.status.winner != UNDECIDED:
        rewards.pay_victory(battle, index)


@rule
def _roll_damage(battle: Battle, unit: Record, victim: Record) -> int:
    most = max(unit.basic_damage - victim.armor, 1) + unit.piercing_damage
    return most - below(battle.word, 0, most // 2 + 1)


@rule
def _hurt(battle: Battle, index: int, struck: int, damage: int) -> None:
    unit = battle.units[index]
    victim = battle.units[struck]
    damage = min(damage, victim.hit_points)
    victim.hit_points -= damage
    log(battle, Event.HURT, struck, index, 0, 0, victim.hit_points)
    rewards.pay_damage(battle, unit, victim, damage)
    idle = not victim.commanded and victim.target == NOBODY and victim.walk_cycles > 0
    if idle and victim.side != unit.side and unit.hit_points > 0:
        victim.provoker = index


@rare_rule
def _die(battle: Battle, killer: int, index: int) -> None:
    unit = battle.units[index]
    if unit.phase != Phase.LAND:  # a missile outlives whoever fired it
        unit.phase = Phase.GONE.value
    if unit.walk_cycles:  # a building leaves ruins, which still block the way
        battle.grid[tile_at(battle.rules, unit.x, unit.y)] = OPEN
    decisive = _has_lost(battle, unit.side) and battle.status.winner != 1 - unit.side
    if decisive:
        battle.status.winner = 1 - unit.side if battle.status.winner == UNDECIDED else DRAW
    rewards.pay_death(battle, killer, index, decisive)
    for other in range(len(battle.units)):
        if other == index or battle.units[other].target == index:
            aim(battle, other, NOBODY)


@rule
def _has_lost(battle: Battle, side: int) -> bool:
    """A side loses with the last of its objectives; the team also with its last agent."""
    objectives = standing = fighters = 0
    for index in range(len(battle.units)):
        unit = battle.units[index]
        if unit.side == side and unit.present:
            objectives += unit.objective
            standing += unit.objective and (unit.hit_points > 0 or is_awaited(unit))
            fighters += unit.attack_cycles > 0 and unit.hit_points > 0
    return (objectives > 0 and standing == 0) or (side == TEAM and fighters == 0)
