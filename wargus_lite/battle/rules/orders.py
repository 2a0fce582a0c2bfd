"""Turning an agent's action into its unit's order."""

import numpy as np

from wargus_lite.battle import actions
from wargus_lite.battle.geometry import tile_at
from wargus_lite.battle.rules.board import aim, sees
from wargus_lite.battle.rules.paths import NO_HEADING, eastward
from wargus_lite.battle.types import HEADING_Y, NOBODY, WALL, Battle, Record
from wargus_lite.common.jit import rule

heading_of = rule(actions.heading_of)
move_action = rule(actions.move_action)


@rule
def can_head(battle: Battle, unit: Record, heading: int) -> bool:
    tile = tile_at(battle.rules, unit.x + eastward(unit, heading), unit.y + HEADING_Y[heading])
    return (unit.walk_cycles > 0) & (battle.grid[np.uint32(tile)] != WALL)


@rule
def give_order(battle: Battle, index: int, action: int) -> bool:
    """Set a living unit's order for this step. A masked action holds, and returns False."""
    unit = battle.units[index]
    heading = heading_of(len(battle.units), action)
    if heading >= 0:
        legal = can_head(battle, unit, heading)
    else:
        other = battle.units[action]
        legal = other.hit_points > 0 and sees(battle.rules, unit, other)
    unit.heading = heading if legal and heading >= 0 else NO_HEADING
    aim(battle, index, action if legal and heading < 0 and action != index else NOBODY)
    return legal
