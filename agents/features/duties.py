"""What a role is, and the inputs that tell the network of it.

A role ties a unit to an anchor. The observation sorts the things that can be one by three flags:
their side, whether they are objectives, and whether they move. Each sort is a duty.
"""

from typing import Any, NamedTuple

import numpy as np

from agents.common.jit import either_way, kernel, part
from agents.common.observation.reader import View, squash
from agents.features.network import FULL, WITH_ROLES
from agents.features.packed import Packed

FREE, GOAL, HOME, BUILDINGS, TROOPS = range(5)
DUTIES = "free", "enemy objective", "own objective", "enemy buildings", "enemy troops"
NEAREST = -1  # in place of an anchor's row
_BESIDE = 4  # tiles from a friend, within which a unit is at its anchor


class Anchors(NamedTuple):
    """An entry for each observer."""

    row: np.ndarray  # or -1, if it sees none
    gap: np.ndarray  # tiles still to go
    health: np.ndarray
    share: np.ndarray  # one over the number of such things in sight


@either_way
def duty_of(enemy: Any, objective: Any, speed: Any) -> Any:
    """The duty that a unit is an anchor for. Teammates that are no objectives give FREE."""
    return objective * (HOME - enemy) + enemy * (1 - objective) * (BUILDINGS + (speed > 0))


def with_roles(
    seen: Packed, view: View, duties: np.ndarray, posts: np.ndarray
) -> tuple[Packed, Anchors]:
    """Each observer's anchor is its post or, once that is gone, the nearest of its duty."""
    own = np.zeros((len(seen.own), WITH_ROLES.own), np.float32)
    pairs = np.empty((len(seen.pairs), WITH_ROLES.pair), np.float32)
    own[:, : FULL.own], pairs[:, : FULL.pair] = seen.own, seen.pairs
    anchors = Anchors(np.full(len(duties), -1), *np.zeros((3, len(duties))))
    added = own[:, FULL.own :], pairs[:, FULL.pair :]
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
            other = units[row]
            mine = duty != FREE and duty_of(other.enemy, other.objective, other.speed) == duty
            pairs[pair, 0], pairs[pair, 1] = mine, 0
            distance = -1 if row == posts[observer] else view.relations[observer, row].distance
            count += mine
            if mine and distance < least:
                best, least = pair, distance
        own = owns[index]
        own[duty] = 1.5
        if best < 0:
            continue
        row = _row(target_row[best])
        reach = units[view.own_row[observer]].range + 1 if units[row].enemy else _BESIDE
        gap = max(view.relations[observer, row].distance - reach, 0)
        pairs[best, 1] = 2
        own[5], own[6], own[7] = 1, 2 - 2 * squash(gap, 2), 2 * squash(gap, 12)
        own[8] = 2 - 2 * units[row].health
        anchors.row[observer], anchors.gap[observer] = row, gap
        anchors.health[observer], anchors.share[observer] = units[row].health, 1 / count
