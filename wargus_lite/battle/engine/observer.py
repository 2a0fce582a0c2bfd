"""What each unit sees: one row of named columns per unit, and a mask over its actions."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from wargus_lite.battle.geometry import in_range, separation
from wargus_lite.battle.rules.orders import can_head, move_action
from wargus_lite.battle.types import CYCLES_PER_STEP, NOBODY, Battle, Record
from wargus_lite.common.jit import rare_rule, rule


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
_SHARED_COLUMNS = Field.ALLIES_NEAR.value
_LANES = 32  # loops of this length compile to whole vector instructions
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


class ObservationScratch(NamedTuple):
    """One thread's scratch space."""

    table: np.ndarray  # (units * fields,) float32: what all of a side's units see alike
    living: np.ndarray  # (units,) uint32 row numbers
    in_sight: np.ndarray  # (units,) uint32 positions in `living`
    footprints: np.ndarray  # (4, padded units) float32: left, top, right, bottom of the living
    distances: np.ndarray  # (agents, padded units) float32 to the living, scaled
    near: np.ndarray  # (padded units,) float32 counts


def new_scratch(units: int) -> ObservationScratch:
    padded = -(-units // _LANES) * _LANES
    return ObservationScratch(
        np.zeros(units * FIELD_COUNT, np.float32),
        np.zeros(units, np.uint32),
        np.zeros(units, np.uint32),
        np.zeros((4, padded), np.float32),
        np.zeros((units, padded), np.float32),
        np.zeros(padded, np.float32),
    )


@rule
def _cell(index: int | np.uint32, field: Field) -> np.uint32:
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
    units = battle.units
    rules = battle.rules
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
        damage = unit.basic_damage + unit.piercing_damage
        rate = CYCLES_PER_STEP / unit.attack_cycles
        table[_cell(index, Field.RANGE)] = _scaled(unit.range, Field.RANGE)
        table[_cell(index, Field.DAMAGE)] = _scaled(damage, Field.DAMAGE)
        table[_cell(index, Field.ATTACK_RATE)] = _scaled(rate, Field.ATTACK_RATE)
        table[_cell(index, Field.COOLDOWN)] = max(unit.free_at - cycle, 0) / unit.attack_cycles


@rare_rule
def observe(
    battle: Battle,
    agents: np.ndarray,
    scratch: ObservationScratch,
    views: np.ndarray,
    masks: np.ndarray,
) -> None:
    """Write one side's observations (agents, units * fields) and masks (agents, actions)."""
    units = battle.units
    table = scratch.table
    living = scratch.living
    count = describe(battle, units[agents[0]].side + 0, table, living)
    _measure(units, agents, scratch, count)
    for agent in range(len(agents)):
        index = np.uint32(agents[agent])
        view = views[agent]
        mask = masks[agent]
        unit = units[index]
        distances = scratch.distances[agent]
        for action in range(len(mask)):
            mask[action] = 0
        mask[index] = 1
        if unit.hit_points == 0 or battle.rules.fog:
            for cell in range(len(view)):
                view[cell] = 0
        if unit.hit_points == 0:
            continue
        if battle.rules.fog:
            _peer_through_fog(units, agents, agent, scratch, count, view, mask)
        else:
            for cell in range(len(view)):
                view[cell] = table[cell]
            for position in range(count):
                row = living[position]
                view[_cell(row, Field.DISTANCE)] = distances[position]
                mask[row] = 1
        view[_cell(index, Field.SELF)] = 1
        if unit.target != NOBODY:
            view[_cell(unit.target, Field.TARGET)] = mask[unit.target]
        for heading in range(len(mask) - len(units)):
            mask[move_action(len(units), heading)] = can_head(battle, unit, heading)


@rule
def _measure(
    units: np.ndarray, agents: np.ndarray, scratch: ObservationScratch, count: int
) -> None:
    """Every living agent's distance to every living unit, and how many agents are near each."""
    edges = scratch.footprints
    near = scratch.near
    zero = np.float32(0)
    for position in range(count):
        unit = units[scratch.living[position]]
        edges[0, position] = unit.x
        edges[2, position] = unit.x + unit.size - 1
        edges[1, position] = unit.y
        edges[3, position] = unit.y + unit.size - 1
        near[position] = 0
    for agent in range(len(agents)):
        unit = units[agents[agent]]
        distances = scratch.distances[agent]
        left, right = np.float32(unit.x), np.float32(unit.x + unit.size - 1)
        top, bottom = np.float32(unit.y), np.float32(unit.y + unit.size - 1)
        for lane in range(len(near) if unit.hit_points else 0):
            across = _larger(_larger(edges[0, lane] - right, left - edges[2, lane]), zero)
            down = _larger(_larger(edges[1, lane] - bottom, top - edges[3, lane]), zero)
            distance = np.floor(np.sqrt(across * across + down * down))
            distances[lane] = _scaled(distance, Field.DISTANCE)
            near[lane] += np.float32((distance > zero) & (distance <= np.float32(NEAR_TILES)))
    for position in range(count):
        cell = _cell(scratch.living[position], Field.ALLIES_NEAR)
        scratch.table[cell] = _scaled(near[position], Field.ALLIES_NEAR)


@rule
def _larger(first: np.float32, second: np.float32) -> np.float32:
    return first if first > second else second  # max() handles NaN, and so is not vectorised


@rule
def _count_if_near(distances: np.ndarray, near: np.ndarray) -> None:
    """Add one agent to the count of each unit that it is near, but for its own."""
    limit = _scaled(NEAR_TILES, Field.DISTANCE)
    for lane in range(len(near)):
        near[lane] += np.float32((distances[lane] > np.float32(0)) & (distances[lane] <= limit))


@rare_rule
def _peer_through_fog(
    units: np.ndarray,
    agents: np.ndarray,
    agent: int,
    scratch: ObservationScratch,
    count: int,
    view: np.ndarray,
    mask: np.ndarray,
) -> None:
    """Copy the rows in sight, and count again among them so that no column betrays the rest."""
    living = scratch.living
    in_sight = scratch.in_sight
    distances = scratch.distances[agent]
    sight = _scaled(units[agents[agent]].sight, Field.DISTANCE)
    seen = 0
    for position in range(count):
        in_sight[seen] = position
        scratch.near[position] = 0
        seen += (distances[position] <= sight) | (units[living[position]].walk_cycles == 0)
    for place in range(seen):
        row = living[in_sight[place]]
        for column in range(_SHARED_COLUMNS):
            cell = np.uint32(row * FIELD_COUNT + column)
            view[cell] = scratch.table[cell]
        view[_cell(row, Field.ATTACKERS)] = 0
        view[_cell(row, Field.DISTANCE)] = distances[in_sight[place]]
        mask[row] = 1
    for place in range(seen):
        target = units[living[in_sight[place]]].target
        if target != NOBODY:
            view[_cell(target, Field.ATTACKERS)] += np.float32(mask[target])
    for ally in range(len(agents)):
        if mask[agents[ally]]:
            _count_if_near(scratch.distances[ally], scratch.near)
    for place in range(seen):
        row = living[in_sight[place]]
        allies = scratch.near[in_sight[place]]
        view[_cell(row, Field.ALLIES_NEAR)] = _scaled(allies, Field.ALLIES_NEAR)
        _scale(view, row, Field.ATTACKERS)
