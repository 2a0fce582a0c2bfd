"""Loading what a user names as MODULE:NAME or FILE.py:NAME."""

import re
import sys
from hashlib import sha256
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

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
