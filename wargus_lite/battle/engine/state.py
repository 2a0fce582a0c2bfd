"""Allocating the state of a batch of battles."""

import numpy as np

from wargus_lite.battle.engine.observer import FIELD_COUNT
from wargus_lite.battle.engine.options import REWARDS, Options
from wargus_lite.battle.scenarios.scenario import Scenario
from wargus_lite.battle.scenarios.schema import BEHAVIOURS
from wargus_lite.battle.types import (
    CYCLES_PER_STEP,
    EVENT,
    PLACEMENT,
    RULES,
    STATUS,
    TEAM,
    UNIT,
    Rows,
)
from wargus_lite.common.errors import InputError

MAX_BATCH_BYTES = 2**30  # of one step's observations, with the grids and the event logs
_EVENTS_PER_CYCLE = 12  # of one unit: a bolt hurts at most nine
_PLACED = list(PLACEMENT.names or ())


def new_rows(count: int, scenario: Scenario, agents: np.ndarray, options: Options) -> Rows:
    """`agents` are the rows of the units that take orders."""
    size = len(scenario.units)
    grid = scenario.walking_grid().ravel()
    capacity = size * CYCLES_PER_STEP * _EVENTS_PER_CYCLE * options.record
    row_bytes = len(agents) * size * FIELD_COUNT * 4 + grid.size + capacity * EVENT.itemsize
    if count * row_bytes > MAX_BATCH_BYTES:
        raise InputError(
            f"{count:,} such battles pass the limit of {MAX_BATCH_BYTES // 2**30} GiB a step; "
            f"use at most {MAX_BATCH_BYTES // row_bytes:,} environments"
        )
    units = np.zeros((count, size), UNIT)
    units["commanded"][:, agents] = 1
    place(units, scenario.units, options.defenders)
    return Rows(
        _rules(scenario, options),
        np.zeros(count, STATUS),
        np.zeros(count, np.uint64),
        units,
        np.tile(grid, (count, 1)),
        np.zeros((count, capacity), EVENT),
    )


def place(units: np.ndarray, placements: np.ndarray, defenders: str | None) -> None:
    """Give the units their figures and posts. None of them lives until the battle restarts."""
    units[_PLACED] = placements
    units["hit_points"] = 0
    if defenders is not None:
        units["behaviour"] = BEHAVIOURS.index(defenders)


def _rules(scenario: Scenario, options: Options) -> np.ndarray:
    rules = np.zeros(1, RULES)
    rules["height"], rules["width"] = scenario.ground.shape
    rules["team_size"] = np.sum(scenario.units["side"] == TEAM)
    rules["max_steps"] = options.max_cycles or scenario.max_steps
    rules["credit"] = REWARDS.index(options.reward)
    rules["fog"] = options.fog
    rules["keep_dead"] = options.keep_dead
    for event, worth in scenario.rewards.items():
        rules[event] = worth
    return rules
