"""Finding the files or the function that a policy's name stands for."""

import difflib
import re
import sys
from hashlib import sha256
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from agents.common.errors import InputError
from agents.roles.library.library import SHIPPED
from agents.scripted import SCRIPTS

LIBRARY = "library"
TEAMS = ("policies/seed-*.npz",)
_IN_A_RUN = ("prior.npz", "library.npz", *TEAMS, "priors/seed-*.npz")
EVERY_SEED = ("libraries/seed-*.npz", *_IN_A_RUN)  # library.npz is only the best of these
_FUNCTION = re.compile(r"(\w[\w.]*|.+\.py):[^\W\d][\w.]*")


def files_of(name: str | PathLike[str], patterns: tuple[str, ...] = _IN_A_RUN) -> list[Path]:
    """A stored file, or those in a run's folder, in the order of their seeds."""
    path = SHIPPED if name == LIBRARY else Path(name)
    if path.is_file():
        return [path]
    if not path.is_dir():
        close = difflib.get_close_matches(str(name), [*SCRIPTS, LIBRARY], n=1)
        advice = f"did you mean {close[0]!r}?" if close else f"scripts are {', '.join(SCRIPTS)}"
        raise InputError(f"there is no file or folder {name}" + f"; {advice}" * (not path.suffix))
    for pattern in patterns:
        if found := sorted(path.glob(pattern), key=lambda file: (len(file.name), file.name)):
            return found
    raise InputError(f"{path} holds none of {', '.join(patterns)}")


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
    name = "policy_" + sha256(bytes(path.resolve())).hexdigest()[:16]
    if name not in sys.modules:
        spec: Any = spec_from_file_location(name, path)
        sys.modules[name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
