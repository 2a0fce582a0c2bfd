"""Where every unit is, and what it is doing, at any moment of a recorded battle."""

import math
from bisect import bisect_left
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from wargus_lite.battle.scenarios.scenario import Scenario
from wargus_lite.battle.types import CYCLES_PER_STEP, NOBODY, Event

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
    heal: Happening | None
    arrival: Happening | None


_CYCLE = attrgetter("cycle")
_HEALTH = len(Event)  # one more list for each unit: its wounds and healings together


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
        self._late = units["arrives"].tolist()
        self._mana = units[["start_mana", "max_mana"]].tolist()
        self._events: list[list[list[Happening]]] = [
            [[] for _ in range(_HEALTH + 1)] for _ in units
        ]

    def extend(self, events: np.ndarray) -> None:
        for unit, kind, *fields in events[["unit", "kind", *Happening._fields]].tolist():
            happening = Happening(*fields)
            self._events[unit][kind].append(happening)
            if kind in (Event.HURT, Event.HEAL):
                self._events[unit][_HEALTH].append(happening)
            elif kind == Event.ARRIVE:
                self._posts[unit] = happening.x, happening.y

    def units(self, cycle: float) -> dict[int, UnitState]:
        """Those that have taken part so far, living or dead, by row."""
        here = (r for r in self.rows if not self._late[r] or self._latest(r, Event.ARRIVE, cycle))
        return {row: self.unit(row, cycle) for row in here}

    def mana(self, row: int, cycle: float) -> int:
        start, most = self._mana[row]
        cast = self._latest(row, Event.CAST, cycle)
        since, left = (
            (cast.cycle // CYCLES_PER_STEP, cast.value) if cast else (self._late[row], start)
        )
        return min(left + max(int(cycle // CYCLES_PER_STEP) - since, 0), most)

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
        latest = (self._latest(row, kind, cycle) for kind in range(_HEALTH + 1))
        aim, walk, swing, launch, hurt, heal, _, arrival, health = latest
        hit_points = self._full[row] if health is None else health.value
        # The dead stay where they fell, even in mid-step.
        middle = self.middle(row, cycle if hit_points or hurt is None else hurt.cycle)
        tile = self._posts[row] if walk is None else (walk.x, walk.y)
        target = NOBODY if aim is None else aim.other
        return UnitState(
            row, middle, tile, hit_points, target, walk, swing, launch, hurt, heal, arrival
        )

    def _latest(self, row: int, kind: int, cycle: float, back: int = 1) -> Happening | None:
        events = self._events[row][kind]
        place = bisect_left(events, cycle, key=_CYCLE) - back
        return events[place] if place >= 0 else None
