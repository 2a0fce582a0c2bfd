"""What a role is, and the inputs that tell the network of it.

A role ties a unit to an anchor. The observation sorts the things that can be one by three flags:
their side, whether they are objectives, and whether they move. Each sort is a duty.
"""

from typing import Any, NamedTuple

import numpy as np

from agents.common.jit import kernel, part
from agents.common.observation.reader import View, squash
from agents.features.network import FULL, WITH_ROLES
from agents.features.packed import Packed

FREE, GOAL, HOME, BUILDINGS, TROOPS = range(5)
DUTIES = "free", "enemy objective", "own objective", "enemy buildings", "enemy troops"
OWN_COLUMNS, PAIR_COLUMNS = WITH_ROLES.own - FULL.own, WITH_ROLES.pair - FULL.pair
_ANCHOR = len(DUTIES)  # the first of an agent's columns that tell of its anchor
NEAREST = -1  # in place of an anchor's row
_BESIDE = 4  # tiles from a friend, within which a unit is at its anchor


class Anchors(NamedTuple):
    """An entry for each observer."""

    row: np.ndarray  # or -1, if it sees none
    gap: np.ndarray  # tiles still to go
    health: np.ndarray
    share: np.ndarray  # one over the number of such things in sight
    can_hide: np.ndarray  # whether it is an enemy that walks


@part
def duty_of(unit: Any) -> Any:
    """The duty that a unit is an anchor for. Teammates that are no objectives give FREE."""
    enemy, objective = unit["enemy"], unit["objective"]
    return objective * (HOME - enemy) + enemy * (1 - objective) * (BUILDINGS + (unit["speed"] > 0))


def numbered(units: np.ndarray, things: np.ndarray) -> np.ndarray:
    """Each table's marked rows counted from 0, the buildings first. The others get NEAREST."""
    buildings = things & (units["speed"] == 0)
    walkers = buildings.sum(axis=1, keepdims=True) + (things & ~buildings).cumsum(axis=1)
    return np.where(things, np.where(buildings, buildings.cumsum(axis=1), walkers) - 1, NEAREST)


def with_roles(
    seen: Packed, view: View, duties: np.ndarray, posts: np.ndarray
) -> tuple[Packed, Anchors]:
    """Each observer's anchor is its post or, once that is gone, the nearest of its duty."""
    own = np.zeros((len(seen.own), seen.own.shape[1] + OWN_COLUMNS), np.float32)
    pairs = np.empty((len(seen.pairs), seen.pairs.shape[1] + PAIR_COLUMNS), np.float32)
    own[:, :-OWN_COLUMNS], pairs[:, :-PAIR_COLUMNS] = seen.own, seen.pairs
    gap, health, share = np.zeros((3, len(duties)))
    anchors = Anchors(np.full(len(duties), -1), gap, health, share, np.zeros_like(view.alive))
    added = own[:, -OWN_COLUMNS:], pairs[:, -PAIR_COLUMNS:]
    _mark(view, (seen.place, seen.bounds, seen.target_row), duties, posts, added, anchors)
    return seen._replace(own=own, pairs=pairs), anchors


@part
def _row(target_row: int) -> int:
    return max(target_row, ~target_row)


@kernel(fastmath=True)
def _mark(
    view: View, packed: tuple, duties: np.ndarray, posts: np.ndarray, added: tuple, anchors: Anchors
) -> None:
    place, bounds, target_row = packed
    owns, pairs = added
    for index in range(len(place)):
        observer = place[index]
        units, duty = view.units[view.table[observer]], duties[observer]
        best, least, count = -1, 1e9, 0
        for pair in range(bounds[index], bounds[index + 1]):
            row = _row(target_row[pair])
            mine = duty != FREE and duty_of(units[row]) == duty
            pairs[pair, 0], pairs[pair, 1], pairs[pair, 2], pairs[pair, 3] = mine, 0, 0, 0
            distance = -1 if row == posts[observer] else view.relations[observer, row].distance
            count += mine
            if mine and distance < least:
                best, least = pair, distance
        own = owns[index]
        own[duty] = 1.5
        if best < 0:
            continue
        row = _row(target_row[best])
        anchor = units[row]
        reach = units[view.own_row[observer]].range + 1 if anchor.enemy else _BESIDE
        gap = max(view.relations[observer, row].distance - reach, 0)
        for pair in range(bounds[index], bounds[index + 1]):
            other = units[_row(target_row[pair])]
            tiles = np.sqrt((other.x - anchor.x) ** 2 + (other.y - anchor.y) ** 2)
            pairs[pair, 1] = 2 - 2 * squash(tiles, 4)
            pairs[pair, 2] = 2 * (other.enemy != anchor.enemy and tiles < other.range + 2)
        pairs[best, 1], pairs[best, 3] = 0, 2
        own[_ANCHOR], own[_ANCHOR + 1] = 1, 2 - 2 * anchor.health
        own[_ANCHOR + 2], own[_ANCHOR + 3] = 2 - 2 * squash(gap, 2), 2 * squash(gap, 12)
        anchors.row[observer], anchors.gap[observer] = row, gap
        anchors.health[observer], anchors.share[observer] = anchor.health, 1 / count
        anchors.can_hide[observer] = anchor.enemy and anchor.speed > 0
