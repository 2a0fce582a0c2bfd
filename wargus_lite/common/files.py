"""Writing a file whole or not at all, and over another only when asked."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wargus_lite.common.errors import InputError


def plain_name(text: str) -> str:
    """The text as a name that a file or a folder can have on any system."""
    return "".join(letter if letter.isalnum() else "_" for letter in text)


def check_new(path: Path, overwrite: bool = False) -> None:
    """Raise now what would otherwise stop the writing, after the work is done."""
    if path.is_dir():
        raise InputError(f"{path} is a folder")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists already; choose another name, or ask to overwrite")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"cannot write {path}: {folder} is not a folder that can be written to")


@contextmanager
def new_file(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` if the block succeeds."""
    check_new(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        check_new(path, overwrite)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
