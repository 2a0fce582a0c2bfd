"""A person's standing orders, turned into one action for each agent on each step."""

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wargus_lite.battle.actions import move_action
from wargus_lite.battle.replay.timeline import UnitState, figures_by_row
from wargus_lite.battle.scenarios.scenario import Scenario
from wargus_lite.battle.types import (
    CYCLES_PER_STEP,
    ENEMY,
    HEADING_X,
    HEADING_Y,
    OPEN,
    TEAM,
    Missile,
)

Tile = tuple[int, int]
_HEADINGS = tuple(zip(HEADING_X.tolist(), HEADING_Y.tolist(), strict=True))


class Attack(NamedTuple):
    """Name a unit. A healer that names a friend heals it."""

    row: int


class Go(NamedTuple):
    tile: Tile
    slack: int  # how many tiles from it count as there; a crowd needs room


class Hold(NamedTuple):
    """Neither move nor attack."""


Order = Attack | Go | Hold


class Orders:
    """A unit that has none fights whoever comes near."""

    def __init__(self, scenario: Scenario) -> None:
        self.given: dict[int, Order] = {}
        self.agents: list[int] = scenario.agents(TEAM).tolist()
        self._units = figures_by_row(scenario)
        rows, columns = np.nonzero(scenario.walking_grid()[1:-1, 1:-1] == OPEN)
        self._open = frozenset(zip(columns.tolist(), rows.tolist(), strict=True))
        self._steps_to = lru_cache(maxsize=32)(self._flood)

    def give(self, rows: Iterable[int], order: Order) -> None:
        self.given |= dict.fromkeys(rows, order)

    def healers(self, rows: Iterable[int]) -> list[int]:
        return [row for row in rows if self._units[row]["heal_range"]]

    def send(self, units: Iterable[UnitState], tile: Tile) -> bool:
        """Send those that can get there to the open tile nearest to `tile`, if any can."""
        if not (walkers := [unit for unit in units if self._units[unit.row]["walk_cycles"]]):
            return False
        goal = min(self._open, key=lambda near: (math.dist(near, tile), near))
        rows = [unit.row for unit in walkers if unit.tile in self._steps_to(goal)]
        self.give(rows, Go(goal, math.ceil(math.sqrt(len(rows)))))
        return bool(rows)

    def actions(self, living: Mapping[int, UnitState], masks: np.ndarray, cycle: int) -> list[int]:
        """For the step that begins at `cycle`. `living` has only the units that the team sees."""
        standing = {
            unit.tile for row, unit in living.items() if not isinstance(self.given.get(row), Go)
        }
        return [
            self._action(living[row], living, standing, mask, cycle) if row in living else row
            for row, mask in zip(self.agents, masks, strict=True)
        ]

    def _action(
        self,
        unit: UnitState,
        living: Mapping[int, UnitState],
        standing: set[Tile],
        mask: np.ndarray,
        cycle: int,
    ) -> int:
        order = self.given.get(unit.row)
        heading = None
        if isinstance(order, Hold):
            return unit.row
        if (
            isinstance(order, Attack)
            and order.row in living
            and self.is_beyond_healing(living[order.row])
        ):
            order = None
        if isinstance(order, Attack) and order.row in living:
            if mask[order.row]:
                return order.row
            if mask[
                move_action(len(self._units), 0) :
            ].any():  # only a friend sees it, so go and look
                heading = self._heading(unit, Go(living[order.row].tile, 0), standing, cycle)
        elif isinstance(order, Go):
            heading = self._heading(unit, order, standing, cycle)
        if heading is not None:
            return move_action(len(self._units), heading)
        if not (isinstance(order, Attack) and order.row in living):
            self.given.pop(unit.row, None)
        return self._nearby_enemy(unit, living, mask)

    def is_beyond_healing(self, unit: UnitState) -> bool:
        figures = self._units[unit.row]
        organic = figures["walk_cycles"] and figures["missile"] != Missile.BOLT
        whole = unit.hit_points == figures["max_hit_points"]
        return figures["side"] == TEAM and (whole or not organic)

    def _nearby_enemy(
        self, unit: UnitState, living: Mapping[int, UnitState], mask: np.ndarray
    ) -> int:
        """The nearest in range. One that fights by hand also goes for walkers in its sight."""
        figures = self._units[unit.row]
        choices = []
        for row, other in living.items():
            if mask[row] and self._units[row]["side"] == ENEMY:
                distance = self._distance(unit, other)
                charges = figures["range"] == 1 and self._units[row]["walk_cycles"]
                if figures["min_range"] <= distance <= figures["sight" if charges else "range"]:
                    choices.append((row != unit.target, distance, row))
        return min(choices)[-1] if choices else unit.row

    def _distance(self, unit: UnitState, other: UnitState) -> int:
        size, other_size = self._units[unit.row]["size"], self._units[other.row]["size"]
        gaps = (
            max(b - a - size + 1, a - b - other_size + 1, 0)
            for a, b in zip(unit.tile, other.tile, strict=True)
        )
        return int(math.hypot(*gaps))

    def _heading(self, unit: UnitState, order: Go, standing: set[Tile], cycle: int) -> int | None:
        """A heading lasts a whole step, which is several tiles: take the one that ends nearest."""
        steps = self._steps_to(order.tile)
        if unit.tile not in steps or unit.tile == order.tile:
            return None

        def remaining(tile: Tile) -> tuple[int, float]:
            return steps[tile], math.dist(tile, order.tile)

        strides = self._strides(unit, cycle)
        ends = {}
        for heading, (across, down) in enumerate(_HEADINGS):
            x, y = unit.tile
            for _ in range(strides):
                x, y = x + across, y + down
                if (x, y) not in steps or (x, y) in standing:
                    break
                ends[heading] = remaining((x, y))
        best = min(ends, key=ends.__getitem__, default=None)
        if best is None or (ends[best] >= remaining(unit.tile) and steps[unit.tile] <= order.slack):
            return None
        return best

    def _strides(self, unit: UnitState, cycle: int) -> int:
        """How many tiles it would begin in the step, once done with what it is doing."""
        figures = self._units[unit.row]
        free = cycle
        if unit.walk is not None:
            free = max(free, unit.walk.value)
        if unit.swing is not None:
            free = max(free, unit.swing.cycle + figures["attack_cycles"])
        return max(math.ceil((cycle + CYCLES_PER_STEP - free) / figures["walk_cycles"]), 1)

    def _flood(self, goal: Tile) -> dict[Tile, int]:
        steps = {goal: 0}
        queue = [goal]
        for x, y in queue:
            for across, down in _HEADINGS:
                if (near := (x + across, y + down)) in self._open and near not in steps:
                    steps[near] = steps[x, y] + 1
                    queue.append(near)
        return steps
