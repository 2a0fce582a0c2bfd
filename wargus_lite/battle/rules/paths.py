"""Shortest paths: cached distance fields over the ground, and short detours around units."""

from typing import Any, NamedTuple

import numpy as np

from wargus_lite.battle.geometry import gap_squared, tile_at, within
from wargus_lite.battle.rules import flood
from wargus_lite.battle.rules.board import walk
from wargus_lite.battle.rules.flood import FAR
from wargus_lite.battle.types import HEADING_X, HEADING_Y, OPEN, TAKEN, Battle, Record
from wargus_lite.common.jit import rare_rule, rule

NO_GOAL = NO_HEADING = -1
ON_THE_SPOT: Any = np.int16(0)  # a range, of the same type as a unit's
DETOUR_TILES = 96  # how many tiles a blocked unit searches for a way around
DETOUR_PAUSE = 60  # cycles before it searches again, if it found none
_CACHE_BYTES = 64 * 2**20


class Goal(NamedTuple):
    """The tiles from `near` to `far` away from a footprint."""

    x: int
    y: int
    size: int
    near: int
    far: int


class Paths(NamedTuple):
    """One thread's cache and scratch space. Its content never changes a result."""

    keys: np.ndarray  # (slots,) int64
    complete: np.ndarray  # (slots,) bool: the field covers every tile that leads to the goal
    fields: np.ndarray  # (slots, tiles) uint16 steps to the goal
    bits: np.ndarray  # for a flood
    queue: np.ndarray  # uint32, for a detour: 8 × a tile + the first heading of the way there


def new_paths(tiles: int, slots: int) -> Paths:
    slots = 1 << (min(slots, _CACHE_BYTES // (2 * tiles)).bit_length() - 1)
    return Paths(
        np.full(slots, NO_GOAL, np.int64),
        np.zeros(slots, np.bool_),
        np.empty((slots, flood.padded(tiles)), np.uint16),
        flood.new_bits(tiles),
        np.empty(8 * DETOUR_TILES + 2, np.uint32),
    )


@rule
def approach(battle: Battle, paths: Paths, index: int, goal: Goal) -> bool:
    """Begin one step toward the goal, or return False if the way is shut."""
    unit = battle.units[index]
    rules = battle.rules
    here = tile_at(rules, unit.x, unit.y)
    key = tile_at(rules, goal.x, goal.y) | goal.size << 17 | goal.near << 20 | goal.far << 26
    key |= battle.status.ground << 32
    slot = (key * 0x2545F4914F6CDD1D >> 40) & (len(paths.keys) - 1)
    field = paths.fields[slot]
    if paths.keys[slot] != key or (field[here] == FAR and not paths.complete[slot]):
        paths.keys[slot] = key
        paths.complete[slot] = _flood(rules, battle.grid, field, paths.bits, goal, here)
    if field[here] == FAR:
        return False
    # Only beating its own record counts as progress, so a unit never undoes a detour.
    if unit.goal != key:
        unit.goal = key
        unit.closest = FAR
        unit.next_detour = 0
    unit.closest = min(unit.closest, field[here])
    heading = _best_heading(rules, battle.grid, field, unit, goal)
    if heading == NO_HEADING and battle.status.cycle >= unit.next_detour:
        heading = _detour(rules, battle.grid, field, paths.queue, unit)
        if heading == NO_HEADING:  # a detour that it lost sight of is given up
            unit.next_detour = battle.status.cycle + DETOUR_PAUSE
            unit.closest = field[here]
    if heading == NO_HEADING:
        return False
    walk(battle, index, unit.x + eastward(unit, heading), unit.y + HEADING_Y[heading])
    return True


@rare_rule
def nearest_open_tile(battle: Battle, paths: Paths, unit: Record) -> int:
    """By walking, from where the unit stands; the first in reading order, or 0 if there is none."""
    field = paths.fields[0]
    paths.keys[0] = NO_GOAL
    _flood(
        battle.rules,
        battle.grid,
        field,
        paths.bits,
        Goal(unit.x, unit.y, unit.size, ON_THE_SPOT, ON_THE_SPOT),
        0,
    )
    best = 0
    for tile in range((battle.rules.width + 2) * (battle.rules.height + 2)):
        if battle.grid[tile] == OPEN and field[tile] < field[best]:
            best = tile
    return best


@rule
def eastward(unit: Record, heading: int) -> int:
    """The enemy's headings are mirrored, so that ties break alike for both sides."""
    return HEADING_X[heading] * (1 - 2 * unit.side)


@rule
def _best_heading(
    rules: Record, grid: np.ndarray, field: np.ndarray, unit: Record, goal: Goal
) -> int:
    """Of the open steps that make progress, the one that ends nearest the goal's centre."""
    here = tile_at(rules, unit.x, unit.y)
    across, down = 2 * (goal.x - unit.x) + goal.size - 1, 2 * (goal.y - unit.y) + goal.size - 1
    shut = 1 << 40
    best = shut
    for heading in range(8):
        dx, dy = eastward(unit, heading), HEADING_Y[heading]
        tile = np.uint32(here + dy * (rules.width + 2) + dx)
        rank = ((across - 2 * dx) ** 2 + (down - 2 * dy) ** 2) * 8 + heading
        best = min(best, rank + shut * ((field[tile] >= unit.closest) | (grid[tile] != OPEN)))
    return best % 8 if best < shut else NO_HEADING


@rare_rule
def _detour(
    rules: Record, grid: np.ndarray, field: np.ndarray, queue: np.ndarray, unit: Record
) -> int:
    """The first step of the shortest way around other units to a tile that makes progress.

    The tiles in the queue count as taken meanwhile.
    """
    east, south, closest = 1 - 2 * unit.side, rules.width + 2, unit.closest
    queue[0] = 8 * tile_at(rules, unit.x, unit.y)
    head, tail, least = 0, 1, closest + 0
    while head < min(tail, DETOUR_TILES) and least == closest:
        source = np.int64(queue[np.uint32(head)])
        for heading in range(8):  # without branches, which would mostly be mispredicted
            entry = source + 8 * (HEADING_Y[heading] * south + HEADING_X[heading] * east)
            tile = np.uint32(entry >> 3)
            new = grid[tile] == OPEN
            queue[np.uint32(tail)] = entry + heading * (head == 0)
            grid[tile] |= TAKEN * new
            least = min(least, field[tile] | FAR * (not new))
            tail += new
        head += 1
    found = NO_HEADING
    for position in range(tail - 1, 0, -1):
        tile = np.uint32(queue[np.uint32(position)] >> 3)
        grid[tile] = OPEN
        found = queue[np.uint32(position)] & 7 if field[tile] < closest else found
    return found


@rare_rule
def _flood(
    rules: Record, grid: np.ndarray, field: np.ndarray, bits: np.ndarray, goal: Goal, here: int
) -> bool:
    """Fill the field outward from the goal to somewhat past `here`; True if nothing is left."""
    flood.begin(grid, (rules.width + 2) * (rules.height + 2), bits)
    for y in range(max(goal.y - goal.far, 0), min(goal.y + goal.size + goal.far, rules.height)):
        for x in range(max(goal.x - goal.far, 0), min(goal.x + goal.size + goal.far, rules.width)):
            squared = gap_squared(x, y, 1, goal.x, goal.y, goal.size)
            if within(squared, goal.far) and squared >= goal.near**2:
                flood.add_source(bits, tile_at(rules, x, y))
    return flood.spread(bits, rules.width + 2, here, field)
