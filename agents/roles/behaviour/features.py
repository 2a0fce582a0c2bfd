"""The features of a choice: the paper's 180, and more for ranks, moves and healing."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.columns import Columns, columns_of
from agents.common.headings import EAST, SOUTH, room
from agents.common.jit import kernel, part
from agents.common.map_size import map_sizes, size_of
from agents.common.observation import unit_tables
from agents.olpomdp.features import BINS, QUANTITIES, Active, BattleFeatures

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
_DISTANCE, _FAR_BIN = QUANTITIES.index("distance"), 6
_COVERED = QUANTITIES.index("towers_covering")


class ChoiceFeatures:
    """Far buildings count as equally far, or one policy could pass for those of two fronts."""

    size = _WEAKEST + 3
    active = len(QUANTITIES) + 2

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._targets = BattleFeatures(metadata)
        self._columns = columns_of(metadata)
        self._sizes = map_sizes(metadata)
        self._siege = np.array(metadata["unit_is_siege"])
        fields = list(metadata["observation_fields"])
        self._healing = fields.index("healing") if "healing" in fields else 0

    def __call__(self, observation: Mapping[str, Any]) -> Active:
        tables, masks = unit_tables(observation, self._columns)
        indices = np.zeros((*masks.shape, self.active), np.uint8)
        indices[:, : tables.shape[1], : len(QUANTITIES)] = self._targets(
            {"observation": tables, "action_mask": masks}
        ).indices
        windows = np.ascontiguousarray(observation.get("terrain", np.zeros((0, 0))), np.int8)
        windows = windows.reshape(len(tables), *windows.shape[-2:])
        known = self._columns, self._sizes, self._siege, self._healing
        _widen(tables, windows, *known, np.empty((_LANDMARKS, 3)), indices)
        return Active(masks, indices, None)


@kernel
def _widen(
    tables: np.ndarray,
    windows: np.ndarray,
    columns: Columns,
    sizes: np.ndarray,
    siege: np.ndarray,
    healing: int,
    landmarks: np.ndarray,
    indices: np.ndarray,
) -> None:
    for observer in range(len(tables)):
        table = tables[observer]
        own = table[:, columns.self].argmax()
        me = table[own]
        if not me[columns.self]:
            continue
        for row in range(len(table) if healing and me[healing] > 0 else 0):
            other = table[row]
            if row != own and other[columns.speed] and not (other[columns.enemy] or siege[row]):
                need = min(1 - other[columns.hit_points], me[healing])
                indices[observer, row, _COVERED] = _CURE + (need > 0) + (need > 0.3)
        _rank(table, columns, indices[observer])
        _find_landmarks(table, own, columns, sizes, siege, landmarks)
        plight = (me[columns.attackers] > 0) + 2 * (me[columns.hit_points] < 0.5)
        for heading in range(indices.shape[1] - len(table)):
            active = indices[observer, len(table) + heading]
            active[:] = _MOVE
            for landmark in range(_LANDMARKS):
                active[landmark] = (
                    _FIRST + _BEARINGS * landmark + _bearing(landmarks[landmark], heading)
                )
            active[_LANDMARKS] = _ROOM + room(windows[observer], heading)
            active[_LANDMARKS + 1] = _PLIGHT + plight


@part
def _kind(unit: np.ndarray, columns: Columns) -> int:
    return 0 if unit[columns.speed] else 1 if unit[columns.damage] else 2


@part
def _rank(table: np.ndarray, columns: Columns, indices: np.ndarray) -> None:
    """Of equals, the first row counts as the nearest or the weakest."""
    for row in range(len(table)):
        indices[row, -2] = _NEAREST
        indices[row, -1] = _WEAKEST
        if not table[row, columns.speed]:
            indices[row, _DISTANCE] -= max(indices[row, _DISTANCE] % BINS - _FAR_BIN, 0)
    for kind in range(4):  # the last stands for all
        nearest = weakest = -1
        least_gap = least_health = np.inf
        for row in range(len(table)):
            unit = table[row]
            if unit[columns.enemy] and (kind == 3 or kind == _kind(unit, columns)):
                health = (
                    unit[columns.hit_points]
                    * unit[columns.max_hit_points]
                    / (1 - unit[columns.max_hit_points])
                )
                if unit[columns.distance] < least_gap:
                    nearest = row
                    least_gap = unit[columns.distance]
                if health < least_health:
                    weakest = row
                    least_health = health
        if nearest >= 0:
            indices[nearest, -2] = _NEAREST + 1 + (kind == 3)
            indices[weakest, -1] = _WEAKEST + 1 + (kind == 3)


@part
def _find_landmarks(
    table: np.ndarray,
    own: int,
    columns: Columns,
    sizes: np.ndarray,
    siege: np.ndarray,
    landmarks: np.ndarray,
) -> None:
    """The nearest of each kind: its distance, and how far east and south it is."""
    width, height = size_of(table, columns, sizes)
    landmarks[:] = np.inf
    for row in range(len(table)):
        other = table[row]
        if other[columns.enemy]:
            kind = (
                _THREAT if other[columns.speed] else _OBJECTIVE if other[columns.objective] else -1
            )
        else:
            kind = _OWN_SIEGE if siege[row] else _OWN_OBJECTIVE if other[columns.objective] else -1
        east = (other[columns.x] - table[own, columns.x]) * width
        south = (other[columns.y] - table[own, columns.y]) * height
        distance = np.sqrt(east * east + south * south)
        if kind >= 0 and row != own and other[columns.alive] and distance < landmarks[kind, 0]:
            landmarks[kind, 0] = distance
            landmarks[kind, 1] = east
            landmarks[kind, 2] = south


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
