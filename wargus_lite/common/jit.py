"""The one way to compile the engines: a `kernel`, made of `rule`s.

Numba's cache notices an edit to a kernel's own file only. Here a kernel's cache is also named after
a digest of every file that its module imports, directly or not, so it cannot be stale.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from numba import config, njit, typeof, types
from numba.core import event
from numba.core.cpu import CPUTargetOptions
from numba.extending import intrinsic, register_jitable

from wargus_lite.common import interpreted
from wargus_lite.common.kernel_cache import cached
from wargus_lite.common.linking import LINKED_ONLY
from wargus_lite.common.source_digest import source_digest

F = TypeVar("F", bound=Callable[..., Any])

_INTERPRETED = config.DISABLE_JIT  # type: ignore[attr-defined]
# Without its runtime Numba cannot allocate, and stops counting references at every call, which
# makes the battle four times as fast. The switch is private, so it is used only while it exists.
_NO_RUNTIME = {"_nrt": False} if hasattr(CPUTargetOptions, "_nrt") else {}
_OPTIONS: dict[str, Any] = {"error_model": "numpy", **_NO_RUNTIME}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """An entry point that fills the arrays it is given, and lets other threads run."""
    if _INTERPRETED:
        return interpreted.interpreted(function)
    function.__qualname__ += "_" + source_digest(function.__module__)
    return cached(njit(nogil=True, **_OPTIONS)(function))


def rule(function: F) -> F:
    """A part of a kernel."""
    return register_jitable(forceinline=True, **_OPTIONS, **LINKED_ONLY)(function)


def rare_rule(function: F) -> F:
    """A large or seldom used part, kept out of line so that it is optimised only once."""
    return register_jitable(**_OPTIONS, **LINKED_ONLY)(function)


def pasted_rule(function: Callable[..., Any]) -> Any:
    """A part that is pasted into its caller before Numba types it."""
    return njit(inline="always")(function)


def specialise(function: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel fixed to these arguments' types, which it then trusts: checking them takes 10 µs."""
    return function if _INTERPRETED else function.compile(tuple(map(typeof, arguments)))


def _trailing_zeros(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(word), emit


# The position of a 64-bit word's lowest set bit.
lowest_bit: Any = interpreted.lowest_bit if _INTERPRETED else intrinsic(_trailing_zeros)


class _Notice(event.Listener):
    shown = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.shown and module.startswith("wargus_lite."):
            self.shown = True
            print("wargus-lite: compiling the engine; later starts reuse it", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
