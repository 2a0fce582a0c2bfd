"""Geometry, and the few changes of state that every rule makes."""

import math

from wargus_lite.battle.types import NOBODY, OPEN, TAKEN, Battle, Event, Record, Rows
from wargus_lite.compiled import pasted_rule, rule


@pasted_rule  # Numba cannot return a tuple of records
def battle_in(rows: Rows, row: int) -> Battle:
    word = rows.words[row : row + 1]
    return Battle(
        rows.rules[0], rows.status[row], word, rows.units[row], rows.grid[row], rows.log[row]
    )


@rule
def tile_at(rules: Record, x: int, y: int) -> int:
    return (y + 1) * (rules.width + 2) + x + 1


@rule
def gap_squared(x: int, y: int, size: int, other_x: int, other_y: int, other_size: int) -> int:
    """The squared distance between the nearest tiles of two square footprints."""
    across = max(other_x - x - size + 1, x - other_x - other_size + 1, 0)
    down = max(other_y - y - size + 1, y - other_y - other_size + 1, 0)
    return across * across + down * down


@rule
def separation(unit: Record, other: Record) -> int:
    """The squared distance between two units."""
    return gap_squared(unit.x, unit.y, unit.size, other.x, other.y, other.size)


@rule
def tiles(squared: int) -> int:
    return int(math.sqrt(squared))


@rule
def within(squared: int, reach: int) -> bool:
    """Whether a distance, rounded down, is at most `reach`."""
    return squared < (reach + 1) * (reach + 1)


@rule
def in_range(unit: Record, squared: int) -> bool:
    return within(squared, unit.range) & (squared >= unit.min_range * unit.min_range)


@rule
def sees(rules: Record, unit: Record, other: Record) -> bool:
    if not rules.fog or other.walk_cycles == 0:
        return True
    return within(separation(unit, other), unit.sight)


@rule
def log(battle: Battle, kind: Event, unit: int, other: int, x: int, y: int, value: int) -> None:
    if len(battle.log):
        event = battle.log[battle.status.events]
        battle.status.events += 1
        event.cycle, event.kind, event.unit = battle.status.cycle, kind.value, unit
        event.other, event.x, event.y, event.value = other, x, y, value


@rule
def aim(battle: Battle, index: int, target: int) -> None:
    unit = battle.units[index]
    if len(battle.log) and unit.target != target:
        log(battle, Event.AIM, index, target, 0, 0, 0)
    unit.target = target


@rule
def walk(battle: Battle, index: int, x: int, y: int) -> None:
    """Begin a step. The unit holds its new tile from now on."""
    unit = battle.units[index]
    battle.grid[tile_at(battle.rules, unit.x, unit.y)] = OPEN
    battle.grid[tile_at(battle.rules, x, y)] = TAKEN
    unit.x, unit.y, unit.due = x, y, battle.status.cycle + unit.walk_cycles
    log(battle, Event.WALK, index, NOBODY, x, y, unit.due)
