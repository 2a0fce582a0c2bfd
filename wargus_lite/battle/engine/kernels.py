"""The compiled entry points, each over a range of rows."""

from typing import NamedTuple

import numpy as np
from numpy import empty

from wargus_lite.battle.engine.ground import WINDOW, write_map
from wargus_lite.battle.engine.observer import (
    FIELDS,
    RELATIVE,
    Field,
    Observations,
    ObservationScratch,
    describe,
    observe,
)
from wargus_lite.battle.engine.options import Options
from wargus_lite.battle.rules.board import battle_in
from wargus_lite.battle.rules.orders import give_order
from wargus_lite.battle.rules.paths import Paths
from wargus_lite.battle.rules.step import play_step, restart
from wargus_lite.battle.types import ENEMY, TEAM, UNDECIDED, Battle, Rows
from wargus_lite.common.jit import kernel, rule

_IN_THE_STATE = Field.ALLIES_NEAR.value  # so many of the observation's columns
_HEALING = Field.HEAL_RANGE.value
_FLOAT, _BYTE = np.dtype(np.float32), np.dtype(np.int8)
# What `advance` does to a row. It observes all but those that it skips.
PLAY, RESTART, LOOK, SKIP = range(4)


def state_fields(options: Options) -> tuple[str, ...]:
    return *FIELDS[:_IN_THE_STATE], "target_row", "elapsed", *options.fields[_HEALING:]


def flat_width(units: int, options: Options) -> int:
    """An agent's table, and room for its terrain, the time and the map's size."""
    rest = WINDOW**2 * bool(options.terrain) + 3 * bool(options.time_and_size)
    return units * len(options.fields) + rest


class Workspace(NamedTuple):
    """What one thread needs of its own."""

    paths: Paths
    scratch: ObservationScratch
    agenda: np.ndarray  # (cycles, words) int64


class StepOutput(NamedTuple):
    """One side's view of a step. The observations are new each step; the rest are used again."""

    seen: Observations
    rewards: np.ndarray  # (rows, agents) float64
    masked: np.ndarray  # (rows, agents) int8: 1 if its action was masked
    alive: np.ndarray  # (rows, agents) bool
    present: np.ndarray  # (rows, agents) bool: it takes part in this episode, living or dead
    ending: np.ndarray  # (3, rows) bool: terminated, truncated, won
    total_reward: np.ndarray  # (rows,) float64
    counts: np.ndarray  # (3, rows) int64: masked actions, the battle's number, its place in a pool


class OutputBuffers:
    """The arrays of one side's outputs."""

    def __init__(self, rows: int, agents: int, units: int, actions: int, options: Options) -> None:
        each = rows, agents
        self._shared = options.observation == "shared"
        self._tables = rows, 1 if self._shared else agents, units, len(options.fields)
        if options.observation == "flat":
            self._tables = *each, 1, flat_width(units, options)
        self._masks = *each, actions
        self._relative = len(RELATIVE) if options.fog else 1, *each, units
        self._unused = np.zeros((0,) * 4, np.float32), np.zeros((0, 0), np.int16)
        self._windows = (*each, WINDOW, WINDOW) if options.terrain else None
        self._no_windows = np.zeros((*each, 0, 0), np.int8)
        self._elapsed, self._map_size = (*each, 1), (*each, 2)
        self._reused = (
            *(np.zeros(each, kind) for kind in (np.float64, np.int8, np.bool_, np.bool_)),
            np.zeros((3, rows), np.bool_),
            np.zeros(rows),
            np.zeros((3, rows), np.int64),
        )

    def blank(self) -> StepOutput:
        relative, target = self._unused
        if self._shared:
            relative, target = empty(self._relative, _FLOAT), empty(self._masks[:2], np.int16)
        arrays = (
            empty(self._tables, _FLOAT),
            empty(self._masks, _BYTE),
            relative,
            target,
            empty(self._windows, _BYTE) if self._windows else self._no_windows,
            empty(self._elapsed, _FLOAT),
            empty(self._map_size, _FLOAT),
        )
        seen = tuple.__new__(Observations, arrays)  # twice as fast as its own constructor
        return tuple.__new__(StepOutput, (seen, *self._reused))


@kernel
def advance(
    rows: Rows,
    workspace: Workspace,
    first: int,
    last: int,
    tasks: np.ndarray,
    agents: tuple[np.ndarray, np.ndarray],
    actions: tuple[np.ndarray, np.ndarray],
    outputs: tuple[StepOutput, StepOutput],
) -> None:
    """Do each row's task, report to each side that has agents, and leave the next task."""
    for row in range(first, last):
        if tasks[row] == RESTART:
            restart(battle_in(rows, row))
        if tasks[row] == PLAY:
            rows.status[row].events = 0
    for side in range(len(outputs)):  # outermost, since picking a side copies all its arrays
        own, orders, output = agents[side], actions[side], outputs[side]
        for row in range(first, last):
            if tasks[row] != SKIP:
                _take_orders(battle_in(rows, row), own, orders, output, row, tasks[row] == PLAY)
    for row in range(first, last):
        if tasks[row] == PLAY:
            play_step(battle_in(rows, row), workspace.paths, workspace.agenda)
    for side in range(len(outputs) if len(agents[ENEMY]) else 1):
        own, output = agents[side], outputs[side]
        shape = output.seen.tables.shape
        tables = output.seen.tables.reshape(shape[0], shape[1], shape[2] * shape[3])
        windows = output.seen.terrain.reshape(shape[0], len(own), output.seen.terrain.shape[2] ** 2)
        for row in range(first, last):
            if tasks[row] != SKIP:
                battle = battle_in(rows, row)
                _report(battle, own, output, row, side)
                observe(battle, own, workspace.scratch, output.seen, row, tables[row], windows[row])
    for row in range(first, last):
        tasks[row] = RESTART if tasks[row] != SKIP and rows.status[row].over else PLAY


@rule
def _take_orders(
    battle: Battle,
    agents: np.ndarray,
    actions: np.ndarray,
    output: StepOutput,
    row: int,
    playing: bool,
) -> None:
    for agent in range(len(agents)):
        unit = battle.units[agents[agent]]
        unit.reward = 0.0
        output.alive[row, agent] = acts = playing and unit.hit_points > 0
        legal = not acts or give_order(battle, agents[agent], actions[row, agent])
        output.masked[row, agent] = not legal


@rule
def _report(battle: Battle, agents: np.ndarray, output: StepOutput, row: int, side: int) -> None:
    earned = 0.0
    masked = 0
    for agent in range(len(agents)):
        unit = battle.units[agents[agent]]
        in_episode = output.alive[row, agent] or (battle.rules.keep_dead and unit.present)
        output.rewards[row, agent] = unit.reward if in_episode else 0.0
        output.alive[row, agent] = unit.hit_points > 0
        output.present[row, agent] = unit.present
        earned += output.rewards[row, agent]
        masked += output.masked[row, agent]
    status = battle.status
    output.total_reward[row] = earned
    output.counts[0, row] = masked
    output.counts[1, row] = status.battle
    output.counts[2, row] = status.source
    output.ending[0, row] = status.winner != UNDECIDED
    output.ending[1, row] = status.over and status.winner == UNDECIDED
    output.ending[2, row] = status.winner == side


@kernel
def write_states(
    rows: Rows, scratch: ObservationScratch, map_width: int, states: np.ndarray
) -> None:
    """Fill each row with the units as the team would see them without fog, and then any map."""
    for row in range(len(states)):
        battle = battle_in(rows, row)
        state = states[row]
        width = battle.rules.columns
        describe(battle, TEAM, scratch.table, scratch.living)
        elapsed = battle.status.steps / battle.rules.max_steps
        place = 0
        for index in range(len(battle.units)):
            for column in range(_IN_THE_STATE):
                state[np.uint32(place + column)] = scratch.table[np.uint32(index * width + column)]
            state[place + _IN_THE_STATE] = (battle.units[index].target + 1) / len(battle.units)
            state[place + _IN_THE_STATE + 1] = elapsed
            place += _IN_THE_STATE + 2
            for column in range(_HEALING, width):
                state[place] = scratch.table[index * width + column]
                place += 1
        write_map(battle, state[place:], map_width)
