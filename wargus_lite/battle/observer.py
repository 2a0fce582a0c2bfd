"""What each unit sees: one row of named columns per unit, and a mask over its actions."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from wargus_lite.battle.board import in_range, sees, separation, within
from wargus_lite.battle.rules import can_head
from wargus_lite.battle.types import CYCLES_PER_STEP, NOBODY, Battle, Record
from wargus_lite.compiled import rare_rule, rule


class Field(IntEnum):
    ALIVE = 0
    ENEMY = 1
    OBJECTIVE = 2
    X = 3
    Y = 4
    HIT_POINTS = 5
    MAX_HIT_POINTS = 6
    ARMOR = 7
    SPEED = 8
    RANGE = 9
    DAMAGE = 10
    ATTACK_RATE = 11
    COOLDOWN = 12
    ATTACKERS = 13
    TOWERS_COVERING = 14
    ALLIES_NEAR = 15  # from here on they are not part of state()
    DISTANCE = 16
    SELF = 17
    TARGET = 18


FIELDS = tuple(field.name.lower() for field in Field)
FIELD_COUNT = len(Field)
NEAR_TILES = 4
# A quantity q without a natural bound is shown as q / (q + half), the same on every map.
HALVES = {
    "max_hit_points": 100.0,
    "armor": 10.0,
    "speed": 2.0,
    "range": 8.0,
    "damage": 20.0,
    "attack_rate": 1.0,
    "attackers": 4.0,
    "towers_covering": 1.0,
    "allies_near": 4.0,
    "distance": 8.0,
}
_HALF = np.array([HALVES.get(name, 0.0) for name in FIELDS], np.float32)


class Sketch(NamedTuple):
    """One thread's scratch space."""

    table: np.ndarray  # (units * fields,) float32: what all of a side's units see alike
    distances: np.ndarray  # (agents, units) float32, already scaled
    listed: np.ndarray  # (units,) uint32 unit numbers
    scaled_distance: np.ndarray  # float32, by squared distance


def new_sketch(units: int, width: int, height: int) -> Sketch:
    distance = np.floor(np.sqrt(np.arange(width**2 + height**2))).astype(np.float32)
    return Sketch(
        np.zeros(units * FIELD_COUNT, np.float32),
        np.zeros((units, units), np.float32),
        np.zeros(units, np.uint32),
        distance / (distance + _HALF[Field.DISTANCE]),
    )


@rule
def _cell(index: int, field: Field) -> np.uint32:
    return np.uint32(index * FIELD_COUNT + field.value)


@rule
def _scaled(quantity: float, field: Field) -> np.float32:
    return np.float32(quantity) / (np.float32(quantity) + _HALF[field.value])


@rule
def _scale(table: np.ndarray, index: int, field: Field) -> None:
    table[_cell(index, field)] = _scaled(table[_cell(index, field)], field)


@rare_rule
def describe(battle: Battle, side: int, table: np.ndarray, living: np.ndarray) -> int:
    """Fill the columns that do not depend on the observer; list and count the living."""
    units, rules = battle.units, battle.rules
    for cell in range(len(table)):
        table[cell] = 0
    count = 0
    for index in range(len(units)):
        living[count] = index
        count += units[index].hit_points > 0
    for position in range(count):
        index = living[position]
        unit = units[index]
        _describe_unit(rules, unit, side, battle.status.cycle, table, index)
        if unit.target != NOBODY:
            table[_cell(unit.target, Field.ATTACKERS)] += 1
        if unit.walk_cycles == 0 and unit.attack_cycles and unit.side != side:
            for other in range(count):
                covered = in_range(unit, separation(unit, units[living[other]]))
                table[_cell(living[other], Field.TOWERS_COVERING)] += covered & (other != position)
    for position in range(count):
        _scale(table, living[position], Field.ATTACKERS)
        _scale(table, living[position], Field.TOWERS_COVERING)
    return count


@rule
def _describe_unit(
    rules: Record, unit: Record, side: int, cycle: int, table: np.ndarray, index: int
) -> None:
    centre = 2 * unit.x + unit.size  # in half tiles
    table[_cell(index, Field.ALIVE)] = 1
    table[_cell(index, Field.ENEMY)] = unit.side != side
    table[_cell(index, Field.OBJECTIVE)] = unit.objective
    table[_cell(index, Field.X)] = (2 * rules.width - centre if side else centre) / (
        2 * rules.width
    )
    table[_cell(index, Field.Y)] = (2 * unit.y + unit.size) / (2 * rules.height)
    table[_cell(index, Field.HIT_POINTS)] = unit.hit_points / unit.max_hit_points
    table[_cell(index, Field.MAX_HIT_POINTS)] = _scaled(unit.max_hit_points, Field.MAX_HIT_POINTS)
    table[_cell(index, Field.ARMOR)] = _scaled(unit.armor, Field.ARMOR)
    if unit.walk_cycles:
        table[_cell(index, Field.SPEED)] = _scaled(CYCLES_PER_STEP / unit.walk_cycles, Field.SPEED)
    if unit.attack_cycles:
        damage, rate = (
            unit.basic_damage + unit.piercing_damage,
            CYCLES_PER_STEP / unit.attack_cycles,
        )
        table[_cell(index, Field.RANGE)] = _scaled(unit.range, Field.RANGE)
        table[_cell(index, Field.DAMAGE)] = _scaled(damage, Field.DAMAGE)
        table[_cell(index, Field.ATTACK_RATE)] = _scaled(rate, Field.ATTACK_RATE)
        table[_cell(index, Field.COOLDOWN)] = max(unit.free_at - cycle, 0) / unit.attack_cycles


@rare_rule
def observe(
    battle: Battle, agents: np.ndarray, sketch: Sketch, views: np.ndarray, masks: np.ndarray
) -> None:
    """Write one side's observations (agents, units * fields) and masks (agents, actions)."""
    units, table, living = battle.units, sketch.table, sketch.listed
    count = describe(battle, units[agents[0]].side + 0, table, living)
    for agent in range(len(agents)):
        unit, distances = units[agents[agent]], sketch.distances[agent]
        for position in range(count if unit.hit_points else 0):
            index = living[position]
            squared = separation(unit, units[index])
            distances[position] = sketch.scaled_distance[np.uint32(squared)]
            near = within(squared, NEAR_TILES) & (squared > 0)
            table[_cell(index, Field.ALLIES_NEAR)] += np.float32(near)
    for position in range(count):
        _scale(table, living[position], Field.ALLIES_NEAR)
    for agent in range(len(agents)):
        index, view, mask = agents[agent], views[agent], masks[agent]
        unit, distances = units[index], sketch.distances[agent]
        for action in range(len(mask)):
            mask[action] = 0
        mask[index] = 1
        if unit.hit_points == 0:
            for cell in range(len(view)):
                view[cell] = 0
            continue
        for cell in range(len(view)):
            view[cell] = table[cell]
        for position in range(count):
            view[_cell(living[position], Field.DISTANCE)] = distances[position]
            mask[living[position]] = 1
        view[_cell(index, Field.SELF)] = 1
        if unit.target != NOBODY:
            view[_cell(unit.target, Field.TARGET)] = 1
        for heading in range(len(mask) - len(units)):
            mask[len(units) + heading] = can_head(battle, unit, heading)
        if battle.rules.fog:
            _fog(battle.rules, units, unit, view, mask)


@rare_rule
def _fog(
    rules: Record, units: np.ndarray, unit: Record, view: np.ndarray, mask: np.ndarray
) -> None:
    """Blank the hidden rows, and count again without them so that no column betrays them."""
    for index in range(len(units)):
        view[_cell(index, Field.ATTACKERS)] = view[_cell(index, Field.ALLIES_NEAR)] = 0
        if mask[index] and not sees(rules, unit, units[index]):
            mask[index] = 0
            for column in range(FIELD_COUNT):
                view[index * FIELD_COUNT + column] = 0
    for index in range(len(units)):
        seen = units[index]
        if not mask[index]:
            continue
        if seen.target != NOBODY and mask[seen.target]:
            view[_cell(seen.target, Field.ATTACKERS)] += 1
        for other in range(len(units) if seen.side == unit.side and seen.commanded else 0):
            if mask[other] and other != index:
                near = within(separation(seen, units[other]), NEAR_TILES)
                view[_cell(other, Field.ALLIES_NEAR)] += near
    for index in range(len(units)):
        _scale(view, index, Field.ATTACKERS)
        _scale(view, index, Field.ALLIES_NEAR)
