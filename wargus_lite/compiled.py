"""How the engines are compiled."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit, typeof, types
from numba.core import event
from numba.extending import intrinsic, register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Without its runtime Numba cannot allocate, and stops counting references at every call.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def kernel(function: F) -> F:
    """An entry point that fills the arrays it is given, and lets other threads run."""
    return njit(cache=True, nogil=True, **_OPTIONS)(function)


def rule(function: F) -> F:
    """A part of a kernel."""
    return register_jitable(no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)(function)


def rare_rule(function: F) -> F:
    """A large or seldom used part, kept out of line so that it is optimised only once."""
    return register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)


def specialise(function: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel fixed to these arguments' types, which it then trusts: checking them takes 10 µs."""
    return function.compile(tuple(map(typeof, arguments)))


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a 64-bit word."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(word), emit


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
