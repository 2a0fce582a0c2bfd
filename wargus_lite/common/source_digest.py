"""A digest of all the source that a compiled function can reach.

Environments and agents never import each other, so each side has this same file.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

_IMPORT = re.compile(r"^\s*(?:from\s+([\w.]+)\s+)?import\s+(\([^)]*\)|.*)", re.MULTILINE)


@cache
def source_digest(module: str) -> str:
    """A digest of a module and of all that it imports from its own package or from this one."""
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources and (file := _source_file(name, module)):
            sources[name] = file.read_text(encoding="utf-8")
            package = name if file.stem == "__init__" else name.rpartition(".")[0]
            waiting += _imports(sources[name], package, module)
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:12]


def _imports(source: str, package: str, importer: str) -> Iterator[str]:
    for origin, listed in _IMPORT.findall(source):
        origin = resolve_name(origin, package) if package else origin
        for name in re.findall(r"[\w.]+", listed):
            inner = f"{origin}.{name}".lstrip(".")
            yield inner if _source_file(inner, importer) else origin


def _source_file(name: str, importer: str) -> Path | None:
    """Where a module of the importer's package, or of this one, is written."""
    top, *inner = name.split(".")
    if top not in (importer.partition(".")[0], __name__.partition(".")[0]):
        return None
    for folder in getattr(sys.modules[top], "__path__", ()):
        path = Path(folder, *inner)
        for file in path / "__init__.py", path.with_suffix(".py"):
            if file.is_file():
                return file
    return None
