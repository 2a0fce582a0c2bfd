"""Turning a battle's full observations into shared ones, and back."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from agents.common.columns import Columns, columns_of
from agents.common.errors import InputError
from agents.common.jit import kernel

Arrays = dict[str, np.ndarray]
_UNDER_FOG = "attackers", "allies_near"


def full_form(observation: Mapping[str, Any], metadata: Mapping[str, Any]) -> Arrays:
    """An agent's, a team's or a batch's observation, as `observation="full"` gives it."""
    tables = full_tables(observation, columns_of(metadata))
    return {"observation": tables, **_in_every_form(observation)}


def shared_form(observation: Mapping[str, Any], metadata: Mapping[str, Any]) -> Arrays:
    """One side's observation, for a team or a batch, as `observation="shared"` gives it."""
    if is_shared(observation):
        return dict(observation)
    columns = columns_of(metadata)
    tables = np.asarray(observation["observation"], np.float32)
    if tables.ndim < 3:
        raise InputError(
            "this takes a whole team's observation; "
            "with PettingZoo, call a policy through agents.common.parallel_actions"
        )
    own = {
        name: np.ascontiguousarray(tables[..., getattr(columns, name)])
        for name in ("distance", *(_UNDER_FOG if metadata["fog"] else ()))
    }
    units = tables.max(axis=-3)
    units[..., [columns.self, columns.target, *(getattr(columns, name) for name in own)]] = 0
    # A dead agent's table is empty, and its mask has only its own row.
    me = (observation["action_mask"][..., : tables.shape[-2]] + tables[..., columns.self]).argmax(
        -1
    )
    target = tables[..., columns.target]
    return own | {
        "units": units,
        "own_row": me.astype(np.int16),
        "target": np.where(target.any(-1), target.argmax(-1), me).astype(np.int16),
        **_in_every_form(observation),
    }


def _in_every_form(observation: Mapping[str, Any]) -> Arrays:
    return {key: observation[key] for key in ("action_mask", "terrain") if key in observation}


@cache
def _last(columns: Columns) -> int:
    return int(max(columns))


def is_shared(observation: Mapping[str, Any]) -> bool:
    if isinstance(observation, np.ndarray):
        raise InputError('this needs observation="full" or "shared"; a flat one has no mask')
    return "units" in observation


def full_tables(observation: Mapping[str, Any], columns: Columns) -> np.ndarray:
    if not is_shared(observation):
        return np.asarray(observation["observation"])
    units, own_row, target, masks, relative = shared_arrays(observation, columns)
    tables = np.zeros((*own_row.shape, *units.shape[1:]), np.float32)
    for column, values in relative.items():
        tables[..., column] = values
    _expand(units, own_row, target, masks, columns, tables)
    return tables.reshape(*np.shape(observation["own_row"]), *units.shape[1:])


def shared_arrays(observation: Mapping[str, Any], columns: Columns) -> tuple[Any, ...]:
    """Checked, each with one axis of teams: units, own rows, targets, masks and own columns."""
    units = np.ascontiguousarray(observation["units"], np.float32)
    masks = np.ascontiguousarray(observation["action_mask"], np.int8)
    *teams, count, fields = units.shape
    # One agent's has no axis of agents, and PettingZoo's, once stacked, a table for each.
    agents = 1 if masks.ndim == units.ndim - 1 else masks.shape[-2]
    fits = masks.shape[: len(teams)] == tuple(teams) and masks.shape[-1] >= count
    if not fits or fields <= _last(columns):
        raise InputError(f"not one side's observation and mask: {units.shape}, {masks.shape}")
    units = units.reshape(-1, count, fields)
    each = len(units), agents
    own_row = np.ascontiguousarray(observation["own_row"], np.int16).reshape(each)
    target = np.ascontiguousarray(observation["target"], np.int16).reshape(each)
    if not _are_rows(own_row, target, count):
        raise InputError(f"own_row and target must be rows of the {count} units")
    relative = {}
    for name in ("distance", *_UNDER_FOG) if "attackers" in observation else ("distance",):
        values = np.asarray(observation[name], np.float32)
        relative[getattr(columns, name)] = values.reshape(*each, count)
    return units, own_row, target, masks.reshape(*each, -1), relative


@kernel
def _are_rows(own_row: np.ndarray, target: np.ndarray, count: int) -> bool:
    fine = True
    for team in range(len(own_row)):
        for agent in range(own_row.shape[1]):
            fine &= (0 <= own_row[team, agent] < count) & (0 <= target[team, agent] < count)
    return fine


@kernel
def _expand(
    units: np.ndarray,
    own_row: np.ndarray,
    target: np.ndarray,
    masks: np.ndarray,
    columns: Columns,
    tables: np.ndarray,
) -> None:
    for team in range(len(units)):
        for agent in range(own_row.shape[1]):
            me = own_row[team, agent]
            if not units[team, me, columns.alive]:
                continue
            table = tables[team, agent]
            for row in range(len(table)):
                for column in range(table.shape[1] if masks[team, agent, row] else 0):
                    table[row, column] += units[team, row, column]
            table[target[team, agent], columns.target] = target[team, agent] != me
            table[me, columns.self] = 1
