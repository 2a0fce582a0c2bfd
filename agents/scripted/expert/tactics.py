"""What each role does. Every function returns an action, or NONE to leave it to the next."""

from typing import Any, NamedTuple

import numpy as np

from agents.common.jit import part, record
from agents.common.observation.unit_view import NONE, UnitView, distance_to, is_tower, under_towers
from agents.scripted.expert import footwork
from agents.scripted.expert.footwork import Footing

ROLES = "line", "escort", "guard", "siege", "healer", "rearguard", "flanker"
LINE, ESCORT, GUARD, SIEGE, HEALER, REARGUARD, FLANKER = range(len(ROLES))
MEMORY = record(
    [(name, "f8") for name in ("elapsed", "siege_x", "siege_y", "ford_x", "ford_y", "pursuers_x")]
    + [(name, "i8") for name in ("role", "age", "siege_unseen", "siege_stuck", "idle", "guessed")]
    + [("in_convoy", "i8")]
)


class Tuning(NamedTuple):
    """Found by a random search on training battles. Lengths are in tiles."""

    walk_cost: float = 3.6  # of a target, for each tile to walk
    toughness_cost: float = 0.25  # for each step that it takes to kill, over its damage
    focus_gain: float = 0.35  # for each friend that attacks it
    loyalty_gain: float = 0.7  # for being the present target
    menace_gain: float = 0.8  # for being next to what must be kept alive
    blade_leash: float = 0.7  # how far a line's fighters go to meet an enemy
    bow_leash: float = 1.4
    escort_leash: float = 4.5
    kite_gap: float = 1.5
    blade_retreat: float = 0.1  # the share of hit points at which it backs off
    bow_retreat: float = 0.15
    healer_retreat: float = 0.5
    room: float = 0.25
    company: float = 0.4
    least_cure: float = 30.0  # hit points
    bow_standoff: float = 3.0  # from a ford
    bow_slack: float = 2.0
    escort_lead: float = 0.65
    escort_radius: float = 0.5
    guard_radius: float = 3.5
    guard_share: float = 0.4
    bombard_gap: float = 3.5
    # A convoy's are not searched: they match how its threats are sized.
    holding_steps: float = 50.0  # for which the rearguard should hold a ford
    flanking_steps: float = 22.0  # in which the flankers should destroy the artillery
    least_escort: float = 0.1  # the share of the fighters


class Turn(NamedTuple):
    """All that a unit has to go on. It is itself the first."""

    in_sight: np.ndarray
    footing: Footing
    memory: Any  # a MEMORY record
    places: np.ndarray  # (units, 2) where it saw each unit a step ago
    first_move: int  # the action, or NONE without moves
    tuning: Tuning


@part
def _moving(turn: Turn, heading: int) -> int:
    return NONE if NONE in (heading, turn.first_move) else turn.first_move + heading


@part
def going(turn: Turn, x: float, y: float) -> int:
    return _moving(turn, footwork.toward(turn.footing, turn.in_sight, x, y))


@part
def building(in_sight: np.ndarray, enemy: bool) -> int:
    """The place in `in_sight` of a side's nearest building that is an objective."""
    best = NONE
    for index in range(1, len(in_sight)):
        other = in_sight[index]
        if (
            other.objective
            and not other.speed
            and other.enemy == enemy
            and (best == NONE or other.distance < in_sight[best].distance)
        ):
            best = index
    return best


@part
def heal(turn: Turn) -> int:
    me = turn.in_sight[0]
    best = NONE
    most = 0.0
    for index in range(1, len(turn.in_sight) if me.healing else 0):
        other = turn.in_sight[index]
        if other.enemy or other.siege or not other.speed or other.distance > me.heal_range:
            continue
        cure = min(me.healing, other.hit_points / other.health - other.hit_points)
        need = cure * (1 + other.armor / 4) * (1.5 - other.health)
        if need > max(most, turn.tuning.least_cure):
            best = other.row
            most = need
    return best


@part
def evade(turn: Turn) -> int:
    """The one that is chased runs, while its friends shoot; so does one that is badly hurt."""
    me = turn.in_sight[0]
    tuning = turn.tuning
    retreat = tuning.bow_retreat if me.range > 2 else tuning.blade_retreat
    retreat = tuning.healer_retreat if me.heal_range else retreat
    chased = reached = False
    friends = 0
    for index in range(1, len(turn.in_sight)):
        other = turn.in_sight[index]
        if other.enemy and other.speed:
            chased |= other.range + 1 < me.range and other.distance < other.range + tuning.kite_gap
            reached |= other.distance <= other.range + 1
        friends += not other.enemy and other.speed > 0 and not other.siege
    if friends and me.attackers and (chased or (reached and me.health < retreat)):
        return _moving(
            turn, footwork.away(turn.footing, turn.in_sight, tuning.room, tuning.company)
        )
    return NONE


@part
def fight(turn: Turn, leash: float, wary: bool) -> int:
    """The best walking enemy within the `leash`. A `wary` unit leaves those under towers."""
    me = turn.in_sight[0]
    tuning = turn.tuning
    best = NONE
    least = np.inf
    for index in range(1, len(turn.in_sight)):
        other = turn.in_sight[index]
        if not (other.enemy and other.speed) or (turn.memory.in_convoy and _lures(turn, other)):
            continue
        way = (
            other.distance
            if other.distance <= me.range or me.range > 2
            else footwork.walk_to(turn.footing, me, other)
        )
        way = max(way - me.range, 0)
        menace = _menaces(turn.in_sight, other)
        if way > leash + 2 * menace or (
            wary and other.covered and way and not (menace or me.attackers)
        ):
            continue
        blow = max(me.damage - other.armor, me.damage / 2)
        toughness = other.hit_points / blow / (other.damage * other.attack_rate / 6)
        cost = (
            tuning.walk_cost * way + tuning.toughness_cost * toughness - tuning.menace_gain * menace
        )
        cost -= tuning.focus_gain * min(other.attackers, 3) + tuning.loyalty_gain * other.targeted
        if cost < least:
            best = other.row
            least = cost
    return best


@part
def _lures(turn: Turn, enemy: UnitView) -> bool:
    """Whether it is out of reach, and under a tower or wounded and too fast to catch."""
    me = turn.in_sight[0]
    runs = distance_to(enemy, turn.places[enemy.row, 0], turn.places[enemy.row, 1]) > 0.5
    flees = runs and enemy.health < 0.5 and enemy.speed > me.speed
    return enemy.distance > me.range and (flees or under_towers(turn.in_sight, enemy.x, enemy.y))


@part
def _menaces(in_sight: np.ndarray, enemy: UnitView) -> bool:
    for index in range(len(in_sight)):
        ward = in_sight[index]
        precious = not ward.enemy and (ward.siege or ward.objective) and ward.attackers > 0
        if precious and distance_to(ward, enemy.x, enemy.y) < enemy.range + 1 + (ward.speed == 0):
            return True
    return False


@part
def guard(turn: Turn, keep: UnitView) -> int:
    me = turn.in_sight[0]
    action = fight(turn, 3.0 if keep.distance < 7 else 0.0, False)
    if action != NONE or distance_to(me, keep.x, keep.y) < turn.tuning.guard_radius:
        return action
    if keep.distance > me.range + 3:
        return keep.row  # the engine finds the way, and a step does not bring it in range
    return going(turn, keep.x, keep.y)


@part
def escort(turn: Turn, goal: UnitView) -> int:
    """Keep by the siege engine and out of the towers' reach, and fight whoever comes."""
    me = turn.in_sight[0]
    memory = turn.memory
    tuning = turn.tuning
    alone = memory.siege_unseen > 10
    action = fight(turn, tuning.escort_leash, not alone)
    if action != NONE:
        return action
    share = min((me.range + 1.5) / max(distance_to(me, goal.x, goal.y), 1), 1)
    x, y = goal.x + (me.x - goal.x) * share, goal.y + (me.y - goal.y) * share
    tower = _nearest_tower(turn.in_sight)
    if alone:
        return tower if tower != NONE and under_towers(turn.in_sight, x, y) else goal.row
    astray = distance_to(me, memory.siege_x, memory.siege_y)
    lead = distance_to(goal, memory.siege_x, memory.siege_y) - distance_to(me, goal.x, goal.y)
    share = 2.5 / max(distance_to(me, goal.x, goal.y), 1)
    exposed = under_towers(
        turn.in_sight, me.x + (goal.x - me.x) * share, me.y + (goal.y - me.y) * share
    )
    if goal.distance < 11 and not (exposed or under_towers(turn.in_sight, x, y)):
        return goal.row
    blocking = footwork.in_a_passage(turn.footing) or (memory.siege_stuck and astray < 3.5)
    trailing = lead < tuning.escort_lead and astray < tuning.escort_radius + 1
    if blocking and (exposed or (memory.siege_stuck and lead <= 0)):
        return _moving(
            turn, footwork.make_way(turn.footing, turn.in_sight, memory.siege_x, memory.siege_y)
        )
    if not exposed and (blocking or trailing or memory.siege_unseen > 3):
        return goal.row
    if me.covered or astray > tuning.escort_radius:
        return going(turn, memory.siege_x, memory.siege_y)
    return NONE


@part
def _nearest_tower(in_sight: np.ndarray) -> int:
    best = NONE
    least = np.inf
    for index in range(1, len(in_sight)):
        if is_tower(in_sight[index]) and in_sight[index].distance < least:
            best = in_sight[index].row
            least = in_sight[index].distance
    return best


@part
def bombard(turn: Turn, goal: int) -> int:
    """Other engines, then towers that bar its way, then whoever stands still, then the goal."""
    in_sight = turn.in_sight
    me = in_sight[0]
    arrived = goal != NONE and in_sight[goal].distance <= me.range
    best = NONE if goal == NONE else in_sight[goal].row
    most = 0.0
    for index in range(1, len(in_sight)):
        other = in_sight[index]
        if not other.enemy or other.distance > me.range + other.siege:
            continue
        still = distance_to(other, turn.places[other.row, 0], turn.places[other.row, 1]) < 0.5
        worth = 0.0
        if is_tower(other):
            worth = 3 - other.health
            worth *= (
                not arrived
                or other.distance <= other.range
                or distance_to(other, in_sight[goal].x, in_sight[goal].y) < 9
            )
        elif (
            other.speed
            and other.distance >= turn.tuning.bombard_gap
            and not _among_friends(in_sight, other)
        ):
            worth = 5.0 if other.siege else 4.0 * still
        if worth > most:
            best = other.row
            most = worth
    return best


@part
def _among_friends(in_sight: np.ndarray, enemy: UnitView) -> bool:
    for index in range(len(in_sight)):  # Numba compiles no generator
        if not in_sight[index].enemy and distance_to(in_sight[index], enemy.x, enemy.y) < 2:
            return True
    return False
