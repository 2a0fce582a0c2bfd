"""What a team does whose siege engines are its objectives: it divides by the threats it sees."""

from collections.abc import Mapping

import numpy as np

from agents.common.errors import InputError
from agents.common.jit import part
from agents.common.observation.unit_view import NONE, UnitView
from agents.scripted.expert import footwork, tactics
from agents.scripted.expert.tactics import ESCORT, FLANKER, REARGUARD, ROLES, SIEGE, Turn, building

_ROLES = tuple(ROLES[role] for role in (REARGUARD, FLANKER, ESCORT))  # in the order they are filled
_LONG_RANGE = 12  # tiles, from which an enemy counts as artillery
_LEAST_BLOW = 4  # what a soldier's piercing damage does through any armor
_BANK = 8  # tiles east or west from the pursuers' camp, within which their ford lies
_MOUTH = 3  # tiles beyond that, where an enemy still counts as a pursuer
_DEPTH = 3  # tiles into the ford, where only one pursuer at a time can reach it


def reassignment(reassign: Mapping[str, Mapping[str, float]]) -> np.ndarray:
    """For each role, the shares of its units that take each role."""
    shares = np.eye(len(_ROLES))
    for role, others in reassign.items():
        if not {role, *others} <= set(_ROLES):
            raise InputError(f"reassign takes the roles {', '.join(_ROLES)}; not {reassign!r}")
        row = np.array([others.get(other, 0) for other in _ROLES], float)
        if not (row.min() >= 0 and np.isclose(row.sum(), 1)):
            raise InputError(f"the shares for {role} must be 0 or more, and add up to 1")
        shares[_ROLES.index(role)] = row
    return shares


@part
def is_convoy(in_sight: np.ndarray) -> bool:
    """Whether there is a building to take, and the team's only objectives are siege engines."""
    wagons = others = 0
    for index in range(len(in_sight)):
        unit = in_sight[index]
        if unit.objective and not unit.enemy:
            wagons += unit.siege
            others += not unit.siege
    return wagons > 0 and others == 0 and building(in_sight, True) != NONE


@part
def choose_role(turn: Turn, shares: np.ndarray) -> int:
    """From the back of the column: the rearguard, the flankers and then the escort."""
    in_sight = turn.in_sight
    me = in_sight[0]
    if me.siege:
        return SIEGE
    ahead = 1.0 if in_sight[building(in_sight, True)].x > me.x else -1.0
    fighters = behind = 0.0
    for index in range(len(in_sight)):
        other = in_sight[index]
        if not other.enemy and other.speed and not other.siege:
            fighters += 1
            level = abs(me.x - other.x) < 0.5
            behind += other.y < me.y if level else (me.x - other.x) * ahead > 0
    rearguard, flankers = _detachments(turn, fighters)
    escorts = fighters - rearguard - flankers
    filled = 0.0
    for role in range(2):
        filled += rearguard * shares[0, role] + flankers * shares[1, role]
        filled += escorts * shares[2, role]
        if behind + 0.5 < filled:
            return FLANKER if role else REARGUARD
    return ESCORT


@part
def _detachments(turn: Turn, fighters: float) -> tuple[float, float]:
    """How many the pursuers and the artillery need. Equal units work out the same numbers."""
    me = turn.in_sight[0]
    tuning = turn.tuning
    pursuit = flanking = 0.0
    turn.memory.pursuers_x = me.x
    for index in range(1, len(turn.in_sight)):
        other = turn.in_sight[index]
        if _is_artillery(other):
            flanking += other.hit_points / _damage_rate(me, other) / tuning.flanking_steps
        elif other.enemy and other.speed:
            pursuit = max(pursuit, tuning.holding_steps * _damage_rate(other, me) / me.hit_points)
            turn.memory.pursuers_x = other.x
    rearguard = np.rint(pursuit)
    flankers = max(np.rint(flanking), 1.0 if flanking > 0 else 0.0)
    excess = max((rearguard + flankers) / (fighters * (1 - tuning.least_escort)), 1)
    return rearguard / excess, flankers / excess


@part
def _is_artillery(unit: UnitView) -> bool:
    return unit.enemy and unit.range >= _LONG_RANGE


@part
def _damage_rate(unit: UnitView, victim: UnitView) -> float:
    """About the mean hit points a step."""
    return 0.78 * max(unit.damage - victim.armor, _LEAST_BLOW) * unit.attack_rate


@part
def act(turn: Turn) -> int:
    """A unit whose own job is done joins the escort."""
    in_sight = turn.in_sight
    memory = turn.memory
    wagon = artillery = pursuer = NONE
    for index in range(1, len(in_sight)):
        other = in_sight[index]
        if _is_artillery(other):
            artillery = _nearer(in_sight, artillery, index)
            other.damage = 0  # nowhere is out of its reach, so do not shun it as a tower
        elif other.siege and not other.enemy:
            wagon = _nearer(in_sight, wagon, index)
        elif other.enemy and other.speed and abs(other.x - memory.pursuers_x) < _BANK + _MOUTH:
            pursuer = _nearer(in_sight, pursuer, index)
    if memory.role == FLANKER and artillery != NONE:
        return in_sight[artillery].row
    if memory.role == REARGUARD and pursuer != NONE:
        return _hold_the_ford(turn, in_sight[pursuer])
    if memory.role != SIEGE and wagon != NONE:
        return tactics.guard(turn, in_sight[wagon])
    goal = building(in_sight, True)
    return NONE if goal == NONE else in_sight[goal].row


@part
def _nearer(in_sight: np.ndarray, best: int, index: int) -> int:
    return index if best == NONE or in_sight[index].distance < in_sight[best].distance else best


@part
def _hold_the_ford(turn: Turn, pursuer: UnitView) -> int:
    """The way to the pursuers leads through their ford. Stop in it, and queue up."""
    me = turn.in_sight[0]
    memory = turn.memory
    way = 1.0 if memory.pursuers_x > me.x else -1.0
    if not memory.ford_x:
        ahead, _ = footwork.find_gap(turn.footing, int(way))
        if ahead == way and abs(me.x + ahead - memory.pursuers_x) <= _BANK:
            memory.ford_x = me.x + ahead
    deep = memory.ford_x and (me.x - memory.ford_x) * way > _DEPTH - 1.5  # a step is two tiles
    across = (memory.ford_x - pursuer.x) * way > 0.5
    return NONE if deep and not across and pursuer.distance > me.range else pursuer.row
