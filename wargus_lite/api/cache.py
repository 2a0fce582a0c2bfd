"""A home for compiled code when Numba finds none."""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path


def ensure_cache() -> None:
    """Numba tries NUMBA_CACHE_DIR, the installation and the user's cache, and then gives up."""
    beside = Path(__file__).with_name("__pycache__")
    with suppress(OSError):
        beside.mkdir(exist_ok=True)
    if beside.is_dir() and os.access(beside, os.W_OK):
        return
    import numba

    try:
        numba.njit(cache=True)(ensure_cache)  # only looks for a folder
    except RuntimeError:
        # Private, because Numba runs what it finds there. Worker processes inherit it.
        os.environ["NUMBA_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="wargus-lite-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        numba.core.config.reload_config()
