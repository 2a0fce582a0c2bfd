"""Each unit's memory, its choice of a role, and the script as a policy."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.errors import InputError
from agents.common.jit import kernel, part
from agents.common.observation.reader import Reader, View
from agents.common.observation.unit_view import NONE, UNIT_VIEW, distance_to, list_in_sight
from agents.common.policy import Observation, episode_starts
from agents.scripted.expert import convoy, footwork, line, tactics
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

    Args:
        metadata: The battle's.
        heal: With False it never heals, which shows what healing is worth.
        role: "escort" or "guard" gives all fighters that role, where there is a building to keep.
        reassign: In a convoy, other roles for the units that it would make an "escort", a
            "rearguard" or a "flanker". `{"flanker": {"escort": 0.5, "rearguard": 0.5}}` divides
            the flankers equally between the other two.
    """

    def __init__(
        self,
        metadata: Mapping[str, Any],
        heal: bool = True,
        role: str | None = None,
        reassign: Mapping[str, Mapping[str, float]] | None = None,
    ) -> None:
        if role not in (None, "escort", "guard"):
            raise InputError(f'role must be "escort", "guard" or None, not {role!r}')
        self._read = Reader(metadata)
        self._units = units = len(metadata["unit_is_siege"])
        given = ROLES.index(role) if role else NONE
        self._skills = bool(heal), given, convoy.reassignment(reassign or {})
        self._tuning = Tuning()
        self._scratch = np.zeros(units, UNIT_VIEW), footwork.new_footing()
        self._memory = np.zeros((0, units), MEMORY)  # by team and by the unit's own row
        self._places = np.zeros((0, 0, 0, 2), np.float32)
        self._roles = np.zeros(0, np.int64)

    def reset(self, rows: np.ndarray | None = None) -> None:
        if rows is None or np.size(rows) != len(self._memory):
            self._memory["age"] = 0
        else:
            self._memory["age"][np.ravel(rows)] = 0

    def __call__(self, observation: Observation) -> np.ndarray:
        view = self._read(observation)
        shape = np.shape(observation["action_mask"])[:-1]
        teams = episode_starts(observation).size
        if len(self._memory) != teams:
            self._memory = np.zeros((teams, self._units), MEMORY)
            self._places = np.zeros((teams, self._units, self._units, 2), np.float32)
        elapsed = np.ascontiguousarray(observation["elapsed"], np.float32).reshape(len(view.table))
        actions, self._roles = np.empty((2, len(view.table)), np.int64)
        known, kept = (self._skills, self._tuning), (self._memory, self._places)
        _play(view, elapsed, known, kept, self._scratch, actions, self._roles)
        return actions.reshape(shape)[()]

    def roles(self, observation: Observation) -> np.ndarray:
        """Each agent's role in the last call; empty for the dead."""
        return np.array([*ROLES, ""])[self._roles].reshape(
            np.shape(observation["action_mask"])[:-1]
        )


@kernel
def _play(
    view: View,
    elapsed: np.ndarray,
    known: tuple,
    kept: tuple,
    scratch: tuple,
    actions: np.ndarray,
    roles: np.ndarray,
) -> None:
    (heals, role, reassignment), tuning = known
    memories, places = kept
    units = view.units.shape[1]
    for agent in range(len(actions)):
        team = agent // (len(actions) // len(memories))
        roles[agent] = NONE
        actions[agent] = row = view.own_row[agent]
        if elapsed[agent] == 0:
            _forget(memories[team], row if view.alive[agent] else NONE)
        if not view.alive[agent]:
            continue
        in_sight = scratch[0][: list_in_sight(view, agent, scratch[0])]
        footwork.survey(view.terrain[agent], view.masks[agent, units:], in_sight, scratch[1])
        first_move = units if view.masks.shape[1] > units else NONE
        turn = Turn(
            in_sight, scratch[1], memories[team, row], places[team, row], first_move, tuning
        )
        _recall(turn, role, reassignment)
        action = convoy.act(turn) if turn.memory.in_convoy else _act(turn, heals)
        actions[agent] = row if action == NONE else action
        roles[agent] = turn.memory.role
        turn.memory.age += 1
        turn.memory.elapsed = elapsed[agent]
        for index in range(len(in_sight)):
            turn.places[in_sight[index].row, 0] = in_sight[index].x
            turn.places[in_sight[index].row, 1] = in_sight[index].y


@part
def _forget(memories: np.ndarray, row: int) -> None:
    """At an episode's start: its own memory, and what is left of the last episode in any other."""
    for other in range(len(memories)):
        if other == row or memories[other].elapsed > 0:
            memories[other].age = memories[other].elapsed = 0


@part
def _act(turn: Turn, heals: bool) -> int:
    in_sight = turn.in_sight
    role = turn.memory.role
    goal = building(in_sight, True)
    keep = building(in_sight, False)
    if role == SIEGE:
        action = tactics.bombard(turn, goal)
        return action if action != NONE else tactics.fight(turn, np.inf, False)
    action = tactics.heal(turn) if heals else NONE
    if action == NONE:
        action = tactics.evade(turn)
    if action != NONE:
        return action
    if role == GUARD and keep != NONE:
        return tactics.guard(turn, in_sight[keep])
    if goal != NONE:
        return tactics.escort(turn, in_sight[goal])
    return line.hold_the_line(turn)


@part
def _recall(turn: Turn, role: int, reassignment: np.ndarray) -> None:
    """Bring the memory up to date. A unit takes its role when it first acts."""
    me = turn.in_sight[0]
    memory = turn.memory
    if memory.age == 0:
        memory.idle = memory.ford_x = 0
        memory.siege_unseen = 4
        memory.siege_x = me.x
        memory.siege_y = me.y
        memory.in_convoy = convoy.is_convoy(turn.in_sight)
        memory.role = (
            convoy.choose_role(turn, reassignment) if memory.in_convoy else _choose_role(turn, role)
        )
        turn.places[:] = -1
    memory.siege_unseen += 1
    memory.siege_stuck = False
    nearest = np.inf
    for index in range(1, len(turn.in_sight)):
        other = turn.in_sight[index]
        if other.siege and not other.enemy and other.distance < nearest:
            nearest = other.distance
            still = distance_to(other, turn.places[other.row, 0], turn.places[other.row, 1]) < 0.5
            memory.siege_stuck = still and other.cooldown == 0
            memory.siege_unseen = 0
            memory.siege_x = other.x
            memory.siege_y = other.y


@part
def _choose_role(turn: Turn, given: int) -> int:
    """Those who start by the keep guard it. Of a camp between the fronts, the nearest do."""
    in_sight = turn.in_sight
    me = in_sight[0]
    if me.siege or me.heal_range:
        return SIEGE if me.siege else HEALER
    if building(in_sight, True) == NONE:
        return LINE
    if building(in_sight, False) == NONE:
        return ESCORT
    if given != NONE:
        return given
    keep = in_sight[building(in_sight, False)]
    out = fighters = nearer = 0.0
    for index in range(len(in_sight)):
        other = in_sight[index]
        if not other.enemy and other.speed and not other.siege:
            fighters += 1
            out += abs(other.x - keep.x)
            lead = distance_to(me, keep.x, keep.y) - distance_to(other, keep.x, keep.y)
            nearer += lead + 1e-3 * (me.row - other.row) > 0
    if _NEAR_THE_KEEP < out / fighters < _FAR_FROM_IT:
        return GUARD if nearer < round(turn.tuning.guard_share * fighters) else ESCORT
    return GUARD if out / fighters <= _NEAR_THE_KEEP else ESCORT
