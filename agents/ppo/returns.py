"""What the agents are paid for, what the central critic sees, and the advantages."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.jit import kernel

_SUMS = 5
STATE = 4 * _SUMS + 1
_FIELDS = "enemy", "speed", "hit_points", "max_hit_points", "damage", "range", "towers_covering"


class StateReader:
    def __init__(self, metadata: Mapping[str, Any]) -> None:
        fields = metadata["state_fields"]
        self._table = len(metadata["unit_names"]), len(fields)
        self._columns = tuple(np.uint64(fields.index(name)) for name in (*_FIELDS, "elapsed"))

    def __call__(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sums over each side's mobile units and buildings, and the team's lead in health."""
        if states.ndim == 2:  # the map follows the table
            states = states[:, : np.prod(self._table)].reshape(-1, *self._table)
        summary = np.zeros((len(states), STATE), np.float32)
        lead = np.zeros(len(states), np.float32)
        _summarise(states, self._columns, summary, lead)
        return summary, lead


@kernel
def _summarise(states: np.ndarray, columns: tuple, summary: np.ndarray, lead: np.ndarray) -> None:
    enemy, speed, hit_points, size, damage, reach, covered, elapsed = columns
    for team in range(len(states)):
        summary[team, -1] = 3 * states[team, 0, elapsed] - 1
        for unit in states[team]:
            if unit[hit_points]:
                sums = summary[team, _SUMS * (2 * int(unit[enemy]) + (unit[speed] > 0)) :]
                sums[0] += 0.25
                sums[1] += unit[hit_points] * unit[size]
                sums[2] += unit[hit_points] * unit[damage] ** 2
                sums[3] += 3 * unit[damage] ** 2 * unit[reach]
                sums[4] += unit[covered]
                lead[team] += unit[hit_points] * unit[size] * (1 - 2 * unit[enemy])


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
