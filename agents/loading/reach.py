"""All that a user's function or class can reach, and a digest of its source."""

import logging
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from inspect import getmodule
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from agents.common import storage
from agents.common.importing import NamedCode, import_function

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def source_digest(code: Any) -> str:
    """Of the user's own files that a function or class can reach."""
    code = import_function(code.source) if isinstance(code, NamedCode) else code
    files = {Path(each.__file__ or "") for each in held_by(code) if isinstance(each, ModuleType)}
    return storage.digest(b"".join(sorted(file.read_bytes() for file in files if file.is_file())))


def held_by(function: Any) -> list[Any]:
    """All that it can reach, in a fixed order. Of modules, only the user's own are entered."""
    home = str(getattr(function, "__module__", "")).partition(".")[0]
    found: dict[int, Any] = {}
    held, waiting = [], deque([function])
    while waiting:
        thing = waiting.popleft()
        if isinstance(thing, float | np.floating):  # equal numbers may or may not be one object
            held.append(thing)
        elif id(thing) not in found and not isinstance(thing, logging.Logger):
            found[id(thing)] = thing
            if not isinstance(thing, ModuleType) or _is_own(vars(thing), home):
                held.append(thing)
                waiting.extend(_parts(thing, home))
    return held


def _parts(thing: Any, home: str) -> Iterator[Any]:
    if isinstance(thing, dict):
        yield from thing.values()
    elif isinstance(thing, list | tuple | deque):
        yield from thing
    elif isinstance(thing, MethodType):
        yield from (thing.__self__, thing.__func__)
    elif isinstance(thing, partial):
        yield from (thing.func, thing.args, thing.keywords)
    elif isinstance(thing, FunctionType):
        yield from (thing.__defaults__, thing.__kwdefaults__, vars(thing))
        for cell in thing.__closure__ or ():
            with suppress(ValueError):  # it is empty
                yield cell.cell_contents
        if _is_own(thing.__globals__, home):
            yield from (thing.__globals__.get(name) for name in _names(thing.__code__))
            yield getmodule(thing)
    elif isinstance(thing, ModuleType):
        yield from (each for name, each in vars(thing).items() if not name.startswith("__"))
    elif isinstance(thing, type):
        if (module := getmodule(thing)) and _is_own(vars(module), home):
            yield from (*vars(thing).values(), *thing.__bases__, module)
    else:
        yield from (getattr(thing, "__dict__", None), type(thing))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _is_own(module: dict[str, Any], home: str) -> bool:
    """Whether a module, given by its globals, is in the function's package or is not installed."""
    package = str(module.get("__name__")).partition(".")[0]
    if package in ("agents", "wargus_lite", "torch", *sys.stdlib_module_names):
        return False
    folders = Path(module.get("__file__") or "").parts
    return package == home or (bool(folders) and _LIBRARY_FOLDERS.isdisjoint(folders))
