"""How the engines are compiled."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from numba import njit, typeof, types
from numba.core import event
from numba.extending import intrinsic, register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Without its runtime Numba cannot allocate, and stops counting references at every call.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """An entry point that fills the arrays it is given, and lets other threads run."""
    # Numba's cache watches the kernel's own file only, but names its entries by this.
    function.__qualname__ += "_" + _fingerprint(Path(function.__code__.co_filename).parent)
    return njit(cache=True, nogil=True, **_OPTIONS)(function)


@cache
def _fingerprint(folder: Path) -> str:
    """A digest of the sources that a kernel in this folder can be made of."""
    shared = [Path(__file__), Path(__file__).with_name("generator.py"), *folder.glob("types.py")]
    sources = [path.read_bytes() for path in sorted(folder.glob("*.py"))]
    rules = [text for text in sources if b"@rule" in text or b"@rare_rule" in text]
    return hashlib.sha256(b"".join([*map(Path.read_bytes, shared), *rules])).hexdigest()[:12]


def rule(function: F) -> F:
    """A part of a kernel."""
    return register_jitable(no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)(function)


def rare_rule(function: F) -> F:
    """A large or seldom used part, kept out of line so that it is optimised only once."""
    return register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)


def specialise(function: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel fixed to these arguments' types, which it then trusts: checking them takes 10 µs."""
    return function.compile(tuple(map(typeof, arguments)))


def _trailing_zeros(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(word), emit


lowest_bit: Any = intrinsic(_trailing_zeros)  # the position of a 64-bit word's lowest set bit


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
