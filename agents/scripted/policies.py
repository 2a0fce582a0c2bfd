"""The scripts. Each unit decides alone, from its own observation."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.common.columns import Columns, columns_of
from agents.common.errors import InputError
from agents.common.jit import kernel, part
from agents.common.observation import check_rows, unit_tables
from agents.scripted.expert.script import Expert

SCRIPTS = {
    "roles": "fighters on the mobile defenders; ballistas on the towers, then the mill",
    "unfocused": "as roles, but fighters pick any enemy at random each step",
    "scattered": "as roles, but fighters pick a mobile defender at random each step",
    "nearest": "everyone on the nearest enemy",
    "weakest": "everyone on the enemy with the fewest hit points",
    "mill": "everyone straight for the objective",
    "random": "any legal action",
    "expert": "the families' reference: it kites, heals, holds fords and splits its roles",
}
_ROLES, _UNFOCUSED, _SCATTERED, _NEAREST, _WEAKEST, _MILL, _RANDOM, _EXPERT = range(len(SCRIPTS))
_WOUND_TILES = 4.0  # how much further a fighter goes for a nearly dead enemy than a fresh one
_SAFETY_TILES = 4.0  # an escort stops this far outside a tower's range
_CORNERED_COST = 9.0  # a defender this close is fought even under its towers
_NONE = -1


class _Scales(NamedTuple):
    distance: float
    hit_points: float


class Script:
    """A hand-written policy, by its name in `SCRIPTS`, for the battle that has this metadata.

    It maps one agent's, a team's or a batch's observation to actions.
    """

    def __init__(self, name: str, metadata: Mapping[str, Any], seed: int = 0) -> None:
        if name not in SCRIPTS:
            raise InputError(f"unknown script {name!r}; choose from {', '.join(SCRIPTS)}")
        self._kind = list(SCRIPTS).index(name)
        self._columns = columns_of(metadata)
        halves = metadata["observation_halves"]
        self._scales = _Scales(halves["distance"], halves["max_hit_points"])
        self._fog = bool(metadata["fog"])
        self._siege = np.array(metadata["unit_is_siege"])
        self._random = np.random.default_rng(seed)
        self._expert = Expert(metadata) if self._kind == _EXPERT else None

    def for_battle(self, metadata: Mapping[str, Any]) -> "Script":
        """This script, or a copy of it if the battle has other units."""
        if self._expert:
            return Script("expert", metadata)
        if self._siege.tolist() == list(metadata["unit_is_siege"]):
            return self
        other = copy.copy(self)
        other._siege = np.array(metadata["unit_is_siege"])
        other._fog = bool(metadata["fog"])
        return other

    def reset(self, rows: np.ndarray | None = None) -> None:
        if self._expert:
            self._expert.reset(rows)

    def roles(self, observation: Mapping[str, Any]) -> np.ndarray | None:
        return self._expert.roles(observation) if self._expert else None

    def __call__(self, observation: Mapping[str, Any]) -> np.ndarray:
        if self._expert:
            return self._expert(observation)
        tables, masks = unit_tables(observation, self._columns)
        chance = self._kind in (_UNFOCUSED, _SCATTERED, _RANDOM)
        draws = self._random.random(len(tables)) if chance else np.zeros(len(tables))
        actions = np.empty(len(tables), np.int64)
        if self._kind == _RANDOM:
            _any_legal(masks, draws, actions)
        else:
            if self._kind <= _SCATTERED:
                check_rows(tables, self._siege)
            known = self._columns, self._scales, self._siege, self._fog
            _choose(self._kind, tables, *known, draws, actions, masks)
        return actions.reshape(np.shape(observation["action_mask"])[:-1])[()]


@kernel
def _any_legal(masks: np.ndarray, draws: np.ndarray, actions: np.ndarray) -> None:
    for observer in range(len(masks)):
        legal = 0
        for action in range(masks.shape[1]):
            legal += masks[observer, action]
        skip = int(draws[observer] * legal)
        passed = 0
        chosen = 0
        for action in range(masks.shape[1]):
            passed += masks[observer, action]
            chosen += passed <= skip
        actions[observer] = chosen


@kernel
def _choose(
    kind: int,
    tables: np.ndarray,
    columns: Columns,
    scales: _Scales,
    siege: np.ndarray,
    fog: bool,
    draws: np.ndarray,
    actions: np.ndarray,
    masks: np.ndarray,
) -> None:
    for observer in range(len(tables)):
        table = tables[observer]
        me = 0
        legal = 0
        for row in range(len(table)):
            legal += masks[observer, row]
            me += row * masks[observer, row]
        if legal == 1:  # it can only hold, so `me` is its own row
            actions[observer] = me
        elif kind <= _SCATTERED:
            actions[observer] = _play_role(
                kind, table, columns, scales, siege, fog, draws[observer]
            )
        else:
            actions[observer] = _role_blind(kind, table, columns, scales)


@part
def _unscaled(value: float, half: float) -> float:
    return half * value / (1 - value)


@part
def _role_blind(kind: int, table: np.ndarray, columns: Columns, scales: _Scales) -> int:
    best = 0
    lowest = np.inf
    for row in range(len(table)):
        cost = table[row, columns.distance] + 0.0  # below 1, so it only breaks the others' ties
        if kind == _WEAKEST:
            full = _unscaled(table[row, columns.max_hit_points], scales.hit_points)
            cost += round(table[row, columns.hit_points] * full)
        elif kind == _MILL:
            cost += 1 - table[row, columns.objective]
        if table[row, columns.self]:
            cost = 1e9
        elif not table[row, columns.enemy]:
            continue
        if cost < lowest:
            best = row
            lowest = cost
    return best


@part
def _play_role(
    kind: int,
    table: np.ndarray,
    columns: Columns,
    scales: _Scales,
    siege: np.ndarray,
    fog: bool,
    draw: float,
) -> int:
    me = mobile = tower = objective = _NONE
    covered = _NONE  # a mobile enemy under a tower's protection
    mobile_cost = covered_cost = tower_distance = objective_distance = np.inf
    siege_lives = fog  # out of sight, it is taken to be alive
    for row in range(len(table)):
        distance = table[row, columns.distance]
        if not table[row, columns.enemy]:
            siege_lives |= siege[row] & (table[row, columns.alive] > 0)
            me = row if table[row, columns.self] else me
        elif table[row, columns.speed]:
            cost = _unscaled(distance, scales.distance)
            cost += _WOUND_TILES * table[row, columns.hit_points]
            if table[row, columns.towers_covering] and cost > _CORNERED_COST:
                if cost < covered_cost:
                    covered = row
                    covered_cost = cost
            elif cost < mobile_cost:
                mobile = row
                mobile_cost = cost
        elif table[row, columns.damage]:
            if distance < tower_distance:
                tower = row
                tower_distance = distance
        elif table[row, columns.objective] and distance < objective_distance:
            objective = row
            objective_distance = distance
    if mobile == _NONE and not siege_lives:
        mobile = covered
    building = tower if tower != _NONE else objective
    if siege[me]:
        return building if building != _NONE else mobile if mobile != _NONE else me
    if mobile != _NONE:
        return mobile if kind == _ROLES else _any_enemy(table, columns, kind == _SCATTERED, draw)
    if tower != _NONE and siege_lives:
        margin = _unscaled(tower_distance, scales.distance)
        margin -= _unscaled(table[tower, columns.range], scales.distance)
        return tower if margin > _SAFETY_TILES + 0.5 else me
    return building if building != _NONE else me


@part
def _any_enemy(table: np.ndarray, columns: Columns, mobile_only: bool, draw: float) -> int:
    chosen = seen = 0
    for row in range(len(table)):
        if table[row, columns.enemy] and (table[row, columns.speed] or not mobile_only):
            seen += 1
            draw *= seen  # reservoir sampling, from the digits of one draw
            if draw < 1:
                chosen = row
            draw %= 1
    return chosen
