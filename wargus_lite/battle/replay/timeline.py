"""Where every unit is, and what it is doing, at any moment of a recorded battle."""

import math
from bisect import bisect_left
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from wargus_lite.battle.scenarios.scenario import Scenario
from wargus_lite.battle.types import NOBODY, Event

Point = tuple[float, float]  # in tiles, from the map's north-west corner


class Happening(NamedTuple):
    """One event; see types.Event."""

    cycle: int
    value: int
    other: int
    x: int
    y: int


class UnitState(NamedTuple):
    row: int
    middle: Point  # of its footprint, between two tiles while it walks
    tile: tuple[int, int]  # the one that it holds
    hit_points: int
    target: int
    walk: Happening | None  # the latest of each kind
    swing: Happening | None
    launch: Happening | None
    hurt: Happening | None


_CYCLE = attrgetter("cycle")


def figures_by_row(scenario: Scenario) -> list[dict[str, int]]:
    """The units' records as dicts, which Python reads many times faster."""
    fields = scenario.units.dtype.names or ()
    return [dict(zip(fields, unit, strict=True)) for unit in scenario.units.tolist()]


class Timeline:
    """Events by unit and kind, so that a moment costs the same however long the battle is.

    The moment `cycle` comes after all earlier cycles' events and before its own.
    """

    def __init__(self, scenario: Scenario) -> None:
        units = scenario.units
        self.rows: list[int] = np.flatnonzero(units["present"]).tolist()
        self._posts = units[["post_x", "post_y"]].tolist()
        self._sizes = units["size"].tolist()
        self._full = units["max_hit_points"].tolist()
        self._events: list[list[list[Happening]]] = [[[] for _ in Event] for _ in units]

    def extend(self, events: np.ndarray) -> None:
        for unit, kind, *fields in events[["unit", "kind", *Happening._fields]].tolist():
            self._events[unit][kind].append(Happening(*fields))

    def units(self, cycle: float) -> dict[int, UnitState]:
        """Those that took part, living or dead, by row."""
        return {row: self.unit(row, cycle) for row in self.rows}

    def middle(self, row: int, cycle: float) -> Point:
        walk, before = (self._latest(row, Event.WALK, cycle, back) for back in (1, 2))
        x, y = self._posts[row] if before is None else (before.x, before.y)
        if walk is not None:
            share = min((cycle - walk.cycle) / max(walk.value - walk.cycle, 1), 1)
            x, y = x + (walk.x - x) * share, y + (walk.y - y) * share
        return x + self._sizes[row] / 2, y + self._sizes[row] / 2

    def bearing(self, unit: UnitState, cycle: float) -> float | None:
        """Degrees clockwise from east of its latest step or attack, if it has made one."""
        walk = unit.walk
        swing = unit.swing
        if swing is not None and (walk is None or swing.cycle > walk.cycle):
            start, end = unit.middle, self.middle(swing.other, min(cycle, swing.value))
        elif walk is not None:
            start, end = self.middle(unit.row, walk.cycle), (walk.x + 0.5, walk.y + 0.5)
        else:
            return None
        return math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))

    def unit(self, row: int, cycle: float) -> UnitState:
        aim, walk, swing, launch, hurt = (self._latest(row, kind, cycle) for kind in Event)
        hit_points = self._full[row] if hurt is None else hurt.value
        # The dead stay where they fell, even in mid-step.
        middle = self.middle(row, cycle if hit_points or hurt is None else hurt.cycle)
        tile = self._posts[row] if walk is None else (walk.x, walk.y)
        target = NOBODY if aim is None else aim.other
        return UnitState(row, middle, tile, hit_points, target, walk, swing, launch, hurt)

    def _latest(self, row: int, kind: Event, cycle: float, back: int = 1) -> Happening | None:
        events = self._events[row][kind]
        place = bisect_left(events, cycle, key=_CYCLE) - back
        return events[place] if place >= 0 else None
