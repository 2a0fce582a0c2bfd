"""The compiled entry points, each over a range of rows."""

from typing import NamedTuple

import numpy as np

from wargus_lite.battle.board import battle_in
from wargus_lite.battle.observer import Sketch, describe, observe
from wargus_lite.battle.paths import Paths
from wargus_lite.battle.rules import give_order, play_step, restart
from wargus_lite.battle.types import UNDECIDED, Rows
from wargus_lite.compiled import kernel

PLAY, RESTART, LOOK = 0, 1, 2  # what `advance` does to a row before it observes it


class Workspace(NamedTuple):
    """What one thread needs of its own."""

    paths: Paths
    sketch: Sketch
    agenda: np.ndarray  # (cycles, words) int64


class Report(NamedTuple):
    """One side's view of a step."""

    observation: np.ndarray  # (rows, agents, units, fields) float32
    action_mask: np.ndarray  # (rows, agents, actions) int8
    rewards: np.ndarray  # (rows, agents) float64
    masked: np.ndarray  # (rows, agents) bool: its action was masked
    alive: np.ndarray  # (rows, agents) bool
    ending: np.ndarray  # (3, rows) bool: terminated, truncated, won


@kernel
def advance(
    rows: Rows,
    workspace: Workspace,
    tasks: np.ndarray,
    agents: tuple[np.ndarray, np.ndarray],
    actions: tuple[np.ndarray, np.ndarray],
    reports: tuple[Report, Report],
    first: int,
    last: int,
) -> None:
    """Do each row's task, then report to each side that has agents."""
    for row in range(first, last):
        battle = battle_in(rows, row)
        status, units = battle.status, battle.units
        if tasks[row] == RESTART:
            restart(battle)
        playing = tasks[row] == PLAY
        if playing:
            status.events = 0
        for side in range(2):
            report, ours = reports[side], agents[side]
            for agent in range(len(ours)):
                unit = units[ours[agent]]
                unit.reward = 0.0
                report.alive[row, agent] = acts = playing and unit.hit_points > 0
                legal = not acts or give_order(battle, ours[agent], actions[side][row, agent])
                report.masked[row, agent] = not legal
        if playing:
            play_step(battle, workspace.paths, workspace.agenda)
        for side in range(2):
            report, ours = reports[side], agents[side]
            if len(ours) == 0:
                continue
            for agent in range(len(ours)):
                unit = units[ours[agent]]
                in_episode = report.alive[row, agent] or battle.rules.keep_dead
                report.rewards[row, agent] = unit.reward if in_episode else 0.0
                report.alive[row, agent] = unit.hit_points > 0
            report.ending[0, row] = status.winner != UNDECIDED
            report.ending[1, row] = status.over and status.winner == UNDECIDED
            report.ending[2, row] = status.winner == side
            views = report.observation[row].reshape(len(ours), len(workspace.sketch.table))
            observe(battle, ours, workspace.sketch, views, report.action_mask[row])


@kernel
def describe_all(rows: Rows, sketch: Sketch, side: int, tables: np.ndarray) -> None:
    for row in range(len(tables)):
        describe(battle_in(rows, row), side, tables[row], sketch.living)
