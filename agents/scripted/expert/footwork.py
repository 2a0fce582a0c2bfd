"""Where to walk, on the ground that a unit sees around it."""

from typing import NamedTuple

import numpy as np

from agents.common.jit import part
from agents.common.observation.headings import EAST, SIGHT, SOUTH, WINDOW
from agents.common.observation.unit_view import NONE, UnitView, distance_to, under_towers

_FAR = 99
# A set of tiles is two words of bits. Each row has a spare bit, which keeps the rows apart.
_ROW = WINDOW + 1
_GROUND, _OPEN, _UNITS = range(3)
u64 = np.uint64


class Footing(NamedTuple):
    """The tiles around a unit. The steps to them are worked out only when they are asked for."""

    sets: np.ndarray  # (3, 2): no wall; no wall or a unit; a unit
    rings: np.ndarray  # (steps, 2): the tiles within so many steps
    known: np.ndarray  # (1,) how many rings there are, or 0 until they are asked for


def new_footing() -> Footing:
    return Footing(np.zeros((3, 2), u64), np.zeros((_FAR, 2), u64), np.zeros(1, np.int64))


@part
def _tile(east: int, south: int) -> int:
    return (south + SIGHT) * _ROW + east + SIGHT


@part
def _has(tiles: np.ndarray, row: int, tile: int) -> bool:
    return tiles[row, np.uint32(tile >> 6)] >> u64(tile & 63) & u64(1) > 0


@part
def _put(tiles: np.ndarray, row: int, tile: int, member: bool) -> None:
    word, bit = np.uint32(tile >> 6), u64(tile & 63)
    tiles[row, word] = tiles[row, word] & ~(u64(1) << bit) | u64(member) << bit


@part
def _is_wall(footing: Footing, east: int, south: int) -> bool:
    return not _has(footing.sets, _OPEN, _tile(east, south))


@part
def _is_held(footing: Footing, east: int, south: int) -> bool:
    return _is_wall(footing, east, south) or _has(footing.sets, _UNITS, _tile(east, south))


@part
def survey(window: np.ndarray, moves: np.ndarray, in_sight: np.ndarray, footing: Footing) -> None:
    """Without a `window` it knows only the tiles next to it, from the mask of its `moves`."""
    me, sets = in_sight[0], footing.sets
    low, high = u64(0), u64(0)
    for south in range(WINDOW):
        row = u64(2**WINDOW - 1)
        for east in range(WINDOW if len(window) else 0):
            row ^= u64(window[south, east] == 1) << u64(east)
        low |= row << u64(south * _ROW) if south * _ROW < 64 else u64(0)
        high |= (
            row << u64(south * _ROW - 64)
            if south * _ROW >= 64
            else row >> u64(63 - south * _ROW) >> u64(1)
        )
    sets[_GROUND, 0], sets[_GROUND, 1] = low, high
    for heading in range(len(moves)):
        _put(sets, _GROUND, _tile(EAST[heading], SOUTH[heading]), moves[heading] != 0)
    low, high = u64(0), u64(0)
    for index in range(1, len(in_sight)):
        east, south = np.rint(in_sight[index].x - me.x), np.rint(in_sight[index].y - me.y)
        near = (in_sight[index].speed != 0) & (abs(east) <= SIGHT) & (abs(south) <= SIGHT)
        tile = int(_tile(east, south))
        bit = u64(near) << u64(tile & 63)
        low, high = (low | bit, high) if tile < 64 else (low, high | bit)
    sets[_UNITS, 0], sets[_UNITS, 1] = low, high
    sets[_OPEN, 0], sets[_OPEN, 1] = sets[_GROUND, 0] | low, sets[_GROUND, 1] | high
    footing.known[0] = 0


@part
def _flood(footing: Footing, source: int, through: int) -> None:
    rings = footing.rings
    rings[0, 0] = rings[0, 1] = 0
    _put(rings, 0, source, True)
    for count in range(1, len(rings)):
        low, high = _spread(rings[count - 1, 0], rings[count - 1, 1], 1)
        low, high = _spread(low, high, _ROW)
        rings[count, 0] = low & footing.sets[through, 0] | rings[0, 0]
        rings[count, 1] = high & footing.sets[through, 1] | rings[0, 1]
        footing.known[0] = count
        if rings[count, 0] == rings[count - 1, 0] and rings[count, 1] == rings[count - 1, 1]:
            return


@part
def _spread(low: np.uint64, high: np.uint64, by: int) -> tuple[np.uint64, np.uint64]:
    """The same tiles, and those so many bits to either side."""
    near, far = u64(by), u64(64 - by)
    return (
        low | low << near | low >> near | high << far,
        high | high << near | high >> near | low >> far,
    )


@part
def _reaches(footing: Footing, tile: int) -> bool:
    if not footing.known[0]:
        _flood(footing, _tile(0, 0), _GROUND)
    return _has(footing.rings, footing.known[0] - 1, tile)


@part
def _steps(footing: Footing, tile: int) -> int:
    """From the unit, over the ground alone."""
    if not _reaches(footing, tile):
        return _FAR
    steps = 0
    for ring in range(footing.known[0]):
        steps += not _has(footing.rings, ring, tile)
    return steps


@part
def walk_to(footing: Footing, me: UnitView, other: UnitView) -> float:
    """How many tiles it would walk to reach a unit; many, if it sees no way."""
    east, south = round(other.x - me.x), round(other.y - me.y)
    beyond = max(max(abs(east), abs(south)) - SIGHT, 0)
    east, south = min(max(east, -SIGHT), SIGHT), min(max(south, -SIGHT), SIGHT)
    steps = _steps(footing, _tile(east, south))
    return other.distance + 6 if steps == _FAR else max(steps + beyond, other.distance)


@part
def _stride(footing: Footing, heading: int, most: int) -> int:
    """The free tiles in a line."""
    for count in range(most):
        if _is_held(footing, EAST[heading] * (count + 1), SOUTH[heading] * (count + 1)):
            return count
    return most


@part
def toward(footing: Footing, in_sight: np.ndarray, x: float, y: float) -> int:
    """The heading that gets nearest to a place without coming under a tower, or NONE."""
    me = in_sight[0]
    goal = _tile(0, 0)
    least = np.inf
    for south in range(-SIGHT, SIGHT + 1):
        for east in range(-SIGHT, SIGHT + 1):
            left = (me.x + east - x) ** 2 + (me.y + south - y) ** 2
            if left < least and _reaches(footing, _tile(east, south)):
                goal = _tile(east, south)
                least = left
    _flood(footing, goal, _OPEN)
    best = NONE
    least = _steps(footing, _tile(0, 0)) + 0.1 * distance_to(me, x, y)
    for heading in range(8):
        stride = _stride(footing, heading, min(int(np.ceil(me.speed)), SIGHT))
        east, south = EAST[heading] * stride, SOUTH[heading] * stride
        left = _steps(footing, _tile(east, south)) + 0.1 * distance_to(me, x - east, y - south)
        if left < least and not under_towers(in_sight, me.x + east, me.y + south):
            best = heading
            least = left
    footing.known[0] = 0
    return best


@part
def away(footing: Footing, in_sight: np.ndarray, room: float, company: float) -> int:
    """The heading that best escapes the enemies. It values `room` ahead, and `company`."""
    me = in_sight[0]
    best = NONE
    most = -np.inf
    for heading in range(8):
        free = _stride(footing, heading, SIGHT)
        x, y = me.x + EAST[heading] * min(free, 2), me.y + SOUTH[heading] * min(free, 2)
        merit = room * free - 5 * under_towers(in_sight, x, y)
        friend = 8.0
        for index in range(1, len(in_sight)):
            other = in_sight[index]
            if other.enemy and other.speed:
                merit -= 6 / max(distance_to(other, x, y) - other.range + 1, 1)
            elif other.speed:
                friend = min(friend, max(distance_to(other, x, y), 2))
        merit -= company * friend
        if free and merit > most:
            best = heading
            most = merit
    return best


@part
def make_way(footing: Footing, in_sight: np.ndarray, x: float, y: float) -> int:
    """The safe heading that leads furthest from a place, or NONE."""
    me = in_sight[0]
    best = NONE
    most = 0.0
    for heading in range(8):
        stride = _stride(footing, heading, 2)
        east, south = EAST[heading] * stride, SOUTH[heading] * stride
        clear = distance_to(me, x - east, y - south)
        if stride and clear > most and not under_towers(in_sight, me.x + east, me.y + south):
            best = heading
            most = clear
    return best


@part
def in_a_passage(footing: Footing) -> bool:
    """Whether it would stand in others' way: there are walls close by on two opposite sides."""
    for heading in 0, 2:
        sides = 0
        for way in -1, 1:
            east, south = way * EAST[heading], way * SOUTH[heading]
            sides += _is_wall(footing, east, south) or _is_wall(footing, 2 * east, 2 * south)
        if sides == 2:
            return True
    return False


@part
def find_gap(footing: Footing, way: int) -> tuple[int, int]:
    """The nearest mouth of a narrow passage to the east (1) or west (-1), or else (0, 0)."""
    for ahead in range(1, SIGHT):
        for aside in 0, 1, -1, 2, -2, 3, -3:
            east = way * ahead
            narrow = _is_wall(footing, east, aside - 1) and _is_wall(footing, east, aside + 1)
            through = narrow and not _is_wall(footing, east + way, aside)
            if through and _reaches(footing, _tile(east, aside)):
                return way * ahead, aside
    return 0, 0


@part
def is_free(footing: Footing, east: float, south: float) -> bool:
    """Whether a tile is its own, or in sight and empty."""
    seen = max(abs(east), abs(south)) < SIGHT + 0.5
    return seen and not _is_held(footing, round(east), round(south))
