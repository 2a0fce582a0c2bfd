"""The threads that play a batch, each over its share of the rows and with scratch of its own."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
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
        self._hands: list[Callable[..., None]] = []  # the kernel, bound to each share
        self._pool: ThreadPoolExecutor | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Crew, (self._rows, len(self._shares), self._maps)  # a copy starts with fresh scratch

    def advance(self, *work: Any) -> None:
        """`work` is the tasks, agents, actions and reports of `kernels.advance`."""
        if not self._hands:
            self._hire(work)
        if len(self._hands) == 1:
            self._hands[0](*work)
            return
        self._pool = self._pool or ThreadPoolExecutor(len(self._hands) - 1)
        others = [self._pool.submit(hand, *work) for hand in self._hands[1:]]
        try:
            self._hands[0](*work)
        finally:
            for other in others:
                other.result()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None

    def _hire(self, work: tuple[Any, ...]) -> None:
        kernel = specialise(kernels.advance, self._rows, self.workspaces[0], 0, 0, *work)
        shares = zip(self.workspaces, self._shares, strict=True)
        self._hands = [partial(kernel, self._rows, space, *share) for space, share in shares]

    def _new_workspace(self) -> kernels.Workspace:
        units, tiles = self._rows.units.shape[1], self._rows.grid.shape[1]
        return kernels.Workspace(
            new_paths(tiles, _FIELDS_PER_UNIT * units * self._maps),
            new_sketch(units),
            np.zeros((CYCLES_PER_STEP, -(-units // 64)), np.int64),
        )
