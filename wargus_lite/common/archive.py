"""NumPy archives with a JSON header: their kind, format version, arrays and plain values.

Saved policies and priors have the same header, so each reader can name what it was given.
"""

import io
import json
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from wargus_lite.common.errors import InputError
from wargus_lite.common.files import new_file

T = TypeVar("T")
MAX_BYTES = 2**30  # unpacked


def save(path: Path, kind: str, version: int, content: Mapping[str, Any], overwrite: bool) -> None:
    """Write arrays and JSON values, whole or not at all."""
    arrays: dict[str, Any] = {k: v for k, v in content.items() if isinstance(v, np.ndarray)}
    values = {key: value for key, value in content.items() if key not in arrays}
    header = {"kind": kind, "version": version, "arrays": [*arrays], "values": values}
    arrays["_header"] = np.array(json.dumps(header))
    if sum(array.nbytes + 256 for array in arrays.values()) > MAX_BYTES:
        raise InputError(f"a {kind} may hold at most {MAX_BYTES // 2**20} MiB before compression")
    with new_file(path, overwrite) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load(path: Path, kind: str, version: int, build: Callable[[dict[str, Any]], T]) -> T:
    """What `build` makes of the content. If that fails, the file counts as damaged."""
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                fault = f"unpacks to more than a {kind}'s limit of {MAX_BYTES // 2**20} MiB"
            elif (header := json.loads(str(_array(archive, "_header"))))["kind"] != kind:
                fault = f"holds a {header['kind']}, not a {kind}"
            elif header["version"] > version:
                fault = f"has format {header['version']}: upgrade wargus-lite to open it"
            else:
                # By the header's list, since a damaged directory can hide an array silently.
                names = header.get("arrays") or header["values"]["arrays"]  # as early files have it
                return build(header["values"] | {name: _array(archive, name) for name in names})
        except Exception:  # ZIP's and NumPy's parsers raise errors of a dozen classes
            fault = f"is damaged, or is not a wargus-lite {kind}"
    raise InputError(f"{path} {fault}")


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Unpacked whole, so that its checksum is checked before NumPy trusts its shape and type."""
    return np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy")))
