"""One step of one battle. Each unit has one pending event, so quiet cycles cost nothing."""

import numpy as np

from wargus_lite.battle.geometry import in_range, separation, tile_at, within
from wargus_lite.battle.rules import clock, combat, defenders, healing
from wargus_lite.battle.rules.board import walk
from wargus_lite.battle.rules.paths import (
    NO_GOAL,
    NO_HEADING,
    ON_THE_SPOT,
    Goal,
    Paths,
    approach,
    eastward,
)
from wargus_lite.battle.types import (
    CYCLES_PER_STEP,
    HEADING_Y,
    NOBODY,
    OPEN,
    TAKEN,
    UNDECIDED,
    Battle,
    Phase,
)
from wargus_lite.common.jit import lowest_bit, rare_rule, rule
from wargus_lite.common.rng import below

BLOCKED_CYCLES = 15  # how long a unit waits when its way is shut


@rare_rule
def restart(battle: Battle) -> None:
    status = battle.status
    units = battle.units
    status.cycle = status.steps = status.over = status.events = status.timed = 0
    status.winner = UNDECIDED
    # A coin decides which side acts first within a cycle.
    status.first_turn = battle.rules.team_size * below(battle.word, 0, 2)
    for index in range(len(units)):
        unit = units[index]
        if unit.hit_points and unit.walk_cycles:
            battle.grid[tile_at(battle.rules, unit.x, unit.y)] = OPEN
    for index in range(len(units)):
        unit = units[index]
        here = unit.present and not unit.arrives
        unit.hit_points = unit.max_hit_points * here
        unit.lowest = unit.max_hit_points
        unit.mana = unit.start_mana
        status.timed |= unit.present and unit.arrives + unit.max_mana > 0
        unit.x, unit.y = unit.post_x, unit.post_y
        unit.target = unit.provoker = NOBODY
        unit.heading = NO_HEADING
        unit.goal = NO_GOAL
        unit.reward = 0.0
        unit.due = unit.free_at = unit.next_look = unit.next_detour = 0
        unit.phase = Phase.DECIDE.value if here and unit.attack_cycles else Phase.GONE.value
        if here and unit.walk_cycles:
            battle.grid[tile_at(battle.rules, unit.x, unit.y)] = TAKEN
    defenders.draw_behaviours(battle)


@rule
def play_step(battle: Battle, paths: Paths, agenda: np.ndarray) -> None:
    """Play 30 cycles. `agenda` has a bit for each cycle and turn, and is left empty."""
    status = battle.status
    count = len(battle.units)
    start = status.cycle
    for index in range(count):
        _schedule(battle, agenda, index, start)
    for offset in range(CYCLES_PER_STEP):
        for word in range(agenda.shape[1]):
            turns = agenda[offset, word]
            agenda[offset, word] = 0
            while turns and status.winner == UNDECIDED:
                index = word * 64 + lowest_bit(turns) + status.first_turn
                index -= count * (index >= count)
                turns &= turns - 1
                status.cycle = start + offset
                _act(battle, paths, index, start + CYCLES_PER_STEP)
                _schedule(battle, agenda, index, start)
    status.steps += 1
    if status.timed and status.winner == UNDECIDED:
        status.cycle = start + CYCLES_PER_STEP - 1
        clock.end_step(battle, paths)
    status.cycle = start + CYCLES_PER_STEP
    status.over = status.winner != UNDECIDED or status.steps >= battle.rules.max_steps


@rule
def _schedule(battle: Battle, agenda: np.ndarray, index: int, start: int) -> None:
    unit = battle.units[index]
    turn = index - battle.status.first_turn
    turn += len(battle.units) * (turn < 0)
    pending = (unit.phase != Phase.GONE) & (unit.due < start + CYCLES_PER_STEP)
    agenda[np.uint32((unit.due - start) * pending), np.uint32(turn >> 6)] |= pending << (turn & 63)


@rule
def _act(battle: Battle, paths: Paths, index: int, next_step: int) -> None:
    unit = battle.units[index]
    cycle = battle.status.cycle
    if unit.phase == Phase.DECIDE:
        _decide(battle, paths, index, next_step)
    if unit.due == cycle and unit.phase == Phase.RELEASE:
        combat.release(battle, index)
    if unit.due == cycle and unit.phase == Phase.LAND:
        combat.land(battle, index)


@rule
def _decide(battle: Battle, paths: Paths, index: int, next_step: int) -> None:
    unit = battle.units[index]
    cycle = battle.status.cycle
    mobile = unit.walk_cycles > 0 if unit.commanded else defenders.roams(unit)
    if not unit.commanded and (cycle >= unit.next_look or unit.target == NOBODY or not mobile):
        unit.next_look = next_step
        defenders.look_around(battle, index)
    unit.due = next_step  # unless it finds something to do
    victim = NOBODY
    if unit.heading != NO_HEADING:
        _march(battle, index)
        return
    if defenders.is_wary(unit) and defenders.back_away(battle, index):
        unit.goal = NO_GOAL
        return
    if unit.target != NOBODY:
        target = battle.units[unit.target]
        goal = Goal(target.x, target.y, target.size, unit.min_range, unit.range)
        if healing.tends(unit, target):
            goal = Goal(target.x, target.y, target.size, ON_THE_SPOT, unit.heal_range)
            if within(separation(unit, target), unit.heal_range):
                unit.goal = NO_GOAL
                if not healing.cure(unit, target):
                    return
                victim = unit.target
        elif in_range(unit, separation(unit, target)):
            victim = unit.target
    elif unit.commanded or (unit.x == unit.post_x and unit.y == unit.post_y):
        unit.goal = NO_GOAL
        return
    else:
        goal = Goal(unit.post_x, unit.post_y, unit.size, ON_THE_SPOT, ON_THE_SPOT)
    if victim == NOBODY and mobile and not approach(battle, paths, index, goal):
        unit.due = cycle + BLOCKED_CYCLES
        if not unit.commanded:  # it fights whoever stands in its way
            victim = defenders.best_target(battle, unit, mobile)
    if victim != NOBODY:
        unit.goal = NO_GOAL
        combat.swing(battle, index, victim)


@rule
def _march(battle: Battle, index: int) -> None:
    unit = battle.units[index]
    x, y = unit.x + eastward(unit, unit.heading), unit.y + HEADING_Y[unit.heading]
    unit.goal = NO_GOAL
    if battle.grid[tile_at(battle.rules, x, y)] == OPEN:
        walk(battle, index, x, y)
    else:
        unit.due = battle.status.cycle + BLOCKED_CYCLES
