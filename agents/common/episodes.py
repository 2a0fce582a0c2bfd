"""Telling from a battle's observations alone that a row has begun a new episode."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.common.columns import Columns, columns_of
from agents.common.forms import is_shared, shared_arrays
from agents.common.jit import kernel, part
from agents.common.observation import unit_tables
from agents.common.policy import Observation


class _Battle(NamedTuple):
    width: float
    height: float
    half_speed: float
    fog: bool
    late: np.ndarray  # (units,) bool: it may arrive during an episode
    healing: bool


class EpisodeStarts:
    """Lets a policy with memory play in a loop that never calls its `reset`.

    A row has begun anew if nobody in it is hurt or fighting, and no step could have led there from
    the last observation: a unit has come back, has other figures or more hit points, or has leapt.
    So it misses only a restart that changes nothing but a stride or two.
    """

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._columns = columns_of(metadata)
        width, height = map(float, metadata["map_size"])
        half_speed = metadata["observation_halves"]["speed"]
        fog = bool(metadata["fog"])
        late = np.array(metadata.get("unit_may_arrive", ()), bool)
        healing = "healing" in metadata["observation_fields"]
        self._battle = _Battle(width, height, half_speed, fog, late, healing)
        self._last = np.zeros(0, np.float32)

    def __call__(self, observation: Observation) -> np.ndarray:
        """A boolean for each row, or just one for a single team. At first, all are true."""
        shared = is_shared(observation)
        *rows, agents, _ = np.shape(observation["action_mask"])
        if shared and not self._battle.fog and np.ndim(observation["units"]) == len(rows) + 2:
            teams = shared_arrays(observation, self._columns)[0][:, None]
        else:
            tables, _ = unit_tables(observation, self._columns)
            teams = tables.reshape(-1, agents, *tables.shape[1:])
        first = self._last.shape != teams[:, 0].shape
        if first:
            self._last = np.zeros_like(teams[:, 0])
        began = np.empty(len(teams), bool)
        _compare(teams, self._last, self._columns, self._battle, began)
        return (began | first).reshape(rows)


@kernel
def _compare(
    teams: np.ndarray, last: np.ndarray, columns: Columns, battle: _Battle, began: np.ndarray
) -> None:
    """`last` holds each unit as some agent last saw it, and is brought up to date."""
    for row in range(len(teams)):
        untouched = True
        impossible = False
        for unit in range(teams.shape[2]):
            agent = 0
            while agent < teams.shape[1] - 1 and not teams[row, agent, unit, columns.alive]:
                agent += 1
            now = teams[row, agent, unit]
            if now[columns.alive]:
                untouched &= now[columns.hit_points] == 1
                untouched &= now[columns.attackers] + now[columns.cooldown] == 0
                late = unit < len(battle.late) and battle.late[unit]
                if last[row, unit, columns.alive] or not late:
                    impossible |= _cannot_follow(last[row, unit], now, columns, battle)
            for column in range(len(now)):
                last[row, unit, column] = now[column]
        began[row] = untouched & impossible


@part
def _cannot_follow(before: np.ndarray, now: np.ndarray, columns: Columns, battle: _Battle) -> bool:
    if not before[columns.alive]:
        return not (battle.fog and now[columns.enemy] > 0 and now[columns.speed] > 0)
    for figure in columns.max_hit_points, columns.speed, columns.damage, columns.attack_rate:
        if now[figure] != before[figure]:
            return True
    across = abs(now[columns.x] - before[columns.x]) * battle.width
    down = abs(now[columns.y] - before[columns.y]) * battle.height
    stride = battle.half_speed * now[columns.speed] / (1 - now[columns.speed])
    leapt = max(across, down) > np.ceil(stride) + 0.25
    healable = battle.healing and now[columns.speed] > 0
    return leapt or (now[columns.hit_points] > before[columns.hit_points] and not healable)
