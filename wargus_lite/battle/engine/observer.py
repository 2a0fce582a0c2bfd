"""What each unit sees: one row of named columns per unit, and a mask over its actions."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from wargus_lite.battle.engine.ground import write_window
from wargus_lite.battle.geometry import in_range, separation
from wargus_lite.battle.rules.healing import healing_left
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
    HEAL_RANGE = 19  # these two only with mana=True
    HEALING = 20


FIELDS = tuple(field.name.lower() for field in Field)
PLAIN_FIELDS = FIELDS[: Field.HEAL_RANGE]
NEAR_TILES = 4
# What differs by agent in the shared form: the first always, and the others under fog.
RELATIVE = "distance", "attackers", "allies_near"
_DISTANCE, _ATTACKERS, _ALLIES_NEAR = range(len(RELATIVE))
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
    "heal_range": 8.0,
    "healing": 20.0,
}
_HALF = np.array([HALVES.get(name, 0.0) for name in FIELDS], np.float32)


class ObservationScratch(NamedTuple):
    """One thread's scratch space. Its arrays over units are padded to whole vectors."""

    table: np.ndarray  # (units * fields,) float32: what all of a side's units see alike
    living: np.ndarray  # (units,) uint32 row numbers
    footprints: np.ndarray  # (4, units) float32: left, top, right, bottom
    alive: np.ndarray  # (units,) float32: 1 or 0
    distances: np.ndarray  # (agents, units) float32, scaled; 0 to the dead
    near: np.ndarray  # (units,) float32 counts
    attackers: np.ndarray  # (units,) float32 counts


class Observations(NamedTuple):
    """One side's observations. The full form has a table for each agent, and nothing relative."""

    tables: np.ndarray  # (rows, agents or 1, units, fields) float32
    action_mask: np.ndarray  # (rows, agents, actions) int8
    relative: np.ndarray  # (RELATIVE or just the first, rows, agents, units) float32
    target: np.ndarray  # (rows, agents) int16: a row; the agent's own if it has no target in sight
    terrain: np.ndarray  # (rows, agents, WINDOW, WINDOW) int8, or empty
    elapsed: np.ndarray  # (rows, agents, 1) float32: the share of the time limit
    map_size: np.ndarray  # (rows, agents, 2) float32: width and height in tiles


def new_scratch(units: int, width: int) -> ObservationScratch:
    padded = -(-units // _LANES) * _LANES
    return ObservationScratch(
        np.zeros(units * width, np.float32),
        np.zeros(units, np.uint32),
        np.zeros((4, padded), np.float32),
        np.zeros(padded, np.float32),
        np.zeros((units, padded), np.float32),
        np.zeros(padded, np.float32),
        np.zeros(padded, np.float32),
    )


@rule
def _cell(width: int, index: int | np.uint32, field: Field) -> np.uint32:
    return np.uint32(index * width + field.value)


@rule
def _scaled(quantity: float, field: Field) -> np.float32:
    return np.float32(quantity) / (np.float32(quantity) + _HALF[field.value])


@rule
def _scale(width: int, table: np.ndarray, index: int, field: Field) -> None:
    table[_cell(width, index, field)] = _scaled(table[_cell(width, index, field)], field)


@rare_rule
def describe(battle: Battle, side: int, table: np.ndarray, living: np.ndarray) -> int:
    """Fill the columns that do not depend on the observer; list and count the living."""
    units = battle.units
    rules = battle.rules
    width = rules.columns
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
            table[_cell(width, unit.target, Field.ATTACKERS)] += 1
        if unit.walk_cycles == 0 and unit.attack_cycles and unit.side != side:
            for other in range(count):
                covered = in_range(unit, separation(unit, units[living[other]]))
                table[_cell(width, living[other], Field.TOWERS_COVERING)] += covered & (
                    other != position
                )
    for position in range(count):
        _scale(width, table, living[position], Field.ATTACKERS)
        _scale(width, table, living[position], Field.TOWERS_COVERING)
    return count


@rule
def _describe_unit(
    rules: Record, unit: Record, side: int, cycle: int, table: np.ndarray, index: int
) -> None:
    width = rules.columns
    centre = 2 * unit.x + unit.size  # in half tiles
    table[_cell(width, index, Field.ALIVE)] = 1
    table[_cell(width, index, Field.ENEMY)] = unit.side != side
    table[_cell(width, index, Field.OBJECTIVE)] = unit.objective
    table[_cell(width, index, Field.X)] = (2 * rules.width - centre if side else centre) / (
        2 * rules.width
    )
    table[_cell(width, index, Field.Y)] = (2 * unit.y + unit.size) / (2 * rules.height)
    table[_cell(width, index, Field.HIT_POINTS)] = unit.hit_points / unit.max_hit_points
    table[_cell(width, index, Field.MAX_HIT_POINTS)] = _scaled(
        unit.max_hit_points, Field.MAX_HIT_POINTS
    )
    table[_cell(width, index, Field.ARMOR)] = _scaled(unit.armor, Field.ARMOR)
    if unit.walk_cycles:
        table[_cell(width, index, Field.SPEED)] = _scaled(
            CYCLES_PER_STEP / unit.walk_cycles, Field.SPEED
        )
    if unit.attack_cycles:
        damage = unit.basic_damage + unit.piercing_damage
        rate = CYCLES_PER_STEP / unit.attack_cycles
        table[_cell(width, index, Field.RANGE)] = _scaled(unit.range, Field.RANGE)
        table[_cell(width, index, Field.DAMAGE)] = _scaled(damage, Field.DAMAGE)
        table[_cell(width, index, Field.ATTACK_RATE)] = _scaled(rate, Field.ATTACK_RATE)
        table[_cell(width, index, Field.COOLDOWN)] = (
            max(unit.free_at - cycle, 0) / unit.attack_cycles
        )
    if unit.heal_range and width > Field.HEALING.value:
        table[_cell(width, index, Field.HEAL_RANGE)] = _scaled(unit.heal_range, Field.HEAL_RANGE)
        table[_cell(width, index, Field.HEALING)] = _scaled(healing_left(unit), Field.HEALING)


@rare_rule
def observe(
    battle: Battle, agents: np.ndarray, scratch: ObservationScratch, out: Observations, row: int
) -> None:
    """Write one side's observations and masks into a row of `out`."""
    units = battle.units
    width = battle.rules.columns
    shared = len(out.relative) > 0
    tables = out.tables[row].reshape(out.tables.shape[1], len(scratch.table))
    table = tables[0] if shared and not battle.rules.fog else scratch.table
    count = describe(battle, units[agents[0]].side + 0, table, scratch.living)
    observers = _measure(width, units, agents, scratch, table, count)
    if shared and (battle.rules.fog or observers == 0):
        _clear(tables[0])
    for agent in range(len(agents)):
        index: Any = np.uint32(agents[agent])
        unit = units[index]
        mask = out.action_mask[row, agent]
        out.elapsed[row, agent, 0] = battle.status.steps / battle.rules.max_steps
        out.map_size[row, agent, 0] = battle.rules.width
        out.map_size[row, agent, 1] = battle.rules.height
        _write_mask(battle, index, scratch, scratch.distances[agent], mask)
        aiming = unit.hit_points > 0 and unit.target != NOBODY and mask[unit.target]
        target = np.uint32(unit.target) if aiming else index
        if unit.hit_points and battle.rules.fog:
            _count_in_sight(units, agents, scratch, count, mask)
        if len(out.terrain):
            write_window(battle, unit, out.terrain[row, agent])
        if shared:
            out.target[row, agent] = target
            _write_shared(battle, unit, scratch, count, agent, mask, tables[0], out.relative, row)
        else:
            _write_full(battle, unit, scratch, count, agent, mask, tables[agent])
            tables[agent, _cell(width, index, Field.SELF)] = unit.hit_points > 0
            tables[agent, _cell(width, target, Field.TARGET)] = aiming


@rule
def _clear(values: np.ndarray) -> None:
    for place in range(len(values)):
        values[place] = 0


@rule
def _measure(
    width: int,
    units: np.ndarray,
    agents: np.ndarray,
    scratch: ObservationScratch,
    table: np.ndarray,
    count: int,
) -> int:
    """Each living agent's distance to each unit, and the agents near each. Counts those agents."""
    edges = scratch.footprints
    near = scratch.near
    alive = scratch.alive
    zero = np.float32(0)
    for index in range(len(units)):
        unit = units[index]
        edges[0, index] = unit.x
        edges[1, index] = unit.y
        edges[2, index] = unit.x + unit.size - 1
        edges[3, index] = unit.y + unit.size - 1
        alive[index] = unit.hit_points > 0
        near[index] = 0
    observers = 0
    for agent in range(len(agents)):
        me = np.uint32(agents[agent])
        if not alive[me]:
            continue
        observers += 1
        distances = scratch.distances[agent]
        left, right = edges[0, me], edges[2, me]
        top, bottom = edges[1, me], edges[3, me]
        for lane in range(len(near)):
            across = _larger(_larger(edges[0, lane] - right, left - edges[2, lane]), zero)
            down = _larger(_larger(edges[1, lane] - bottom, top - edges[3, lane]), zero)
            distance = np.floor(np.sqrt(across * across + down * down)) * alive[lane]
            distances[lane] = _scaled(distance, Field.DISTANCE)
            near[lane] += np.float32((distance > zero) & (distance <= np.float32(NEAR_TILES)))
    for position in range(count):
        index = scratch.living[position]
        table[_cell(width, index, Field.ALLIES_NEAR)] = _scaled(near[index], Field.ALLIES_NEAR)
    return observers


@rule
def _larger(first: np.float32, second: np.float32) -> np.float32:
    return first if first > second else second  # max() handles NaN, and so is not vectorised


@rule
def _write_mask(
    battle: Battle, index: int, scratch: ObservationScratch, distances: np.ndarray, mask: np.ndarray
) -> None:
    """A living agent may name exactly the units that it sees. A dead one can only hold."""
    units = battle.units
    unit = units[index]
    if unit.hit_points == 0:
        _clear(mask)
        mask[index] = 1
        return
    for other in range(len(units)):
        mask[other] = scratch.alive[other] > 0
    if battle.rules.fog:
        sight = _scaled(unit.sight, Field.DISTANCE)
        for other in range(len(units)):
            mask[other] &= (distances[other] <= sight) | (units[other].walk_cycles == 0)
    for heading in range(len(mask) - len(units)):
        mask[move_action(len(units), heading)] = can_head(battle, unit, heading)


@rare_rule
def _count_in_sight(
    units: np.ndarray, agents: np.ndarray, scratch: ObservationScratch, count: int, mask: np.ndarray
) -> None:
    """Count again among the units that one agent sees, so that no column betrays the rest."""
    near = scratch.near
    _clear(near)
    _clear(scratch.attackers)
    for position in range(count):
        index = scratch.living[position]
        if units[index].target != NOBODY:
            scratch.attackers[units[index].target] += np.float32(mask[index])
    limit = _scaled(NEAR_TILES, Field.DISTANCE)
    for ally in range(len(agents)):
        distances = scratch.distances[ally]
        for lane in range(len(near) if mask[agents[ally]] else 0):
            near[lane] += np.float32((distances[lane] > np.float32(0)) & (distances[lane] <= limit))


@rule
def _write_full(
    battle: Battle,
    unit: Record,
    scratch: ObservationScratch,
    count: int,
    agent: int,
    mask: np.ndarray,
    view: np.ndarray,
) -> None:
    width = battle.rules.columns
    if unit.hit_points == 0 or battle.rules.fog:
        _clear(view)
    else:
        for cell in range(len(view)):
            view[cell] = scratch.table[cell]
    for position in range(count if unit.hit_points else 0):
        other = scratch.living[position]
        if battle.rules.fog:
            if not mask[other]:
                continue
            _copy_row(width, scratch.table, other, view)
            view[_cell(width, other, Field.ATTACKERS)] = _scaled(
                scratch.attackers[other], Field.ATTACKERS
            )
            view[_cell(width, other, Field.ALLIES_NEAR)] = _scaled(
                scratch.near[other], Field.ALLIES_NEAR
            )
        view[_cell(width, other, Field.DISTANCE)] = scratch.distances[agent, other]


@rule
def _write_shared(
    battle: Battle,
    unit: Record,
    scratch: ObservationScratch,
    count: int,
    agent: int,
    mask: np.ndarray,
    table: np.ndarray,
    relative: np.ndarray,
    row: int,
) -> None:
    """What differs for one agent. Under fog, it also adds what it sees to the team's table."""
    width = battle.rules.columns
    distances = relative[_DISTANCE, row, agent]
    if unit.hit_points and not battle.rules.fog:
        for other in range(len(distances)):
            distances[other] = scratch.distances[agent, other]
        return
    for quantity in range(len(relative)):
        _clear(relative[quantity, row, agent])
    for position in range(count if unit.hit_points else 0):
        other = scratch.living[position]
        if not mask[other]:
            continue
        if not table[_cell(width, other, Field.ALIVE)]:
            _copy_row(width, scratch.table, other, table)
            table[_cell(width, other, Field.ATTACKERS)] = table[
                _cell(width, other, Field.ALLIES_NEAR)
            ] = 0
        distances[other] = scratch.distances[agent, other]
        relative[_ATTACKERS, row, agent, other] = _scaled(scratch.attackers[other], Field.ATTACKERS)
        relative[_ALLIES_NEAR, row, agent, other] = _scaled(scratch.near[other], Field.ALLIES_NEAR)


@rule
def _copy_row(width: int, source: np.ndarray, index: int, table: np.ndarray) -> None:
    for column in range(width):
        cell = np.uint32(index * width + column)
        table[cell] = source[cell]
