"""Compiling a part of a kernel only once, inside the kernel.

Numba optimises and assembles each function, and again within each caller. Environments and agents
never import each other, so each side has this same file.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_PRIVATE = "_optimize_final_module", "_finalize_final_module"


class _LinkedOnly(JITCodeLibrary):
    """Its code is never run, and so has no address."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None)


class _PartCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


# Options for a function that only compiled code calls. They rest on private names of Numba's, and
# so are used only while those exist.
LINKED_ONLY: dict[str, Any] = (
    {"pipeline_class": _PartCompiler}
    if all(hasattr(JITCodeLibrary, name) for name in _PRIVATE)
    else {}
)
