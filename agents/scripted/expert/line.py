"""What an army does where there is no building to take: it finds a ford, and holds it."""

import numpy as np

from agents.common.jit import part
from agents.common.observation.unit_view import NONE, UnitView, distance_to
from agents.scripted.expert import footwork
from agents.scripted.expert.tactics import Turn, fight, going

_PATIENCE = 20  # steps that a line waits for the enemy


@part
def hold_the_line(turn: Turn) -> int:
    """Wait behind a ford, blades before bows, and attack only if nobody comes."""
    me = turn.in_sight[0]
    tuning = turn.tuning
    memory = turn.memory
    bow = me.range > 2
    leash = (tuning.bow_leash if bow else tuning.blade_leash) + max(memory.idle - _PATIENCE, 0)
    action = fight(turn, leash + 3 * (me.attackers > 0 and bow), False)
    if action != NONE:
        memory.idle -= 0 < memory.idle <= _PATIENCE
        return action
    memory.idle += 1
    way = bows = 0.0
    nearest = np.inf
    for index in range(1, len(turn.in_sight)):
        other = turn.in_sight[index]
        if other.enemy:
            way += other.x - me.x
            bows += other.range > 2
            nearest = min(nearest, other.distance)
    way = 1.0 if way > 0 else -1.0
    falling_back = not bows and nearest > 6  # before blades alone, it looks for a ford behind it
    _find_the_ford(turn, way, falling_back)
    if not memory.ford_x and falling_back:
        last = _hindmost(turn.in_sight, way)
        return going(turn, last.x - way, last.y) if memory.age < 10 else NONE
    if not memory.ford_x:
        return going(turn, me.x + 2 * way, me.y) if memory.age < 2 else NONE
    safe = (memory.ford_x - me.x) * way > 0
    if (nearest > 6 or not safe) and _someone_is_across(turn, way):  # so leave the mouth clear
        over = (memory.ford_x - me.x) * way > 1
        return going(turn, memory.ford_x - 3.5 * way, me.y if over else memory.ford_y)
    if bow:
        x = memory.ford_x - way * tuning.bow_standoff
        return (
            going(turn, x, memory.ford_y)
            if distance_to(me, x, memory.ford_y) > tuning.bow_slack
            else NONE
        )
    return shut_the_ford(turn, memory.ford_x - way, way)


@part
def shut_the_ford(turn: Turn, x: float, way: float) -> int:
    """Take one of the three tiles at its mouth, or stand behind those who have."""
    me = turn.in_sight[0]
    best = turn.memory.ford_y
    least = np.inf
    for aside in -1, 0, 1:
        y = turn.memory.ford_y + aside
        if footwork.is_free(turn.footing, x - me.x, y - me.y) and distance_to(me, x, y) < least:
            best = y
            least = distance_to(me, x, y)
    there = least < 0.5 or (least == np.inf and distance_to(me, x - way, best) < 1.5)
    return NONE if there else going(turn, x, best)


@part
def _find_the_ford(turn: Turn, way: float, look_back: bool) -> None:
    """Remember the mouth that is further from the enemy, who is to the east (1) or west (-1)."""
    me = turn.in_sight[0]
    memory = turn.memory
    if look_back and not memory.ford_x:
        ahead, aside = footwork.find_gap(turn.footing, -int(way))
        memory.ford_x = me.x + ahead - way if ahead else 0
        memory.ford_y = me.y + aside
        memory.guessed = True
    elif not memory.ford_x or (memory.guessed and (memory.ford_x - me.x) * way > 1):
        ahead, aside = footwork.find_gap(turn.footing, int(way))
        if ahead:
            memory.ford_x = me.x + ahead
            memory.ford_y = me.y + aside
            memory.guessed = False


@part
def _hindmost(in_sight: np.ndarray, way: float) -> UnitView:
    best = 0
    for index in range(len(in_sight)):
        if not in_sight[index].enemy and (in_sight[best].x - in_sight[index].x) * way > 0:
            best = index
    return in_sight[best]


@part
def _someone_is_across(turn: Turn, way: float) -> bool:
    across = False
    for index in range(len(turn.in_sight)):
        other = turn.in_sight[index]
        across |= not other.enemy and (other.x - turn.memory.ford_x) * way >= 0
    return across
