"""Each option's indicators: what kind it is in the unit's situation, and what it would do."""

from collections.abc import Mapping
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np

from agents.common.jit import kernel, part
from agents.common.observation.headings import EAST, HEADINGS, SOUTH, room
from agents.common.observation.reader import Reader, View
from agents.common.observation.unit_view import (
    UNIT_VIEW,
    UnitView,
    distance_to,
    list_in_sight,
    under_towers,
)
from agents.features.bearings import (
    BEARINGS,
    FORD,
    FRIEND,
    GOAL,
    HOME,
    LANDMARKS,
    SIEGE,
    THREAT,
    Bearings,
    band,
    take_bearings,
)
from agents.features.linear import Active
from agents.features.targets import QUANTITIES, BattleFeatures

_KINDS = _HOLD, _MOVE, _FRIEND, _OWN_BUILDING, _ENEMY, _TOWER, _BUILDING = range(7)
# Each table has an indicator for every combination of its factors, of which these are the levels.
_TABLES = {
    "kind": (len(_KINDS),),
    "in danger": (len(_KINDS), 5, 2, 3),
    "by the engine": (len(_KINDS), 6, 5),
    "by the goal": (len(_KINDS), 4, 2, 2, 2),
    "by home": (len(_KINDS), 5, 5),
    "in the way": (len(_KINDS), 3, 2, 2, 2),
    "by a ford": (len(_KINDS), 16, 2),
    "on the way": (len(_KINDS), 8, 3),
    "rank": (3, 2, 2, 2),
    "chase": (7, 2, 2, 2),
    "leash": (7, 5),
    "shot": (2, 2, 2, 2, 2),
    "tower": (2, 2, 2, 2),
    "cure": (2, 4, 2),
    "flight": (5, 5, 2),
    "homeward": (5, 5),
    "to the engine": (5, 6, 2),
    "to the goal": (5, 4),
    "to friends": (5, 5),
    "to a ford": (5, 16),
    "under towers": (2, 2),
    "room": (5, 2),
    "compass at home": (HEADINGS, 5, 2),
    "compass on the way": (HEADINGS, 8, 2),
    "compass in a fight": (HEADINGS, 5),
    "none": (1,),
}
*_STARTS, _SIZE = accumulate(map(prod, _TABLES.values()), initial=BattleFeatures.size)
(
    _KIND, _IN_DANGER, _BY_ENGINE, _BY_GOAL, _BY_HOME, _IN_THE_WAY, _BY_FORD, _ON_THE_WAY,
    _RANK, _CHASE, _LEASH, _SHOT, _TOWER_SHOT, _CURE,
    _FLIGHT, _HOMEWARD, _TO_ENGINE, _TO_GOAL, _TO_FRIENDS, _TO_FORD, _UNDER_TOWERS, _ROOM,
    _COMPASS_HOME, _COMPASS_WAY, _COMPASS_FIGHT, _NONE,
) = _STARTS  # fmt: skip
_PAPER, _OWN, _SHARED = len(QUANTITIES), 4, 8  # an option's slots, in this order


class TacticalFeatures:
    """The paper's indicators first, so that with zeros for the rest a policy aims as it did."""

    size = _SIZE
    active = _PAPER + _OWN + _SHARED
    definition = repr((_TABLES, 1))  # raise the number when an indicator changes its meaning
    moving = _KIND + _MOVE  # the indicator that every move has

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._read = Reader(metadata)
        self._targets = BattleFeatures(metadata)
        self._scratch = (
            np.zeros(len(metadata["unit_is_siege"]), UNIT_VIEW),
            np.zeros(1, BEARINGS),
            np.zeros((len(LANDMARKS), HEADINGS)),
        )

    def __call__(self, observation: Any) -> Active:
        view = self._read(observation)
        indices = np.empty((*view.masks.shape, self.active), np.uint16)
        _expand(view, self._targets(view).indices, self._scratch, indices)
        return Active(view.masks, indices, None)


@kernel
def _expand(view: View, paper: np.ndarray, scratch: tuple, indices: np.ndarray) -> None:
    found = scratch[1][0]
    rows = len(scratch[0])
    for observer in range(len(indices)):
        options, window = indices[observer], view.terrain[observer]
        options[view.own_row[observer]] = _NONE
        if not view.alive[observer]:
            continue
        in_sight = scratch[0][: list_in_sight(view, observer, scratch[0])]
        take_bearings(in_sight, window, found)
        for index in range(len(in_sight)):
            row = in_sight[index].row
            active = options[row]
            for slot in range(_PAPER + _OWN):
                active[slot] = paper[observer, row, slot] if slot < _PAPER else _NONE
            kind = _of_a_target(in_sight, index, found, active[_PAPER:])
            _in_its_situation(kind, in_sight[0], found, active[_PAPER + _OWN :])
        if len(options) > rows:
            _of_the_moves(in_sight, window, found, scratch[2], options[rows:])


@part
def _in_its_situation(kind: int, me: UnitView, found: Bearings, active: np.ndarray) -> None:
    close = (found.siege > 0) + (0 < found.siege < 4)
    active[0] = _KIND + kind
    active[1] = _IN_DANGER + ((kind * 5 + found.threat) * 2 + (me.attackers > 0)) * 3 + found.hurt
    active[2] = _BY_ENGINE + (kind * 6 + found.siege) * 5 + found.lead
    active[3] = (
        _BY_GOAL + (kind * 4 + found.goal) * 8 + _bits(found.exposed, found.barred, me.covered)
    )
    active[4] = _BY_HOME + (kind * 5 + found.home) * 5 + found.threat
    active[5] = (
        _IN_THE_WAY + (kind * 3 + close) * 8 + _bits(found.passage, found.firing, found.exposed)
    )
    active[6] = _BY_FORD + (kind * 16 + found.ford) * 2 + (found.distance[THREAT] > 6)
    active[7] = (
        _ON_THE_WAY + (kind * 8 + found.remote) * 3 + (found.threat > 0) + (found.threat > 2)
    )


@part
def _bits(first: Any, second: Any, third: Any) -> int:
    return 4 * first + 2 * second + third


@part
def _of_a_target(in_sight: np.ndarray, index: int, found: Bearings, active: np.ndarray) -> int:
    """Returns its kind."""
    me, other = in_sight[0], in_sight[index]
    if not index:
        return _HOLD
    if not other.enemy:
        if other.speed and me.heal_range and not other.siege:
            active[0] = _CURE + _cure(in_sight, other)
        return _FRIEND if other.speed else _OWN_BUILDING
    kind = _enemy_kind(other)
    nearest = softest = True
    among_friends = menace = False
    for rival in range(len(in_sight)):
        third = in_sight[rival]
        if not third.enemy:
            way = distance_to(third, other.x, other.y)
            among_friends |= way < 2
            precious = (third.siege or third.objective) and third.attackers > 0
            menace |= precious and way < other.range + 1 + (third.speed == 0)
        elif rival != index and _enemy_kind(third) == kind:
            nearest &= third.distance >= other.distance
            as_near = max(third.distance, me.range) <= max(other.distance, me.range)
            softest &= not (
                as_near and (_toughness(me, third), rival) < (_toughness(me, other), index)
            )
    within = other.distance <= me.range
    active[0] = _RANK + (kind - _ENEMY) * 8 + _bits(nearest, softest, within)
    if kind == _ENEMY:
        beyond = band(other.distance - me.range, (0.5, 1.5, 2.5, 3.5, 4.5, 6.5))
        active[1] = _CHASE + beyond * 8 + _bits(menace, other.covered, me.attackers > 0)
        active[2] = _LEASH + beyond * 5 + found.home
        fighting = 2 * _bits(among_friends, other.siege, other.cooldown > 0) + (
            other.distance < 3.5
        )
        active[3] = _SHOT + fighting * 2 + within
    elif kind == _TOWER:
        by_goal = found.goal > 0 and distance_to(other, found.x[GOAL], found.y[GOAL]) < 9
        active[1] = (
            _TOWER_SHOT
            + _bits(by_goal, found.goal == 1, other.distance <= other.range) * 2
            + within
        )
    return kind


@part
def _enemy_kind(other: UnitView) -> int:
    return _ENEMY if other.speed else _TOWER if other.damage else _BUILDING


@part
def _toughness(me: UnitView, other: UnitView) -> float:
    """How long it takes to kill, for the harm that it does."""
    blow = max(me.damage - other.armor, me.damage / 2, 1)
    return other.hit_points / blow / max(other.damage * other.attack_rate, 1)


@part
def _cure(in_sight: np.ndarray, other: UnitView) -> int:
    me = in_sight[0]
    neediest = True
    for index in range(1, len(in_sight)):
        third = in_sight[index]
        if not third.enemy and third.speed and third.distance <= me.heal_range:
            neediest &= third.health >= other.health
    cure = min(me.healing, other.hit_points / other.health - other.hit_points)
    return ((other.distance <= me.heal_range) * 4 + band(cure, (5.0, 15.0, 25.0))) * 2 + neediest


@part
def _of_the_moves(
    in_sight: np.ndarray, window: np.ndarray, found: Bearings, left: np.ndarray, moves: np.ndarray
) -> None:
    """`left` takes how far each heading leaves it from each landmark, or from all the threats."""
    me = in_sight[0]
    for heading in range(HEADINGS):
        free = _room(in_sight, window, heading)
        stride = min(free, np.ceil(me.speed))
        x, y = me.x + EAST[heading] * stride, me.y + SOUTH[heading] * stride
        covered = under_towers(in_sight, x, y)
        penalty = 0 if free and not covered else 100
        for kind in range(len(left)):
            way = np.sqrt((found.x[kind] - x) ** 2 + (found.y[kind] - y) ** 2)
            left[kind, heading] = penalty + (_danger(in_sight, x, y) if kind == THREAT else way)
        active = moves[heading]
        active[: _PAPER + _OWN] = _NONE
        active[0] = _UNDER_TOWERS + 2 * covered + me.covered
        active[1] = _ROOM + 2 * free + (found.threat == 4)
        _in_its_situation(_MOVE, me, found, active[_PAPER + _OWN :])
    danger = _danger(in_sight, me.x, me.y)
    for heading in range(HEADINGS):
        active = moves[heading]
        flight = _progress(left[THREAT], heading, danger) if found.threat else 0
        active[2] = _FLIGHT + (flight * 5 + found.threat) * 2 + (me.attackers > 0)
        active[3] = _HOMEWARD + _toward(HOME, me, found, left, heading) * 5 + found.home
        engine = _toward(SIEGE, me, found, left, heading)
        active[4] = _TO_ENGINE + (engine * 6 + found.siege) * 2 + found.passage
        active[5] = _TO_GOAL + _toward(GOAL, me, found, left, heading) * 4 + found.goal
        active[6] = _TO_FRIENDS + _toward(FRIEND, me, found, left, heading) * 5 + found.threat
        active[7] = _TO_FORD + _toward(FORD, me, found, left, heading) * 16 + found.ford
        active[8] = _COMPASS_HOME + (heading * 5 + found.home) * 2 + (found.threat > 0)
        active[9] = _COMPASS_WAY + (heading * 8 + found.remote) * 2 + (found.threat > 0)
        active[10] = _COMPASS_FIGHT + heading * 5 + found.threat


@part
def _toward(kind: int, me: UnitView, found: Bearings, left: np.ndarray, heading: int) -> int:
    if found.distance[kind] == np.inf:
        return 0
    return _progress(left[kind], heading, distance_to(me, found.x[kind], found.y[kind]))


@part
def _progress(left: np.ndarray, heading: int, now: float) -> int:
    """From 0, for much worse than standing, to 4, for the best heading that is better."""
    better = 0
    for other in range(HEADINGS):
        better += left[other] < left[heading]
    if left[heading] < now:
        return 4 - min(better, 2)
    return int(better < 4)


@part
def _danger(in_sight: np.ndarray, x: float, y: float) -> float:
    total = 0.0
    for index in range(1, len(in_sight)):
        other = in_sight[index]
        if other.enemy and other.speed:
            total += 1 / max(distance_to(other, x, y) - other.range + 1, 1)
    return total


@part
def _room(in_sight: np.ndarray, window: np.ndarray, heading: int) -> int:
    """The tiles in a line that hold neither rough ground nor a unit."""
    me = in_sight[0]
    free = room(window, heading)
    for index in range(1, len(in_sight)):
        other = in_sight[index]
        if other.distance <= free and other.speed:
            x, y = me.x + EAST[heading] * other.distance, me.y + SOUTH[heading] * other.distance
            if abs(other.x - x) + abs(other.y - y) < 0.5:
                free = int(other.distance) - 1
    return free
