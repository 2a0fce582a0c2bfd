"""Files that are written whole or not at all, carry a format version and load without pickle."""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from agents.common.errors import InputError

PARTIAL_PREFIX = ".partial-"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{PARTIAL_PREFIX}{os.getpid()}-{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def to_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON: NumPy values and paths become plain, and NaN or infinity becomes null."""
    loose = json.dumps(value, default=lambda x: str(x) if isinstance(x, Path) else x.tolist())
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=indent)


def digest(content: bytes) -> str:
    """A short hash, to tell one input from another in a run's settings.

    Args:
        content: The input's bytes.

    Returns:
        Sixteen hexadecimal digits.
    """
    return hashlib.sha256(content).hexdigest()[:16]


def nested(parts: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Several contents as one, from which `part_of` takes each again."""
    return {f"{name}/{key}": each for name, part in parts.items() for key, each in part.items()}


def part_of(content: Mapping[str, Any], name: str) -> dict[str, Any]:
    start = name + "/"
    return {key.removeprefix(start): each for key, each in content.items() if key.startswith(start)}


def save(path: Path, kind: str, version: int, content: Mapping[str, Any]) -> None:
    """Store arrays and JSON values as an .npz archive."""
    arrays: dict[str, Any] = {k: v for k, v in content.items() if isinstance(v, np.ndarray)}
    values = {key: value for key, value in content.items() if key not in arrays}
    header = to_json({"kind": kind, "version": version, "arrays": [*arrays], "values": values})
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, _header=np.array(header), **arrays)


def read(path: Path, versions: Mapping[str, int]) -> tuple[str, dict[str, Any]]:
    """A file's kind and content. `versions` has the newest format of each kind that is wanted."""
    with _opened(path) as (header, archive):
        kind = str(header["kind"])
        version = int(header["version"])
        if version <= versions.get(kind, 0):
            # By the header's list, since a damaged directory can hide an array without an error.
            arrays = {name: _array(archive, name) for name in header["arrays"]}
            return kind, arrays | header["values"]
    if kind not in versions:
        raise InputError(f"{path} holds a {kind}, not a {' or '.join(versions)}")
    raise InputError(f"{path} has format {version}: upgrade wargus-lite to open it")


def load(path: Path, kind: str, version: int) -> dict[str, Any]:
    """The content of a stored file, which must be of this kind and no newer than `version`."""
    return read(path, {kind: version})[1]


def kind_of(path: Path) -> str:
    """What a stored file holds, from its header alone."""
    with _opened(path) as (header, _):
        return str(header["kind"])


def is_whole(path: Path) -> bool:
    try:
        with _opened(path) as (header, archive):
            return all(_array(archive, name) is not None for name in header["arrays"])
    except (FileNotFoundError, InputError):
        return False


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], zipfile.ZipFile]]:
    """The header and the archive. Whatever fails within the block counts as damage."""
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            yield json.loads(str(_array(archive, "_header"))), archive
        except MemoryError:
            raise
        except Exception:  # ZIP's and NumPy's parsers raise errors of a dozen classes
            raise InputError(f"{path} is damaged, or was not written by wargus-lite") from None


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Unpacked whole, so that its checksum is checked before NumPy trusts its shape and type."""
    return np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy")))
