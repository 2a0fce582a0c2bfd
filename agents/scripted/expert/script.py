"""Each unit's memory, its choice of a role, and the script as a policy."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.columns import columns_of
from agents.common.errors import InputError
from agents.common.jit import kernel, part
from agents.common.observation import check_rows, unit_tables
from agents.common.policy import Observation
from agents.common.scene import FIGURE, NONE, apart, legend_of, read
from agents.scripted.expert import footwork, line, tactics
from agents.scripted.expert.tactics import (
    ESCORT,
    GUARD,
    HEALER,
    LINE,
    MEMORY,
    ROLES,
    SIEGE,
    Tuning,
    Turn,
    building,
)

_NEAR_THE_KEEP, _FAR_FROM_IT = 7, 13.5  # tiles east or west


class Expert:
    """The script `expert`. Each unit reads only its own observation and its own memory.

    To see what a skill is worth, `heal=False` never heals, and `role="escort"` or `"guard"` gives
    all fighters that role where there is a building to keep.
    """

    def __init__(
        self, metadata: Mapping[str, Any], heal: bool = True, role: str | None = None
    ) -> None:
        if role not in (None, "escort", "guard"):
            raise InputError(f'role must be "escort", "guard" or None, not {role!r}')
        self._legend = legend_of(metadata, columns_of(metadata))
        self._siege = np.array(metadata["unit_is_siege"])
        self._skills = bool(heal), ROLES.index(role) if role else NONE
        self._tuning = Tuning()
        self._scratch = np.zeros(len(self._siege), FIGURE), footwork.new_footing()
        self._memory = np.zeros((0, len(self._siege)), MEMORY)  # by team and by the unit's own row
        self._places = np.zeros((0, 0, 0, 2), np.float32)
        self._roles = np.zeros(0, np.int64)

    def reset(self, rows: np.ndarray | None = None) -> None:
        if rows is None or np.size(rows) != len(self._memory):
            self._memory["age"] = 0
        else:
            self._memory["age"][np.ravel(rows)] = 0

    def __call__(self, observation: Observation) -> np.ndarray:
        tables, masks = unit_tables(observation, self._legend.columns)
        check_rows(tables, self._siege)
        shape = np.shape(observation["action_mask"])[:-1]
        teams = int(np.prod(shape[:-1]))
        if len(self._memory) != teams:
            units = len(self._siege)
            self._memory = np.zeros((teams, units), MEMORY)
            self._places = np.zeros((teams, units, units, 2), np.float32)
        side = footwork.SIDE * ("terrain" in observation)
        windows = np.ascontiguousarray(observation.get("terrain", ()), np.int8)
        seen = tables, masks, windows.reshape(len(tables), side, side)
        actions, self._roles = np.empty((2, len(tables)), np.int64)
        known = self._legend, self._siege, self._skills, self._tuning
        _play(seen, known, self._memory, self._places, self._scratch, actions, self._roles)
        return actions.reshape(shape)[()]

    def roles(self, observation: Observation) -> np.ndarray:
        """Each agent's role in the last call; empty for the dead."""
        return np.array([*ROLES, ""])[self._roles].reshape(
            np.shape(observation["action_mask"])[:-1]
        )


@kernel
def _play(
    seen: tuple,
    known: tuple,
    memories: np.ndarray,
    places: np.ndarray,
    scratch: tuple,
    actions: np.ndarray,
    roles: np.ndarray,
) -> None:
    tables, masks, windows = seen
    legend, siege, (heals, role), tuning = known
    units = tables.shape[1]
    for agent in range(len(tables)):
        team = agent // (len(tables) // len(memories))
        roles[agent] = NONE
        actions[agent] = masks[agent].argmax()
        if not tables[agent, actions[agent], legend.columns.alive]:
            continue
        figures = scratch[0][: read(tables[agent], legend, siege, scratch[0])]
        row = figures[0].row
        footwork.survey(windows[agent], masks[agent, units:], figures, scratch[1])
        first_move = units if masks.shape[1] > units else NONE
        turn = Turn(figures, scratch[1], memories[team, row], places[team, row], first_move, tuning)
        _recall(turn, role)
        action = _act(turn, heals)
        actions[agent] = row if action == NONE else action
        roles[agent] = turn.memory.role
        turn.memory.age += 1
        for index in range(len(figures)):
            turn.places[figures[index].row, 0] = figures[index].x
            turn.places[figures[index].row, 1] = figures[index].y


@part
def _act(turn: Turn, heals: bool) -> int:
    figures = turn.figures
    role = turn.memory.role
    goal = building(figures, True)
    keep = building(figures, False)
    if role == SIEGE:
        action = tactics.bombard(turn, goal)
        return action if action != NONE else tactics.fight(turn, np.inf, False)
    action = tactics.heal(turn) if heals else NONE
    if action == NONE:
        action = tactics.evade(turn)
    if action != NONE:
        return action
    if role == GUARD and keep != NONE:
        return tactics.guard(turn, figures[keep])
    if goal != NONE:
        return tactics.escort(turn, figures[goal])
    return line.hold_the_line(turn)


@part
def _recall(turn: Turn, role: int) -> None:
    """Bring the memory up to date. It starts afresh if no step could have led here."""
    me = turn.figures[0]
    memory = turn.memory
    stake = 0.0  # what is left of the buildings, which are always in sight and never mend
    for index in range(1, len(turn.figures)):
        stake += turn.figures[index].health * (turn.figures[index].speed == 0)
    leapt = max(abs(me.x - memory.x), abs(me.y - memory.y)) > np.ceil(me.speed) + 0.25
    if memory.age == 0 or leapt or me.rate != memory.rate or stake > memory.stake + 0.5:
        memory.age = memory.idle = memory.ford_x = 0
        memory.siege_unseen = 4
        memory.siege_x = me.x
        memory.siege_y = me.y
        memory.role = _choose_role(turn, role)
        turn.places[:] = -1
    memory.x = me.x
    memory.y = me.y
    memory.rate = me.rate
    memory.stake = stake
    memory.siege_unseen += 1
    memory.siege_stuck = False
    nearest = np.inf
    for index in range(1, len(turn.figures)):
        other = turn.figures[index]
        if other.siege and not other.enemy and other.gap < nearest:
            nearest = other.gap
            still = apart(other, turn.places[other.row, 0], turn.places[other.row, 1]) < 0.5
            memory.siege_stuck = still and other.cooldown == 0
            memory.siege_unseen = 0
            memory.siege_x = other.x
            memory.siege_y = other.y


@part
def _choose_role(turn: Turn, given: int) -> int:
    """Those who start by the keep guard it. Of a camp between the fronts, the nearest do."""
    figures = turn.figures
    me = figures[0]
    if me.siege or me.heal_range:
        return SIEGE if me.siege else HEALER
    if building(figures, True) == NONE:
        return LINE
    if building(figures, False) == NONE:
        return ESCORT
    if given != NONE:
        return given
    keep = figures[building(figures, False)]
    out = fighters = nearer = 0.0
    for index in range(len(figures)):
        other = figures[index]
        if not other.enemy and other.speed and not other.siege:
            fighters += 1
            out += abs(other.x - keep.x)
            lead = apart(me, keep.x, keep.y) - apart(other, keep.x, keep.y)
            nearer += lead + 1e-3 * (me.row - other.row) > 0
    if _NEAR_THE_KEEP < out / fighters < _FAR_FROM_IT:
        return GUARD if nearer < round(turn.tuning.guard_share * fighters) else ESCORT
    return GUARD if out / fighters <= _NEAR_THE_KEEP else ESCORT
