"""Checks on what callers pass to an environment, made before any state changes."""

import difflib
import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from wargus_lite.common.errors import InputError

RESET_OPTIONS = "battle", "repeat", "reset_mask"


def whole_number(name: str, value: Any, low: int, high: float) -> int:
    """Python's, NumPy's or a scalar tensor's, as an int, which cannot overflow."""
    try:
        number = operator.index(value)
    except TypeError:
        number = None
    if number is None or isinstance(value, bool):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    if not low <= number <= high:
        limits = f"lie between {low:,} and {high:,}" if high < math.inf else f"be {low} or more"
        raise InputError(f"{name} must {limits}, not {number:,}")
    return number


def checked_seed(seed: Any) -> int | None:
    return None if seed is None else whole_number("a seed", seed, 0, math.inf)


def check_reset_options(
    options: Mapping[str, Any] | None, known: Sequence[str], arguments: Iterable[str]
) -> None:
    """Refuse an option that was surely meant to do something. Others belong to wrappers."""
    for key in _mapping(options):
        if key in known:
            continue
        if key in ("seed", *arguments):
            raise InputError(f"{key!r} is an argument, and does nothing among a reset's options")
        name = str(key).lower()
        if "seed" in name:
            raise InputError(f"unknown reset option {key!r}; seed is an argument of reset")
        close = difflib.get_close_matches(name, RESET_OPTIONS, n=1, cutoff=0.7)
        if close := close or [option for option in RESET_OPTIONS if option in name]:
            advice = (
                f"did you mean {close[0]!r}?" if close[0] in known else "it does not apply here"
            )
            raise InputError(f"unknown reset option {key!r}; {advice}")


def _mapping(options: Any) -> Mapping[str, Any]:
    if not isinstance(options, Mapping | None):
        raise InputError(f"a reset's options must be a dict, not {options!r}")
    return options or {}


def as_array(name: str, value: Any) -> np.ndarray:
    try:
        return np.asarray(value)
    except ValueError:
        raise InputError(f"{name} cannot be lists of unequal lengths") from None


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: Any, choices: Sequence[Any]) -> Any:
    if (isinstance(value, np.ndarray) and value.ndim) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def agent_action(agent: str, action: Any, count: int) -> int:
    """One agent's action as an int in range(count)."""
    if action is None:
        raise InputError(f"no action was given for {agent}")
    return whole_number(f"the action of {agent}", action, 0, count - 1)


def action_array(
    actions: Any, shape: tuple[int, ...], agents: Sequence[str], counts: int | np.ndarray
) -> np.ndarray:
    """Actions as a contiguous int64 array. With several agents, the last axis is theirs."""
    array = as_array("actions", actions)
    if array.shape != shape or array.dtype.kind not in "iu":
        raise InputError(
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
    elif isinstance(seed, Sequence) or np.ndim(seed):
        seeds = [checked_seed(own) for own in seed]  # type: ignore[union-attr]
    else:
        first = whole_number("a seed", seed, 0, math.inf)
        seeds = range(first, first + num_envs)
    if len(seeds) != num_envs:
        raise InputError(f"got {len(seeds)} seeds for {num_envs} environments")
    options = _mapping(options)
    if "reset_mask" not in options:
        return dict(enumerate(seeds))
    mask = as_array("reset_mask", options["reset_mask"])
    if mask.shape != (num_envs,) or mask.dtype != np.bool_:
        raise InputError(f"reset_mask must be a boolean array of shape ({num_envs},)")
    return {int(row): seeds[row] for row in np.flatnonzero(mask)}
