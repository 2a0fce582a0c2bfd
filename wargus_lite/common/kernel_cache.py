"""Numba's cache of compiled code, made to survive damaged files and a full disk.

Environments and agents never import each other, so each side has this same file.
"""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_CHECKSUM_BYTES = 4


def cached(dispatcher: Any) -> Any:
    """The same compiled function, now with a cache if there is a folder to write one to."""
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher


class _Cache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _CheckedFiles(IndexDataCacheFile):
    """Each file ends in a checksum, since damaged machine code can load without an error."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (self._source_stamp, key, data))

    def load(self, key: Any) -> Any:
        # The index is written first, so after a failed write it can name another entry's file.
        stamp, saved_key, data = super().load(key) or (None, None, None)
        return data if (stamp, saved_key) == (self._source_stamp, key) else None

    def _load_index(self) -> Any:
        return super()._load_index() if _is_whole(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_whole(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (buffer := io.BytesIO())
        with super()._open_for_write(path) as file:
            file.write(buffer.getvalue() + _checksum(buffer.getvalue()))


def _checksum(content: bytes) -> bytes:
    # From 1, so that a file of zeros does not pass.
    return zlib.crc32(content, 1).to_bytes(_CHECKSUM_BYTES)


def _is_whole(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return content[-_CHECKSUM_BYTES:] == _checksum(content[:-_CHECKSUM_BYTES])
