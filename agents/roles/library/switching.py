"""Roles that switch: in some situations, a unit leaves its own role for another."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.columns import Columns, columns_of
from agents.common.jit import kernel
from agents.common.observation import check_rows, unit_tables
from agents.olpomdp import BattleFeatures
from agents.olpomdp.features import Active, Features

# They exclude each other. In none of them, a unit plays its own role.
SITUATIONS = (
    "no armed enemy left",
    "the towers down",
    "the last ballista fallen",
    "only towers left to fight",
)
STAY = -1
_CLEAR, _TOWERS_DOWN, _SIEGE_LOST, _DEFENDERS_DOWN = range(1, len(SITUATIONS) + 1)


class SwitchingFeatures:
    """The battle's features once for a unit's own role, and once more for each situation."""

    size = BattleFeatures.size * (1 + len(SITUATIONS))

    def __init__(self, metadata: Mapping[str, Any], successors: np.ndarray) -> None:
        """`successors` holds the role taken in each situation, or STAY."""
        self._plain = BattleFeatures(metadata)
        self._columns = columns_of(metadata)
        self._siege = np.array(metadata["unit_is_siege"])
        self._fog = bool(metadata["fog"])
        self._blocks = np.arange(1 + len(SITUATIONS)) * np.append(True, successors != STAY)

    def blocks(self, observation: Mapping[str, Any]) -> np.ndarray:
        """For each observer 0, or 1 + the situation in which it has switched."""
        tables, _ = unit_tables(observation, self._columns)
        check_rows(tables, self._siege)
        return self._blocks[_situations(tables, self._columns, self._siege, self._fog)]

    def __call__(self, observation: Mapping[str, Any]) -> Active:
        legal, indices, _ = self._plain(observation)
        offsets = (self.blocks(observation) * BattleFeatures.size).astype(np.uint16)
        shifted = indices.reshape(len(indices), -1) + offsets[:, None]
        return Active(legal, shifted.reshape(indices.shape), None)


def features_for(metadata: Mapping[str, Any], successors: np.ndarray | None) -> Features:
    """The plain features, or with `successors` those of a team that switches roles."""
    if successors is None:
        return BattleFeatures(metadata)
    return SwitchingFeatures(metadata, successors)


@kernel(allocates=True)
def _situations(
    tables: np.ndarray, columns: Columns, is_siege: np.ndarray, fog: bool
) -> np.ndarray:
    found = np.zeros(len(tables), np.int64)
    for observer in range(len(tables)):
        siege, towers, defenders = fog, False, False  # under fog, unseen need not mean dead
        for row in range(tables.shape[1]):
            enemy = tables[observer, row, columns.enemy] > 0
            mobile = tables[observer, row, columns.speed] > 0
            damage = tables[observer, row, columns.damage]
            siege |= (not enemy) & mobile & is_siege[row]
            towers |= enemy & (not mobile) & (damage > 0)
            defenders |= enemy & mobile
        if not towers:
            found[observer] = _TOWERS_DOWN if defenders else _CLEAR
        elif not siege:
            found[observer] = _SIEGE_LOST
        elif not (defenders or fog):
            found[observer] = _DEFENDERS_DOWN
    return found
