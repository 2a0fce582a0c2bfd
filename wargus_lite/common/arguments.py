"""Checks on what callers pass to an environment, made before any state changes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    if not low <= value <= high:
        raise ValueError(f"{name} must lie between {low:,} and {high:,}, not {value:,}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: Any, choices: Sequence[Any]) -> Any:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def agent_action(agent: str, action: Any, count: int) -> int:
    """One agent's action as an int in range(count)."""
    if isinstance(action, np.ndarray) and action.shape == ():
        action = action.item()
    if action is None:
        raise ValueError(f"no action was given for {agent}")
    return whole_number(f"the action of {agent}", action, 0, count - 1)


def action_array(
    actions: Any, shape: tuple[int, ...], agents: Sequence[str], counts: int | np.ndarray
) -> np.ndarray:
    """Actions as a contiguous int64 array. With several agents, the last axis is theirs."""
    array = np.asarray(actions)
    if array.shape != shape or array.dtype.kind not in "iu":
        raise ValueError(
            f"actions must be whole numbers of shape {shape}, for {', '.join(agents)}; "
            f"got {array.dtype} of shape {array.shape}"
        )
    array = np.ascontiguousarray(array, dtype=np.int64).reshape(shape)
    # Read as unsigned, a negative action is too large, so one comparison finds both faults.
    outside = array.view(np.uint64) >= counts
    if np.count_nonzero(outside):
        first = int(np.flatnonzero(outside)[0])
        column = first % len(agents)
        count = int(np.broadcast_to(counts, len(agents))[column])
        agent_action(agents[column], int(array.flat[first]), count)
    return array


def rows_to_reset(
    num_envs: int, seed: int | Sequence[int | None] | None, options: Mapping[str, Any] | None
) -> dict[int, int | None]:
    """The seed of each row that a vector reset touches, by Gymnasium's rules."""
    seeds: Sequence[int | None]
    if seed is None:
        seeds = [None] * num_envs
    elif isinstance(seed, Sequence | np.ndarray):
        seeds = list(seed)
    else:
        seeds = [seed + row for row in range(num_envs)]
    if len(seeds) != num_envs:
        raise ValueError(f"got {len(seeds)} seeds for {num_envs} environments")
    if not options or "reset_mask" not in options:
        return dict(enumerate(seeds))
    mask = np.asarray(options["reset_mask"])
    if mask.shape != (num_envs,) or mask.dtype != np.bool_:
        raise ValueError(f"reset_mask must be a boolean array of shape ({num_envs},)")
    return {int(row): seeds[row] for row in np.flatnonzero(mask)}
