"""The one way to compile the agents' loops: a `kernel`, made of other kernels and of `part`s.

Numba's cache notices an edit to a kernel's own file only. Here a kernel's cache is also named after
a digest of every file that its module imports, directly or not, so it cannot be stale.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numba import config, njit, typeof
from numba.core import errors
from numba.core.cpu import CPUTargetOptions
from numba.extending import register_jitable

from agents.common.kernel_cache import cached
from agents.common.linking import LINKED_ONLY
from agents.common.source_digest import source_digest

CompileError = errors.NumbaError
_INTERPRETED = config.DISABLE_JIT  # type: ignore[attr-defined]
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True}
# Without its runtime Numba cannot allocate, and stops counting references at every array view.
# The switch is private, so it is used only while it exists.
_NO_RUNTIME = {"_nrt": False} if hasattr(CPUTargetOptions, "_nrt") else {}
_LEAN: dict[str, Any] = {"forceinline": True, **_NO_RUNTIME}


def kernel(
    function: Callable[..., Any] | None = None,
    *,
    allocates: bool = False,
    cache: bool = True,
    **options: Any,
) -> Any:
    """Compile and cache a function. `options` are Numba's.

    Write `@kernel(allocates=True)` if it makes arrays or raises an error.
    """
    if function is None:
        return partial(kernel, allocates=allocates, cache=cache, **options)
    function.__qualname__ += "_" + source_digest(function.__module__)
    compiled = njit(**_OPTIONS | ({} if allocates else _LEAN) | options)(function)
    return cached(compiled) if cache and not _INTERPRETED else compiled


def one_signature(function: Any) -> Callable[..., Any]:
    """A kernel that trusts its callers to keep to the first call's types, which is 2 µs faster."""
    if _INTERPRETED:
        return function
    compiled: list[Callable[..., Any]] = []

    def call(*arguments: Any) -> Any:
        if not compiled:
            compiled.append(function.compile(tuple(map(typeof, arguments))))
        return compiled[0](*arguments)

    return call


def part(function: Callable[..., Any]) -> Any:
    """A piece of a kernel. Called from Python, it runs as plain Python."""
    return register_jitable(**_OPTIONS, **_LEAN, **LINKED_ONLY)(function)


def checked(function: Callable[..., Any]) -> Any:
    """A user's function, for a kernel to call. It may make arrays, and indices are checked."""
    plain = getattr(function, "py_func", function)
    runtime: dict[str, Any] = dict.fromkeys(_NO_RUNTIME, True)  # it would inherit its caller's
    return njit(**_OPTIONS, **runtime, forceinline=True, boundscheck=True)(plain)


def record(fields: Sequence[tuple]) -> np.dtype:
    """A record whose fields are attributes, also when the compiler is switched off."""
    return np.dtype((np.record, list(fields)))
