"""The compiled entry points, each over a range of rows."""

from typing import NamedTuple

import numpy as np

from wargus_lite.battle.engine.observer import FIELD_COUNT, ObservationScratch, describe, observe
from wargus_lite.battle.rules.board import battle_in
from wargus_lite.battle.rules.orders import give_order
from wargus_lite.battle.rules.paths import Paths
from wargus_lite.battle.rules.step import play_step, restart
from wargus_lite.battle.types import UNDECIDED, Battle, Rows
from wargus_lite.common.jit import kernel, rule

PLAY, RESTART, LOOK = 0, 1, 2  # what `advance` does to a row before it observes it


class Workspace(NamedTuple):
    """What one thread needs of its own."""

    paths: Paths
    scratch: ObservationScratch
    agenda: np.ndarray  # (cycles, words) int64


class StepOutput(NamedTuple):
    """One side's view of a step. The first two are new each step; the rest are used again."""

    observation: np.ndarray  # (rows, agents, units, fields) float32
    action_mask: np.ndarray  # (rows, agents, actions) int8
    rewards: np.ndarray  # (rows, agents) float64
    masked: np.ndarray  # (rows, agents) int8: 1 if its action was masked
    alive: np.ndarray  # (rows, agents) bool
    ending: np.ndarray  # (3, rows) bool: terminated, truncated, won
    total_reward: np.ndarray  # (rows,) float64
    total_masked: np.ndarray  # (rows,) int64
    battle: np.ndarray  # (rows,) int64: a generated battle's number


class OutputBuffers:
    """The arrays of one side's outputs."""

    def __init__(self, rows: int, agents: int, units: int, actions: int) -> None:
        each = rows, agents
        self._views = (*each, units, FIELD_COUNT)
        self._masks = (*each, actions)
        self._reused = (
            *(np.zeros(each, kind) for kind in (np.float64, np.int8, np.bool_)),
            np.zeros((3, rows), np.bool_),
            *(np.zeros(rows, kind) for kind in (np.float64, np.int64, np.int64)),
        )

    def blank(self) -> StepOutput:
        fresh = np.empty(self._views, np.float32), np.empty(self._masks, np.int8)
        return tuple.__new__(StepOutput, fresh + self._reused)  # half the time of StepOutput(...)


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
        battle = battle_in(rows, row)
        playing = tasks[row] == PLAY
        if tasks[row] == RESTART:
            restart(battle)
        if playing:
            battle.status.events = 0
        for side in range(len(outputs)):
            _take_orders(battle, agents[side], actions[side], outputs[side], row, playing)
        if playing:
            play_step(battle, workspace.paths, workspace.agenda)
        for side in range(len(outputs)):
            _report(battle, agents[side], workspace.scratch, outputs[side], row, side)
        tasks[row] = RESTART if battle.status.over else PLAY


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
def _report(
    battle: Battle,
    agents: np.ndarray,
    scratch: ObservationScratch,
    output: StepOutput,
    row: int,
    side: int,
) -> None:
    if len(agents) == 0:
        return
    earned = 0.0
    masked = 0
    for agent in range(len(agents)):
        unit = battle.units[agents[agent]]
        in_episode = output.alive[row, agent] or (battle.rules.keep_dead and unit.present)
        output.rewards[row, agent] = unit.reward if in_episode else 0.0
        output.alive[row, agent] = unit.hit_points > 0
        earned = earned + output.rewards[row, agent]
        masked = masked + output.masked[row, agent]
    status = battle.status
    output.total_reward[row] = earned
    output.total_masked[row] = masked
    output.battle[row] = status.battle
    output.ending[0, row] = status.winner != UNDECIDED
    output.ending[1, row] = status.over and status.winner == UNDECIDED
    output.ending[2, row] = status.winner == side
    views = output.observation[row].reshape(len(agents), len(scratch.table))
    observe(battle, agents, scratch, views, output.action_mask[row])


@kernel
def describe_all(rows: Rows, scratch: ObservationScratch, side: int, tables: np.ndarray) -> None:
    for row in range(len(tables)):
        describe(battle_in(rows, row), side, tables[row], scratch.living)
