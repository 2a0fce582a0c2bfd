"""Loading what a user names as MODULE:NAME or FILE.py:NAME."""

import re
import sys
from dataclasses import dataclass
from hashlib import sha256
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from agents.common.errors import InputError

_FUNCTION = re.compile(r"(\w[\w.]*|.+\.py):[^\W\d][\w.]*")


def names_a_function(name: str) -> bool:
    return bool(_FUNCTION.fullmatch(name)) and not Path(name).exists()


def import_function(name: str) -> Any:
    """What `MODULE:FUNCTION` or `FILE.py:FUNCTION` names. The present folder is searched too."""
    module, _, attribute = name.rpartition(":")
    is_file = module.endswith(".py")
    folder = str(Path(module).resolve().parent) if is_file else ""
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        return attrgetter(attribute)(_run_file(Path(module)) if is_file else import_module(module))
    except (ImportError, AttributeError, SyntaxError, FileNotFoundError) as error:
        raise InputError(f"cannot load {name}: {error}") from None


@dataclass(frozen=True)
class NamedCode:
    """Calls what `import_function` finds. Unlike that, it can be sent to a worker."""

    name: str
    source: str

    @classmethod
    def of(cls, name: str) -> Self:
        if not _FUNCTION.fullmatch(name):
            raise InputError(f"name your code as MODULE:NAME or FILE.py:NAME, not {name!r}")
        if not callable(import_function(name)):
            raise InputError(f"{name} is not callable")
        return cls(name, with_whole_path(name))

    def __call__(self, *arguments: Any) -> Any:
        return import_function(self.source)(*arguments)


def with_whole_path(name: str) -> str:
    """FILE.py:NAME as a worker in another folder finds it. MODULE:NAME stays as it is."""
    module, _, attribute = name.rpartition(":")
    return f"{Path(module).resolve()}:{attribute}" if module.endswith(".py") else name


def name_of(code: Any) -> str:
    """How a user would name a function or class in a command."""
    if isinstance(code, NamedCode):
        return code.name
    code = code if hasattr(code, "__qualname__") else getattr(code, "func", type(code))
    file = getattr(sys.modules.get(code.__module__), "__file__", None)
    module = Path(file).name if file and code.__module__ == "__main__" else code.__module__
    return f"{module}:{code.__qualname__}"


def _run_file(path: Path) -> ModuleType:
    """Named by its whole path, since two folders can each hold a policy.py."""
    name = "own_" + sha256(bytes(path.resolve())).hexdigest()[:16]
    if name not in sys.modules:
        spec: Any = spec_from_file_location(name, path)
        sys.modules[name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
