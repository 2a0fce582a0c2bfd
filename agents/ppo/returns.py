"""What the agents are paid for, what the central critic sees, and the advantages."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np

from agents.common.jit import kernel
from agents.ppo.settings import Settings

_SUMS, _HEALTH = 5, 1
STATE = 4 * _SUMS + 3  # then the time, and the damage to each side's objectives
_TIME, _HOME, _GOAL = range(4 * _SUMS, STATE)
_FIELDS = "enemy objective speed hit_points max_hit_points damage range towers_covering elapsed"


class StateReader:
    """Reads every state of a batch of battles, in order."""

    def __init__(self, metadata: Mapping[str, Any], rows: int, settings: Settings) -> None:
        fields = metadata["state_fields"]
        self._table = len(metadata["unit_names"]), len(fields)
        self._columns = tuple(np.uint64(fields.index(name)) for name in _FIELDS.split())
        self._settings = settings
        self._objectives = np.zeros((rows, 2, self._table[0]), np.float32)

    def __call__(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the critic sees, and the team's score, whose changes it is paid."""
        if states.ndim == 2:  # the map follows the table
            states = states[:, : prod(self._table)].reshape(-1, *self._table)
        summary = np.zeros((len(states), STATE), np.float32)
        lead = np.zeros(len(states), np.float32)
        _summarise(states, self._columns, self._objectives, summary, lead)
        settings = self._settings
        damage = settings.goal_reward * summary[:, _GOAL] - settings.home_cost * summary[:, _HOME]
        return summary, settings.health_reward * lead + damage


class TeamRewards:
    """What the whole team is paid in each step of a batch of battles.

    Attributes:
        summary: What the critic sees of the last states.
        lost: The rows that have just ended without a win.
    """

    def __init__(self, metadata: Mapping[str, Any], settings: Settings, states: np.ndarray) -> None:
        self._read = StateReader(metadata, len(states), settings)
        self._health_reward = settings.health_reward
        self.begin(states)

    def begin(self, states: np.ndarray) -> None:
        self.summary, self._score = self._read(states)

    def __call__(self, over: np.ndarray, infos: Mapping[str, Any]) -> np.ndarray:
        before = self._score
        self.begin(infos["state"])
        # A loss costs the survivors too. Otherwise it would pay to give up, or to hide.
        self.lost = over & ~infos["won"]
        survivors = self.summary[:, _HEALTH] + self.summary[:, _SUMS + _HEALTH]
        return infos["won"] + self._score - before - self.lost * self._health_reward * survivors


@kernel(fastmath=True)
def _summarise(
    states: np.ndarray, columns: tuple, objectives: np.ndarray, out: np.ndarray, lead: np.ndarray
) -> None:
    """`objectives` keeps the size of each that the episode has had, since a dead one's row is 0."""
    enemy, objective, speed, health, size, damage, reach, covered, elapsed = columns
    for team in range(len(states)):
        summary = out[team]
        summary[_TIME] = 3 * states[team, 0, elapsed] - 1
        if states[team, 0, elapsed] == 0:
            objectives[team] = 0
        for row in range(states.shape[1]):
            unit = states[team, row]
            if not unit[health]:
                continue
            side = int(unit[enemy])
            first = _SUMS * (2 * side + (unit[speed] > 0))  # each side's buildings, and its units
            summary[first] += 0.25
            summary[first + _HEALTH] += unit[health] * unit[size]
            summary[first + 2] += unit[health] * unit[damage] ** 2
            summary[first + 3] += 3 * unit[damage] ** 2 * unit[reach]
            summary[first + 4] += unit[covered]
            lead[team] += unit[health] * unit[size] * (1 - 2 * side)
            if unit[objective]:
                objectives[team, side, row] = unit[size] / (1 - unit[size])
                summary[_HOME + side] += unit[health] * objectives[team, side, row]
        for side in range(2):
            whole = objectives[team, side].sum()
            summary[_HOME + side] = 1 - summary[_HOME + side] / whole if whole else 0


@kernel
def estimate_advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    acting: np.ndarray,
    ended: np.ndarray,
    discount: float,
    decay: float,
    out: np.ndarray,
) -> None:
    """GAE over (steps, teams, agents). `values`, `acting` and `out` have one step more.

    An agent that dies takes the survivors' mean future, since it still wins or loses with them.
    """
    for step in range(len(rewards) - 1, -1, -1):
        for team in range(rewards.shape[1]):
            future = values[step + 1, team], out[step + 1, team]
            survivors = theirs = 0.0
            for agent in range(rewards.shape[2]):
                if acting[step + 1, team, agent]:
                    survivors += 1
                    theirs += future[0][agent] + decay * future[1][agent]
            for agent in range(rewards.shape[2]):
                ahead = theirs / max(survivors, 1)
                if acting[step + 1, team, agent]:
                    ahead = future[0][agent] + decay * future[1][agent]
                ahead *= discount * (not ended[step, team])
                out[step, team, agent] = (
                    rewards[step, team, agent] + ahead - values[step, team, agent]
                )
