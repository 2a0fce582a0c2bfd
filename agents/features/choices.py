"""The features of a choice: the paper's 180, and more for ranks, moves and healing."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.jit import kernel, part
from agents.common.observation.headings import EAST, SOUTH, room
from agents.common.observation.reader import Reader, View, squash
from agents.common.observation.unit_view import UNIT_VIEW, UnitView, distance_to, list_in_sight
from agents.features.linear import Active
from agents.features.targets import BINS, DISTANCE, QUANTITIES, TOWERS_COVERING, BattleFeatures

# A move leads toward, past or away from each landmark, which is close, near, far or unseen.
_THREAT, _OWN_OBJECTIVE, _OWN_SIEGE, _OBJECTIVE = range(4)
_LANDMARKS, _BEARINGS = 4, 10
_CLOSE, _NEAR = 3.5, 8.5
_FIRST = BattleFeatures.size
_MOVE = _FIRST + _LANDMARKS * _BEARINGS
_ROOM = _MOVE + 1  # 0 to 4 free tiles
_PLIGHT = _ROOM + 5  # attacked or not, and badly hurt or not
_CURE = _PLIGHT + 4  # none, a little or much
_NEAREST = _CURE + 3  # not the nearest enemy, the nearest of its kind, or the nearest of all
_WEAKEST = _NEAREST + 3
_FAR_BIN = 6
_HALF_HEALING = 20


class ChoiceFeatures:
    """Far buildings count as equally far, or one policy could pass for those of two fronts."""

    size = _WEAKEST + 3
    active = len(QUANTITIES) + 2

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._read = Reader(metadata)
        self._targets = BattleFeatures(metadata)
        self._in_sight = np.zeros(len(metadata["unit_is_siege"]), UNIT_VIEW)

    def __call__(self, observation: Any) -> Active:
        view = self._read(observation)
        indices = np.zeros((*view.masks.shape, self.active), np.uint8)
        indices[:, : len(self._in_sight), : len(QUANTITIES)] = self._targets(view).indices
        _widen(view, self._in_sight, np.empty((_LANDMARKS, 3)), indices)
        return Active(view.masks, indices, None)


@kernel
def _widen(view: View, scratch: np.ndarray, landmarks: np.ndarray, indices: np.ndarray) -> None:
    rows = len(scratch)
    for observer in range(len(indices)):
        if not view.alive[observer]:
            continue
        in_sight = scratch[: list_in_sight(view, observer, scratch)]
        me = in_sight[0]
        for index in range(1, len(in_sight) if me.healing else 0):
            other = in_sight[index]
            if other.speed and not (other.enemy or other.siege):
                need = min(1 - other.health, squash(me.healing, _HALF_HEALING))
                indices[observer, other.row, TOWERS_COVERING] = _CURE + (need > 0) + (need > 0.3)
        _rank(in_sight, indices[observer])
        _find_landmarks(in_sight, landmarks)
        plight = (me.attackers > 0) + 2 * (me.health < 0.5)
        for heading in range(indices.shape[1] - rows):
            active = indices[observer, rows + heading]
            active[:] = _MOVE
            for landmark in range(_LANDMARKS):
                active[landmark] = (
                    _FIRST + _BEARINGS * landmark + _bearing(landmarks[landmark], heading)
                )
            active[_LANDMARKS] = _ROOM + room(view.terrain[observer], heading)
            active[_LANDMARKS + 1] = _PLIGHT + plight


@part
def _kind(unit: UnitView) -> int:
    return 0 if unit.speed else 1 if unit.damage else 2


@part
def _rank(in_sight: np.ndarray, indices: np.ndarray) -> None:
    """Of equals, the first row counts as the nearest or the weakest."""
    for index in range(len(in_sight)):
        active = indices[in_sight[index].row]
        active[-2] = _NEAREST
        active[-1] = _WEAKEST
        if not in_sight[index].speed:
            active[DISTANCE] -= max(active[DISTANCE] % BINS - _FAR_BIN, 0)
    for kind in range(4):  # the last stands for all
        nearest = weakest = -1
        least_distance = fewest_hit_points = np.inf
        for index in range(1, len(in_sight)):
            unit = in_sight[index]
            if unit.enemy and (kind == 3 or kind == _kind(unit)):
                if unit.distance < least_distance:
                    nearest = unit.row
                    least_distance = unit.distance
                if np.rint(unit.hit_points) < fewest_hit_points:
                    weakest = unit.row
                    fewest_hit_points = np.rint(unit.hit_points)
        if nearest >= 0:
            indices[nearest, -2] = _NEAREST + 1 + (kind == 3)
            indices[weakest, -1] = _WEAKEST + 1 + (kind == 3)


@part
def _find_landmarks(in_sight: np.ndarray, landmarks: np.ndarray) -> None:
    """The nearest of each kind: its distance, and how far east and south it is."""
    me = in_sight[0]
    landmarks[:] = np.inf
    for index in range(1, len(in_sight)):
        other = in_sight[index]
        if other.enemy:
            kind = _THREAT if other.speed else _OBJECTIVE if other.objective else -1
        else:
            kind = _OWN_SIEGE if other.siege else _OWN_OBJECTIVE if other.objective else -1
        distance = distance_to(me, other.x, other.y)
        if kind >= 0 and distance < landmarks[kind, 0]:
            landmarks[kind, 0] = distance
            landmarks[kind, 1] = other.x - me.x
            landmarks[kind, 2] = other.y - me.y


@part
def _bearing(landmark: np.ndarray, heading: int) -> int:
    distance, east, south = landmark[0], landmark[1], landmark[2]
    if distance == np.inf:
        return _BEARINGS - 1
    cosine = (east * EAST[heading] + south * SOUTH[heading]) / distance / np.sqrt(1 + heading % 2)
    return (
        3 * (int(distance > _CLOSE) + int(distance > _NEAR))
        + int(cosine < 0.75)
        + int(cosine < -0.5)
    )
