"""Where a unit stands among the things that matter, worked out once for all its options."""

from typing import Any

import numpy as np

from agents.common.jit import part, record
from agents.common.observation.headings import SIGHT
from agents.common.observation.unit_view import NONE, UnitView, distance_to, under_towers

LANDMARKS = THREAT, HOME, SIEGE, GOAL, FRIEND, FORD = range(6)
_BANDS = "threat hurt home siege lead firing goal remote exposed barred passage ford"
BEARINGS = record(
    [(name, "i8") for name in _BANDS.split()]
    + [(name, "f8", len(LANDMARKS)) for name in ("x", "y", "distance")]  # an unseen one is far off
)
Bearings = Any  # a BEARINGS record
_TOWER_MARGIN = 2.5  # tiles: about a step


@part
def band(value: float, edges: tuple) -> int:
    count = 0
    for edge in edges:
        count += value > edge
    return count


@part
def take_bearings(in_sight: np.ndarray, window: np.ndarray, found: Bearings) -> None:
    """The unit itself is the first. `window` is the ground around it, or empty."""
    me = in_sight[0]
    found.distance[:] = np.inf
    found.threat = found.firing = 0
    for index in range(1, len(in_sight)):
        other = in_sight[index]
        kind = _landmark(other)
        if kind != NONE and other.distance < found.distance[kind]:
            found.x[kind], found.y[kind], found.distance[kind] = other.x, other.y, other.distance
            found.firing = other.cooldown > 0 if kind == SIEGE else found.firing
        if kind == THREAT:
            beyond = 3 - band(other.distance - me.range, (0.5, 4.5))
            found.threat = max(found.threat, 4 if other.distance < other.range + 1.5 else beyond)
    found.hurt = band(-me.health, (-0.5, -0.15))
    found.home = 0 if found.distance[HOME] == np.inf else 1 + band(_way(me, found, HOME), _HOME)
    found.siege = 0 if found.distance[SIEGE] == np.inf else 1 + band(_way(me, found, SIEGE), _SIEGE)
    _face_the_goal(in_sight, found)
    _find_the_ford(me, window, found)


_HOME, _SIEGE = (3.5, 6.5, 9.5), (1.45, 2.3, 3.5, 6.0)


@part
def _landmark(other: UnitView) -> int:
    if not other.speed:
        return NONE if not other.objective else GOAL if other.enemy else HOME
    return THREAT if other.enemy else SIEGE if other.siege else FRIEND


@part
def _way(me: UnitView, found: Bearings, kind: int) -> float:
    return distance_to(me, found.x[kind], found.y[kind])


@part
def _face_the_goal(in_sight: np.ndarray, found: Bearings) -> None:
    """Whether it leads the siege engine, and towers cover its next step or its place to shoot."""
    me = in_sight[0]
    found.goal = found.remote = found.lead = found.exposed = found.barred = 0
    if found.distance[GOAL] == np.inf:
        return
    way = max(_way(me, found, GOAL), 1)
    east, south = (found.x[GOAL] - me.x) / way, (found.y[GOAL] - me.y) / way
    found.goal = 1 + band(found.distance[GOAL], (me.range + 0.5, 10.5))
    found.remote = band(way, (7.0, 9.0, 11.0, 13.0, 16.0, 22.0, 30.0))
    found.exposed = under_towers(
        in_sight, me.x + _TOWER_MARGIN * east, me.y + _TOWER_MARGIN * south
    )
    walk = max(way - me.range - 1.5, 0)
    found.barred = under_towers(in_sight, me.x + walk * east, me.y + walk * south)
    if found.siege:
        theirs = np.hypot(found.x[GOAL] - found.x[SIEGE], found.y[GOAL] - found.y[SIEGE])
        found.lead = band(theirs - way, (-1.5, 0.0, 0.65, 2.5))


@part
def _find_the_ford(me: UnitView, window: np.ndarray, found: Bearings) -> None:
    """A ford has walls on two opposite sides. Its mouth is the end that faces from the threat."""
    found.passage = found.ford = 0
    if not len(window):
        return
    for east, south in (1, 0), (0, 1):
        before = window[SIGHT - south, SIGHT - east] | window[SIGHT - 2 * south, SIGHT - 2 * east]
        after = window[SIGHT + south, SIGHT + east] | window[SIGHT + 2 * south, SIGHT + 2 * east]
        found.passage |= before & after
    if not found.threat:
        return
    across, down = found.x[THREAT] - me.x, found.y[THREAT] - me.y
    for row in range(1, 2 * SIGHT):
        for column in range(1, 2 * SIGHT):
            if window[row, column]:
                continue
            east = south = 0
            if window[row - 1, column] and window[row + 1, column]:
                east = -1 if across > 0 else 1
            elif window[row, column - 1] and window[row, column + 1]:
                south = -1 if down > 0 else 1
            if not (east or south) or window[row + south, column + east]:
                continue
            row_, column_ = row + south, column + east
            if window[row_ - east, column_ - south] or window[row_ + east, column_ + south]:
                continue  # the ford goes on
            x, y = me.x + column_ - SIGHT, me.y + row_ - SIGHT
            gap = distance_to(me, x, y)
            if gap < found.distance[FORD]:
                found.x[FORD], found.y[FORD], found.distance[FORD] = x, y, gap
                behind = (me.x - x) * east + (me.y - y) * south
                found.ford = (
                    1 + band(gap, (0.5, 1.2, 2.3, 3.3)) + 5 * (behind < -0.5) + 10 * (behind > 0.5)
                )
