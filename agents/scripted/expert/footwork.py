"""Where to walk, on the ground that a unit sees around it."""

from typing import NamedTuple

import numpy as np

from agents.common.jit import part
from agents.common.observation.headings import EAST, SIGHT, SOUTH, WINDOW
from agents.common.observation.unit_view import NONE, UnitView, distance_to, under_towers

_FAR = 99
_WALL, _UNIT = 1, 2


class Footing(NamedTuple):
    """The tiles around a unit, with a border, as flat arrays."""

    held: np.ndarray  # 0, _WALL or _UNIT
    steps: np.ndarray  # from the unit, over the ground alone
    queue: np.ndarray


def new_footing() -> Footing:
    return Footing(*np.ones((3, (WINDOW + 2) ** 2), np.int64))


@part
def _tile(east: int, south: int) -> int:
    return (south + SIGHT + 1) * (WINDOW + 2) + east + SIGHT + 1


@part
def survey(window: np.ndarray, moves: np.ndarray, in_sight: np.ndarray, footing: Footing) -> None:
    """Without a `window` it knows only the tiles next to it, from the mask of its `moves`."""
    me = in_sight[0]
    for south in range(-SIGHT, SIGHT + 1):
        for east in range(-SIGHT, SIGHT + 1):
            footing.held[_tile(east, south)] = len(window) and window[south + SIGHT, east + SIGHT]
    for heading in range(len(moves)):
        footing.held[_tile(EAST[heading], SOUTH[heading])] = not moves[heading]
    _flood(footing, _tile(0, 0))
    for index in range(1, len(in_sight)):
        east, south = round(in_sight[index].x - me.x), round(in_sight[index].y - me.y)
        if in_sight[index].speed and max(abs(east), abs(south)) <= SIGHT:
            footing.held[_tile(east, south)] = _UNIT


@part
def _flood(footing: Footing, source: int) -> None:
    for tile in range(len(footing.steps)):
        footing.steps[tile] = _FAR
    footing.steps[source] = head = 0
    footing.queue[0] = source
    tail = 1
    while head < tail:
        tile = footing.queue[head]
        head += 1
        for heading in range(8):
            near = tile + SOUTH[heading] * (WINDOW + 2) + EAST[heading]
            if footing.held[near] != _WALL and footing.steps[near] == _FAR:
                footing.steps[near] = footing.steps[tile] + 1
                footing.queue[tail] = near
                tail += 1


@part
def walk_to(footing: Footing, me: UnitView, other: UnitView) -> float:
    """How many tiles it would walk to reach a unit; many, if it sees no way."""
    east, south = round(other.x - me.x), round(other.y - me.y)
    beyond = max(max(abs(east), abs(south)) - SIGHT, 0)
    east, south = min(max(east, -SIGHT), SIGHT), min(max(south, -SIGHT), SIGHT)
    steps = footing.steps[_tile(east, south)]
    return other.distance + 6 if steps == _FAR else max(steps + beyond, other.distance)


@part
def _stride(footing: Footing, heading: int, most: int) -> int:
    """The free tiles in a line."""
    for count in range(most):
        if footing.held[_tile(EAST[heading] * (count + 1), SOUTH[heading] * (count + 1))]:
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
            if footing.steps[_tile(east, south)] < _FAR and left < least:
                goal = _tile(east, south)
                least = left
    _flood(footing, goal)
    best = NONE
    least = footing.steps[_tile(0, 0)] + 0.1 * distance_to(me, x, y)
    for heading in range(8):
        stride = _stride(footing, heading, min(int(np.ceil(me.speed)), SIGHT))
        east, south = EAST[heading] * stride, SOUTH[heading] * stride
        left = footing.steps[_tile(east, south)] + 0.1 * distance_to(me, x - east, y - south)
        if left < least and not under_towers(in_sight, me.x + east, me.y + south):
            best = heading
            least = left
    _flood(footing, _tile(0, 0))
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
            near, next_ = footing.held[_tile(east, south)], footing.held[_tile(2 * east, 2 * south)]
            sides += near == _WALL or next_ == _WALL
        if sides == 2:
            return True
    return False


@part
def find_gap(footing: Footing, way: int) -> tuple[int, int]:
    """The nearest mouth of a narrow passage to the east (1) or west (-1), or else (0, 0)."""
    for ahead in range(1, SIGHT + 1):
        for aside in 0, 1, -1, 2, -2, 3, -3:
            tile = _tile(way * ahead, aside)
            north, south = footing.held[tile - WINDOW - 2], footing.held[tile + WINDOW + 2]
            narrow = footing.steps[tile] < _FAR and north == _WALL and south == _WALL
            beyond = footing.held[_tile(way * min(ahead + 1, SIGHT), aside)]
            if narrow and beyond != _WALL and ahead < SIGHT:
                return way * ahead, aside
    return 0, 0


@part
def is_free(footing: Footing, east: float, south: float) -> bool:
    """Whether a tile is its own, or in sight and empty."""
    seen = max(abs(east), abs(south)) < SIGHT + 0.5
    return seen and not footing.held[_tile(round(east), round(south))]
