"""Finding the files that a policy's name stands for."""

import difflib
from os import PathLike
from pathlib import Path

from agents.common.errors import InputError
from agents.common.importing import names_a_function
from agents.loading.baselines import METHODS, by_seed, is_baseline
from agents.roles.library.library import SHIPPED
from agents.scripted import SCRIPTS

LIBRARY = "library"
TEAMS = ("policies/seed-*.npz",)
_IN_A_RUN = ("prior.npz", "library.npz", *TEAMS, "priors/seed-*.npz")
EVERY_SEED = ("libraries/seed-*.npz", *_IN_A_RUN)  # library.npz is only the best of these


def split_code(name: str) -> tuple[str, str | None]:
    """RUN@MODULE:CLASS as the run, and the code of its own network. Any other name has none."""
    for at in (place for place, letter in enumerate(name) if letter == "@" and place):
        if (
            Path(name[:at]).exists()
            and not Path(name).exists()
            and names_a_function(name[at + 1 :])
        ):
            return name[:at], name[at + 1 :]
    return name, None


def seed_in(file: str) -> int | str:
    """The seed that names a policy's file, or else the file's stem."""
    label = Path(file).stem.removeprefix("seed-")
    return int(label) if label.isdecimal() else label


def is_named(name: str) -> bool:
    """Whether it stands for a policy, and is no plain path."""
    own = names_a_function(name) or split_code(name)[1] is not None
    return own or name in (*SCRIPTS, LIBRARY) or is_baseline(name)


def files_of(name: str | PathLike[str], patterns: tuple[str, ...] = _IN_A_RUN) -> list[Path]:
    """A stored file, or those in a run's folder, in the order of their seeds."""
    path = SHIPPED if name == LIBRARY else Path(name)
    if path.is_file():
        return [path]
    if not path.is_dir():
        close = difflib.get_close_matches(str(name), [*SCRIPTS, LIBRARY, *METHODS], n=1)
        advice = f"did you mean {close[0]!r}?" if close else f"scripts are {', '.join(SCRIPTS)}"
        raise InputError(f"there is no file or folder {name}" + f"; {advice}" * (not path.suffix))
    for pattern in patterns:
        if found := by_seed(path, pattern):
            return found
    raise InputError(f"{path} holds none of {', '.join(patterns)}")
