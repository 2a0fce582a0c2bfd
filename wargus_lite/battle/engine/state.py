"""Allocating the state of a batch of battles."""

from typing import NamedTuple

import numpy as np

from wargus_lite.battle.engine.ground import OVERHANG, WINDOW
from wargus_lite.battle.engine.options import REWARDS, Options
from wargus_lite.battle.pool import Pool
from wargus_lite.battle.rules.flood import padded
from wargus_lite.battle.scenarios.scenario import MAX_SIDE, Scenario
from wargus_lite.battle.scenarios.schema import behaviour_fields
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


def new_rows(count: int, pool: Pool, agents: np.ndarray, options: Options) -> Rows:
    """`agents` are the rows of the units that take orders. The schedule then lays out battles."""
    size = len(pool.template.units)
    tiles = padded(max(scenario.walking_grid().size for scenario in pool.scenarios) + OVERHANG)
    capacity = size * CYCLES_PER_STEP * _EVENTS_PER_CYCLE * options.record
    floats = len(agents) * len(options.fields)
    if options.observation == "shared":
        floats = 2 * len(options.fields) + len(agents) * (3 if options.fog else 1)
    row_bytes = floats * size * 4 + tiles + capacity * EVENT.itemsize
    row_bytes += len(agents) * WINDOW**2 if options.terrain else 0
    if count * row_bytes > MAX_BATCH_BYTES:
        raise InputError(
            f"{count:,} such battles pass the limit of {MAX_BATCH_BYTES // 2**30} GiB a step; "
            f"use at most {MAX_BATCH_BYTES // row_bytes:,} environments"
        )
    units = np.zeros((count, size), UNIT)
    units["commanded"][:, agents] = 1
    return Rows(
        np.zeros(count, RULES),
        np.zeros(count, STATUS),
        np.zeros(count, np.uint64),
        units,
        np.zeros((count, tiles), np.uint8),
        np.zeros((count, capacity), EVENT),
    )


class Layout(NamedTuple):
    """What a row holds of a scenario, ready to be copied in."""

    rules: np.ndarray  # () RULES
    units: np.ndarray  # (units,) UNIT; none of them lives until the battle restarts
    grid: np.ndarray  # (tiles,)


def layout_of(scenario: Scenario, commanded: np.ndarray, options: Options) -> Layout:
    units = np.zeros(len(scenario.units), UNIT)
    units[list(PLACEMENT.names or ())] = scenario.units
    units["commanded"] = commanded
    overrule(units, scenario, options)
    rules = np.zeros((), RULES)
    rules["height"], rules["width"] = scenario.ground.shape
    rules["team_size"] = np.sum(scenario.units["side"] == TEAM)
    rules["max_steps"] = options.max_cycles or scenario.max_steps
    rules["credit"] = REWARDS.index(options.reward)
    rules["fog"] = options.fog
    rules["columns"] = len(options.fields)
    rules["keep_dead"] = options.keep_dead
    for event, worth in {**scenario.rewards, **(options.rewards or {})}.items():
        rules[event] = worth
    return Layout(rules, units, scenario.walking_grid().ravel())


def overrule(units: np.ndarray, scenario: Scenario, options: Options) -> None:
    """Change a scenario's units as the options ask."""
    if options.defenders is not None:
        units["behaviour"], units["behaviours"] = behaviour_fields(options.defenders)
    if options.fog_by_scenario and not scenario.settings.get("fog"):
        units["sight"] = 2 * MAX_SIDE
