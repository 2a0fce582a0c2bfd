"""Gymnasium's three autoreset modes, for the native vector environments."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from wargus_lite.common.errors import InputError

Infos = dict[str, Any]


def checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    """Gymnasium's constant, or its name in any spelling, such as "same_step"."""
    plain = str(getattr(mode, "value", mode)).lower().replace("_", "").replace("-", "")
    for known in AutoresetMode:
        if known.value.lower() == plain:
            return known
    names = ", ".join(repr(known.value) for known in AutoresetMode)
    raise InputError(f"autoreset_mode must be one of {names}, not {mode!r}")


def refuse_finished(rows: list[int]) -> None:
    """With autoreset disabled, a row that has ended must be reset before the next step."""
    if rows:
        raise RuntimeError(
            f"the episode of row {rows[0]} is over: "
            'call reset(options={"reset_mask": terminated | truncated}) first'
        )


def for_rows(infos: Infos, rows: np.ndarray) -> Infos:
    """The infos as Gymnasium gathers them from some rows: zero elsewhere, and each with a mask."""
    gathered = {}
    for key, values in infos.items():
        gathered[key] = np.zeros_like(values)
        gathered[key][rows] = values[rows]
        gathered[f"_{key}"] = rows.copy()
    return gathered


def for_all(infos: Infos, rows: int) -> Infos:
    masks = np.empty((len(infos), rows), np.bool_)
    masks.fill(True)
    infos.update(zip(_mask_names(*infos), masks))  # noqa: B905  strict= is slow
    return infos


@cache
def _mask_names(*keys: str) -> list[str]:
    return ["_" + key for key in keys]


def final_infos(observation_of: Callable[[int], Any], infos: Infos, ended: np.ndarray) -> Infos:
    """What a same-step reset keeps of the episodes that it ends."""
    observations = np.full(len(ended), None, object)
    for row in np.flatnonzero(ended).tolist():
        observations[row] = observation_of(row)
    return {
        "final_obs": observations,
        "_final_obs": ended.copy(),
        "final_info": for_rows(infos, ended),
        "_final_info": ended.copy(),
    }
