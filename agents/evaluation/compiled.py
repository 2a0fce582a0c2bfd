"""How the agents' hot loops are compiled."""

from typing import Any

from numba import njit

# Without its runtime Numba cannot allocate, and stops counting references at every array view.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "forceinline": True}
kernel = njit(cache=True, nogil=True, **_OPTIONS)
part = njit(**_OPTIONS)  # of a kernel, and cached with it
