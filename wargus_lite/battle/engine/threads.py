"""The threads that play a batch, each over its share of the rows and with scratch of its own."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from wargus_lite.battle.engine import kernels
from wargus_lite.battle.engine.observer import new_scratch
from wargus_lite.battle.rules.paths import new_paths
from wargus_lite.battle.types import CYCLES_PER_STEP, Rows
from wargus_lite.common.jit import specialise

_FIELDS_PER_UNIT = 256  # cached distance fields, for each map in play


class ThreadPool:
    def __init__(self, rows: Rows, threads: int, maps: int) -> None:
        """`maps` is how many different grounds the path cache should have room for."""
        self._rows = rows
        self._maps = maps
        count = len(rows.status)
        threads = min(threads, count)
        self._shares = list(pairwise(count * part // threads for part in range(threads + 1)))
        self.workspaces = [self._new_workspace() for _ in self._shares]
        self._jobs: list[Callable[..., None]] = []  # the kernel, bound to each share
        self._write_states: Callable[..., None] | None = None
        self._pool: ThreadPoolExecutor | None = None
        self._process = os.getpid()

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, (
            self._rows,
            len(self._shares),
            self._maps,
        )  # a copy starts with fresh scratch

    def advance(self, *work: Any) -> None:
        """`work` is the tasks, agents, actions and outputs of `kernels.advance`."""
        if not self._jobs:
            self._bind_kernel(work)
        if len(self._jobs) == 1:
            self._jobs[0](*work)
            return
        if self._pool is None or self._process != os.getpid():  # a fork takes no threads along
            self._pool = ThreadPoolExecutor(len(self._jobs) - 1)
            self._process = os.getpid()
        others = [self._pool.submit(job, *work) for job in self._jobs[1:]]
        try:
            self._jobs[0](*work)
        finally:
            for other in others:
                other.result()

    def write_states(self, map_width: int, states: np.ndarray) -> None:
        if self._write_states is None:
            known = self._rows, self.workspaces[0].scratch
            self._write_states = partial(
                specialise(kernels.write_states, *known, 0, states), *known
            )
        self._write_states(map_width, states)

    def close(self) -> None:
        if self._pool is not None and self._process == os.getpid():
            self._pool.shutdown()
        self._pool = None

    def _bind_kernel(self, work: tuple[Any, ...]) -> None:
        kernel = specialise(kernels.advance, self._rows, self.workspaces[0], 0, 0, *work)
        shares = zip(self.workspaces, self._shares, strict=True)
        self._jobs = [partial(kernel, self._rows, space, *share) for space, share in shares]

    def _new_workspace(self) -> kernels.Workspace:
        units = self._rows.units.shape[1]
        tiles = self._rows.grid.shape[1]
        return kernels.Workspace(
            new_paths(tiles, _FIELDS_PER_UNIT * units * self._maps),
            new_scratch(units, int(self._rows.rules["columns"][0])),
            np.zeros((CYCLES_PER_STEP, -(-units // 64)), np.int64),
        )
