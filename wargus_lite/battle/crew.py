"""The threads that play a batch, each over its share of the rows and with scratch of its own."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from wargus_lite.battle import kernels
from wargus_lite.battle.observer import new_sketch
from wargus_lite.battle.paths import new_paths
from wargus_lite.battle.types import CYCLES_PER_STEP, Rows
from wargus_lite.compiled import specialise

_FIELDS_PER_UNIT = 256  # cached distance fields, for each map in play


class Crew:
    def __init__(self, rows: Rows, threads: int, maps: int) -> None:
        """`maps` is how many different grounds the path cache should have room for."""
        self._rows, self._maps = rows, maps
        count, threads = len(rows.status), min(threads, len(rows.status))
        self._shares = list(pairwise(count * part // threads for part in range(threads + 1)))
        self.workspaces = [self._new_workspace() for _ in self._shares]
        self._kernel: Any = None
        self._pool: ThreadPoolExecutor | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Crew, (self._rows, len(self._shares), self._maps)  # a copy starts with fresh scratch

    def advance(self, *work: Any) -> None:
        """`work` is the tasks, agents, actions and reports of `kernels.advance`."""
        rows, workspace, (first, last) = self._rows, self.workspaces[0], self._shares[0]
        if self._kernel is None:
            self._kernel = specialise(kernels.advance, rows, workspace, *work, first, last)
        if len(self._shares) == 1:
            self._kernel(rows, workspace, *work, first, last)
            return
        self._pool = self._pool or ThreadPoolExecutor(len(self._shares) - 1)
        others = [
            self._pool.submit(self._kernel, rows, theirs, *work, *share)
            for theirs, share in zip(self.workspaces[1:], self._shares[1:], strict=True)
        ]
        try:
            self._kernel(rows, workspace, *work, first, last)
        finally:
            for other in others:
                other.result()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None

    def _new_workspace(self) -> kernels.Workspace:
        units, tiles = self._rows.units.shape[1], self._rows.grid.shape[1]
        return kernels.Workspace(
            new_paths(tiles, _FIELDS_PER_UNIT * units * self._maps),
            new_sketch(units),
            np.zeros((CYCLES_PER_STEP, -(-units // 64)), np.int64),
        )
