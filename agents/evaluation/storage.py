"""Files that are written whole or not at all, carry a format version and load without pickle."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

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


def save(path: Path, kind: str, version: int, content: Mapping[str, Any]) -> None:
    """Store arrays and JSON values as an .npz archive."""
    arrays: dict[str, Any] = {k: v for k, v in content.items() if isinstance(v, np.ndarray)}
    values = {key: value for key, value in content.items() if key not in arrays}
    header = to_json({"kind": kind, "version": version, "arrays": [*arrays], "values": values})
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, _header=np.array(header), **arrays)


def read(path: Path) -> tuple[str, int, dict[str, Any]]:
    """The kind, format version and content of any stored file."""
    with path.open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file)
            header = json.loads(str(archive["_header"]))
            # By the header's list, since a damaged directory can hide an array without an error.
            content = {name: archive[name] for name in header["arrays"]}
            return str(header["kind"]), int(header["version"]), content | header["values"]
        except (
            ValueError, KeyError, TypeError, EOFError, OSError, RuntimeError,
            zipfile.BadZipFile, zlib.error,
        ):  # fmt: skip
            raise ValueError(f"{path} is damaged, or was not written by wargus-lite") from None


def load(path: Path, kind: str, version: int) -> dict[str, Any]:
    """The content of a stored file, which must be of this kind and no newer than `version`."""
    found_kind, found_version, content = read(path)
    if found_kind != kind:
        raise ValueError(f"{path} holds a {found_kind}, not a {kind}")
    if found_version > version:
        raise ValueError(f"{path} has format {found_version}: upgrade wargus-lite to open it")
    return content
