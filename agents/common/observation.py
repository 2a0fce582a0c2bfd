"""A battle's observations in either form, checked, as compiled code takes them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.columns import Columns
from agents.common.errors import InputError
from agents.common.forms import full_tables


def unit_tables(observation: Mapping[str, Any], columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """Observations with any leading axes as (observers, units, fields) and (observers, actions)."""
    tables = np.ascontiguousarray(full_tables(observation, columns), np.float32)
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
