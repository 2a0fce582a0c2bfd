"""The few changes of state that every rule makes."""

from wargus_lite.battle.geometry import separation, tile_at, within
from wargus_lite.battle.types import NOBODY, OPEN, TAKEN, Battle, Event, Record, Rows
from wargus_lite.common.jit import pasted_rule, rule


@pasted_rule  # Numba cannot return a tuple of records
def battle_in(rows: Rows, row: int) -> Battle:
    word = rows.words[row : row + 1]
    return Battle(
        rows.rules[row], rows.status[row], word, rows.units[row], rows.grid[row], rows.log[row]
    )


@rule
def sees(rules: Record, unit: Record, other: Record) -> bool:
    if not rules.fog or other.walk_cycles == 0:
        return True
    return within(separation(unit, other), unit.sight)


@rule
def is_awaited(unit: Record) -> bool:
    """It takes part, and has neither arrived nor died."""
    return unit.present > 0 and unit.hit_points == 0 and unit.lowest > 0


@rule
def log(battle: Battle, kind: Event, unit: int, other: int, x: int, y: int, value: int) -> None:
    if len(battle.log):
        event = battle.log[battle.status.events]
        battle.status.events += 1
        event.cycle = battle.status.cycle
        event.kind = kind.value
        event.unit = unit
        event.other = other
        event.x = x
        event.y = y
        event.value = value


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
    unit.x = x
    unit.y = y
    unit.due = battle.status.cycle + unit.walk_cycles
    log(battle, Event.WALK, index, NOBODY, x, y, unit.due)
