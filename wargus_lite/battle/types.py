"""The battle's state, as plain record arrays."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

CYCLES_PER_STEP = 30  # one second of the game
NOBODY = -1
TEAM, ENEMY = 0, 1
UNDECIDED, DRAW = -1, 2  # a winner that is neither side
# Clockwise from north, with y growing southward.
HEADING_NAMES = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
HEADING_X = np.array([0, 1, 1, 1, 0, -1, -1, -1])
HEADING_Y = np.array([-1, -1, 0, 1, 1, 1, 0, -1])

Record = Any  # one element of a record array, read by attribute in compiled code


class Terrain(IntEnum):
    GRASS = 0
    ROAD = 1
    FOREST = 2  # this and all later kinds block the way
    WATER = 3
    ROCK = 4


OPEN, TAKEN, WALL = 0, 1, 2  # what a tile of the walking grid holds


class Missile(IntEnum):
    NONE = 0
    ARROW = 1  # a tile a cycle, and always hits
    BOLT = 2  # half a tile a cycle, to where the target stood, with splash


class Behaviour(IntEnum):
    """What a unit does when no agent commands it."""

    GUARD = 0
    HUNT = 1
    RUSH = 2
    STAND = 3
    PASSIVE = 4
    FOCUS = 5  # this and all later ones notice the whole map, as RUSH does
    KITE = 6
    RAID = 7
    STALK = 8
    DODGE = 9


class Credit(IntEnum):
    ATTACKERS = 0
    KILLER = 1
    TEAM = 2
    DAMAGE = 3
    SHARES = 4


class Phase(IntEnum):
    """What happens when a unit is next due."""

    DECIDE = 0
    RELEASE = 1
    LAND = 2
    GONE = 3


class Event(IntEnum):
    AIM = 0  # `unit` now targets `other`, or NOBODY
    WALK = 1  # `unit` steps to (x, y), arriving at cycle `value`
    SWING = 2  # `unit` begins an attack on `other`, to be released at cycle `value`
    LAUNCH = 3  # the missile of `unit` leaves for `other` at (x, y), landing at cycle `value`
    HURT = 4  # `other` leaves `unit` with `value` hit points
    HEAL = 5  # `other` brings `unit` up to `value` hit points
    CAST = 6  # `unit` has healed `other`, and is left with `value` mana
    ARRIVE = 7  # `unit` appears at (x, y)


def _record(**formats: str) -> np.dtype:
    fields = [(name, kind) for kind, names in formats.items() for name in names.split()]
    return np.dtype(fields, align=True)


# A unit as a scenario places it. walk_cycles is 0 for a building, attack_cycles 0 when unarmed,
# and heal_range 0 unless it heals. `behaviours` has a bit for each that an episode may draw.
_PLACED = """max_hit_points armor basic_damage piercing_damage min_range range sight reaction size
    priority walk_cycles attack_cycles release_cycle missile
    side objective present behaviour post_x post_y
    max_mana start_mana heal_cost heal_range arrives behaviours"""
PLACEMENT = _record(i2=_PLACED)
UNIT = _record(
    f8="reward",  # earned in this step
    i8="goal",  # the key of the distance field that it follows
    i4="due free_at next_look next_detour closest",  # cycles; and its least distance to the goal
    i2="hit_points x y target heading phase victim aim_x aim_y provoker commanded mana lowest "
    + _PLACED,  # `lowest` is the fewest hit points that it has had
)
# `source` is the battle's place in a pool, and `ground` tells maps apart in the cache of paths.
# `timed` says that some unit gains mana or arrives later.
STATUS = _record(i4="cycle steps battle source ground winner over first_turn events timed")
RULES = _record(
    f8="kill friendly_kill death win",
    i4="width height team_size max_steps credit fog keep_dead columns",
)
EVENT = _record(i4="cycle value", i2="kind unit other x y")


class Rows(NamedTuple):
    """The state of a batch of battles."""

    rules: np.ndarray  # (rows,) RULES
    status: np.ndarray  # (rows,) STATUS
    words: np.ndarray  # (rows,) uint64 random state
    units: np.ndarray  # (rows, units) UNIT; the team comes first
    grid: np.ndarray  # (rows, tiles) uint8 OPEN, TAKEN or WALL, with a border of WALL
    log: np.ndarray  # (rows, capacity) EVENT of the last step; no capacity unless recording


class Battle(NamedTuple):
    """One row of `Rows`."""

    rules: Record
    status: Record
    word: np.ndarray  # (1,)
    units: np.ndarray
    grid: np.ndarray
    log: np.ndarray
