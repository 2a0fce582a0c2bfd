"""Running kernels as plain Python, for debugging under NUMBA_DISABLE_JIT=1.

Compiled code reads records by attribute, and computes with 64-bit integers that wrap silently.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(over="ignore"):
            return function(*map(_as_compiled, arguments))

    return run


def lowest_bit(word: int) -> int:
    return (int(word) & -int(word)).bit_length() - 1


class _Array(np.ndarray):
    def __getitem__(self, key: Any) -> Any:
        return _as_compiled(super().__getitem__(key))

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value.fields if isinstance(value, _Record) else np.asarray(value))


class _Record:
    def __init__(self, fields: np.void) -> None:
        vars(self)["fields"] = fields

    def __getattr__(self, name: str) -> Any:
        return _as_compiled(self.fields[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self.fields[name] = value


def _as_compiled(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_Array)
    if isinstance(value, np.void):
        return _Record(value)
    if isinstance(value, np.integer) and value.itemsize < 8:
        return np.int64(value)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_as_compiled, value))
    return value
