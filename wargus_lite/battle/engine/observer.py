"""What each unit sees: one row of named columns per unit, and a mask over its actions."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from wargus_lite.battle.engine.ground import write_window
from wargus_lite.battle.geometry import in_range, separation
from wargus_lite.battle.rules.healing import healing_left
from wargus_lite.battle.rules.orders import can_head, move_action
from wargus_lite.battle.types import CYCLES_PER_STEP, HEADING_NAMES, NOBODY, Battle, Record
from wargus_lite.common.jit import rare_rule, rule
from wargus_lite.common.lanes import load, store, where, whole_root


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
_LANES = 32  # units in a vector
_ZEROS = np.zeros(_LANES, np.float32)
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
    aims: np.ndarray  # (units, 2) uint32: a living unit that has a target, and that target
    footprints: np.ndarray  # (4, units) float32: left, top, right, bottom
    unhidden: np.ndarray  # (units,) float32: 1 if no fog can hide it, 0 if fog can, -1 if dead
    distances: np.ndarray  # (agents, units) float32, in whole tiles
    close: np.ndarray  # (agents, units) float32: 1 where another unit is near it
    seen: np.ndarray  # (2, units) float32: 1 where one agent sees the unit, and where any does
    relative: np.ndarray  # (RELATIVE, units) float32: one agent's, and 0 for what it does not see


class Observations(NamedTuple):
    """One side's observations. The full form has a table for each agent, and nothing relative."""

    tables: np.ndarray  # (rows, agents or 1, units, fields) float32; flat, (rows, agents, 1, width)
    action_mask: np.ndarray  # (rows, agents, actions) int8
    relative: np.ndarray  # (RELATIVE or just the first, rows, agents, units) float32
    target: np.ndarray  # (rows, agents) int16: a row; the agent's own if it has no target in sight
    terrain: np.ndarray  # (rows, agents, WINDOW, WINDOW) int8, or empty
    elapsed: np.ndarray  # (rows, agents, 1) float32: the share of the time limit
    map_size: np.ndarray  # (rows, agents, 2) float32: width and height in tiles


def new_scratch(units: int, width: int) -> ObservationScratch:
    padded = -(-units // _LANES) * _LANES
    return ObservationScratch(
        np.zeros(units * width + _LANES, np.float32),
        np.zeros(units, np.uint32),
        np.zeros((units, 2), np.uint32),
        np.zeros((4, padded), np.float32),
        np.full(padded, -1, np.float32),
        np.zeros((units, padded), np.float32),
        np.zeros((units, padded), np.float32),
        np.zeros((2, padded), np.float32),
        np.zeros((len(RELATIVE), padded), np.float32),
    )


@rule
def _cell(width: int, index: int | np.uint32, field: Field) -> np.uint32:
    return np.uint32(index * width + field.value)


@rule
def _squashed(quantity: Any, field: Field) -> Any:
    return quantity / (quantity + _HALF[field.value])


@rule
def _scaled(quantity: float, field: Field) -> np.float32:
    return _squashed(np.float32(quantity), field)


@rule
def _scale(width: int, table: np.ndarray, index: int, field: Field) -> None:
    table[_cell(width, index, field)] = _scaled(table[_cell(width, index, field)], field)


@rare_rule
def describe(battle: Battle, side: int, table: np.ndarray, living: np.ndarray) -> int:
    """Fill the columns that do not depend on the observer; list and count the living."""
    units = battle.units
    rules = battle.rules
    width = rules.columns
    _clear(table)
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


@rule
def observe(
    battle: Battle,
    agents: np.ndarray,
    scratch: ObservationScratch,
    out: Observations,
    row: int,
    tables: np.ndarray,
    windows: np.ndarray,
) -> None:
    """Write one side's observations and masks into a row of `out`.

    `tables` and `windows` are that row's, with each agent's cells on one axis.
    """
    units, rules = battle.units, battle.rules
    width, shared = rules.columns, len(out.relative) > 0
    table = tables[0] if shared else scratch.table[: len(units) * width]
    count = describe(battle, units[agents[0]].side + 0, table, scratch.living)
    aims = _list(battle, scratch)
    _measure(units, agents, scratch)
    for position in range(0 if rules.fog else count):
        other = scratch.living[position]
        table[_cell(width, other, Field.ALLIES_NEAR)] = scratch.relative[_ALLIES_NEAR, other]
    elapsed = battle.status.steps / rules.max_steps
    for agent in range(len(agents)):
        index: Any = np.uint32(agents[agent])
        unit, mask = units[index], out.action_mask[row, agent]
        out.elapsed[row, agent, 0] = elapsed
        out.map_size[row, agent, 0], out.map_size[row, agent, 1] = rules.width, rules.height
        _look(battle, unit, scratch, agent, mask)
        mask[index] = 1
        aiming = unit.hit_points > 0 and unit.target != NOBODY and mask[unit.target]
        target = np.uint32(unit.target) if aiming else index
        if rules.fog:
            _count_in_sight(unit, agents, scratch, aims)
        if windows.size:
            write_window(battle, unit, windows[agent])
        if shared:
            out.target[row, agent] = target
            for quantity in range(len(out.relative)):
                _copy(scratch.relative[quantity], out.relative[quantity, row, agent])
        else:
            _write_full(battle, unit, scratch, count, tables[agent, : len(table)])
            tables[agent, _cell(width, index, Field.SELF)] = unit.hit_points > 0
            tables[agent, _cell(width, target, Field.TARGET)] = aiming
    for position in range(count if shared else 0):
        index = scratch.living[position]
        if not scratch.seen[1, index]:
            _clear(table[index * width : (index + 1) * width])
        elif rules.fog:
            table[_cell(width, index, Field.ATTACKERS)] = 0


@rule
def _clear(values: np.ndarray) -> None:
    for first in range(0, len(values), _LANES):
        store(values, first, load(_ZEROS, 0, _LANES))


@rule
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """The source has room for whole vectors."""
    for first in range(0, len(target), _LANES):
        store(target, first, load(source, first, _LANES))


@rule
def _list(battle: Battle, scratch: ObservationScratch) -> int:
    """Lay the units out as vectors. Returns how many aim at another."""
    edges, aims = scratch.footprints, 0
    for index in range(len(battle.units)):
        unit = battle.units[index]
        edges[0, index], edges[1, index] = unit.x, unit.y
        edges[2, index], edges[3, index] = unit.x + unit.size - 1, unit.y + unit.size - 1
        plain = (battle.rules.fog == 0) | (unit.walk_cycles == 0)
        scratch.unhidden[index] = plain if unit.hit_points else -1
        scratch.aims[aims, 0], scratch.aims[aims, 1] = index, unit.target
        aims += (unit.hit_points > 0) & (unit.target != NOBODY)
    return aims


@rule
def _measure(units: np.ndarray, agents: np.ndarray, scratch: ObservationScratch) -> None:
    """Each living agent's distance to each unit, and how many of them are near each."""
    edges, zero = scratch.footprints, np.float32(0)
    for first in range(0, edges.shape[1], _LANES):
        lefts, tops = load(edges[0], first, _LANES), load(edges[1], first, _LANES)
        rights, bottoms = load(edges[2], first, _LANES), load(edges[3], first, _LANES)
        near = load(_ZEROS, 0, _LANES)
        store(scratch.seen[1], first, near)
        for agent in range(len(agents)):
            me = np.uint32(agents[agent])
            if units[me].hit_points:
                across = _larger(_larger(lefts - edges[2, me], edges[0, me] - rights), zero)
                down = _larger(_larger(tops - edges[3, me], edges[1, me] - bottoms), zero)
                distances = whole_root(across * across + down * down)
                store(scratch.distances[agent], first, distances)
                store(scratch.close[agent], first, (distances > zero) & (distances <= NEAR_TILES))
                near = near + load(scratch.close[agent], first, _LANES)
        store(scratch.relative[_ALLIES_NEAR], first, _squashed(near, Field.ALLIES_NEAR))


@rule
def _larger(lanes: Any, others: Any) -> Any:
    return where(lanes > others, lanes, others)


@rule
def _look(
    battle: Battle, unit: Record, scratch: ObservationScratch, agent: int, mask: np.ndarray
) -> None:
    """A living agent may name exactly the units that it sees. A dead one sees nothing."""
    count, alive = len(battle.units), unit.hit_points > 0
    for first in range(0, count, _LANES):
        distances = load(scratch.distances[agent], first, _LANES)
        unhidden = load(scratch.unhidden, first, _LANES)
        seen = ((unhidden > 0) | ((unhidden == 0) & (distances <= unit.sight))) & alive
        store(mask, first, seen)
        store(scratch.seen[0], first, seen)
        store(scratch.seen[1], first, seen | (load(scratch.seen[1], first, _LANES) > 0))
        shown = where(seen, _squashed(distances, Field.DISTANCE), 0)
        store(scratch.relative[_DISTANCE], first, shown)
    for heading in range(len(HEADING_NAMES) if len(mask) > count else 0):
        mask[np.uint32(move_action(count, heading))] = alive & can_head(battle, unit, heading)


@rule
def _count_in_sight(
    unit: Record, agents: np.ndarray, scratch: ObservationScratch, aims: int
) -> None:
    """Count again among the units that one agent sees, so that no column betrays the rest."""
    seen, attackers = scratch.seen[0], scratch.relative[_ATTACKERS]
    _clear(attackers)
    for aim in range(aims if unit.hit_points else 0):
        attackers[scratch.aims[aim, 1]] += seen[scratch.aims[aim, 0]]
    for first in range(0, len(seen), _LANES):
        near, shown = load(_ZEROS, 0, _LANES), load(seen, first, _LANES)
        for ally in range(len(agents) if unit.hit_points else 0):
            near = near + load(scratch.close[ally], first, _LANES) * seen[np.uint32(agents[ally])]
        store(scratch.relative[_ALLIES_NEAR], first, _squashed(near, Field.ALLIES_NEAR) * shown)
        store(attackers, first, _squashed(load(attackers, first, _LANES), Field.ATTACKERS) * shown)


@rule
def _write_full(
    battle: Battle, unit: Record, scratch: ObservationScratch, count: int, view: np.ndarray
) -> None:
    width, relative = battle.rules.columns, scratch.relative
    if not unit.hit_points:
        _clear(view)
        return
    _copy(scratch.table, view)
    for position in range(count):
        other = scratch.living[position]
        view[_cell(width, other, Field.DISTANCE)] = relative[_DISTANCE, other]
        if not scratch.seen[0, other]:
            _clear(view[other * width : (other + 1) * width])
        elif battle.rules.fog:
            view[_cell(width, other, Field.ATTACKERS)] = relative[_ATTACKERS, other]
            view[_cell(width, other, Field.ALLIES_NEAR)] = relative[_ALLIES_NEAR, other]
