"""Finding a battle observation's columns by the names in the environment's metadata."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.common.errors import InputError


class Columns(NamedTuple):
    alive: int
    enemy: int
    objective: int
    x: int
    y: int
    hit_points: int
    max_hit_points: int
    speed: int
    range: int
    damage: int
    attack_rate: int
    cooldown: int
    attackers: int
    towers_covering: int
    allies_near: int
    distance: int
    self: int
    target: int


def columns_of(metadata: Mapping[str, Any]) -> Columns:
    fields = list(metadata.get("observation_fields", ()))
    if missing := [name for name in Columns._fields if name not in fields]:
        raise InputError(f"this needs a battle's observations, with {', '.join(missing)}")
    # Unsigned, so that compiled code indexes without checking for negatives.
    return Columns(*np.array([fields.index(name) for name in Columns._fields], np.uint64))


def unit_tables(observation: Mapping[str, Any], columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """Observations with any leading axes as (observers, units, fields) and (observers, actions)."""
    tables = np.ascontiguousarray(observation["observation"], np.float32)
    masks = np.ascontiguousarray(observation["action_mask"], np.int8)
    fits = tables.ndim >= 2 and masks.ndim >= 1 and tables.shape[:-2] == masks.shape[:-1]
    if not fits or tables.shape[-1] <= max(columns) or masks.shape[-1] < tables.shape[-2]:
        raise InputError(f"not a battle's observation and mask: {tables.shape}, {masks.shape}")
    return tables.reshape(-1, *tables.shape[-2:]), masks.reshape(-1, masks.shape[-1])


def check_rows(tables: np.ndarray, by_row: np.ndarray) -> None:
    """Refuse observations of another battle than the one whose metadata gave `by_row`."""
    if tables.shape[-2] != len(by_row):
        raise InputError(
            f"the policy was made for a battle of {len(by_row)} units, and this one has "
            f"{tables.shape[-2]}; make it with this environment's metadata"
        )
