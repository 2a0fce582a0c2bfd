"""A random policy's numbers, with a stream for each row of a batch."""

from collections.abc import Sequence

import numpy as np

_AHEAD = 64  # calls whose numbers are drawn at once


class Draws:
    """All rows share one stream until `reseed` gives them their own."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._shared = np.random.default_rng(seed)
        self._streams: list[np.random.Generator] = []
        self._ahead = np.zeros((0, 0, 0))  # (rows, _AHEAD, agents)
        self._used = np.zeros(0, int)

    def continued(self) -> "Draws":
        """For another batch: the shared stream goes on, and the rows' own do not."""
        other = Draws(self._seed)
        other._shared = self._shared
        return other

    def reseed(self, seeds: Sequence[int | None]) -> None:
        if len(seeds) != len(self._streams):
            self._streams = [self._shared] * len(seeds)
            self._used = np.full(len(seeds), _AHEAD)
        for row, seed in enumerate(seeds):
            if seed is not None:
                self._streams[row] = np.random.default_rng([self._seed, seed])
                self._used[row] = _AHEAD

    def uniform(self, shape: tuple[int, ...]) -> np.ndarray:
        """One number in [0, 1) for each of (rows, agents) or (agents,), as a flat array."""
        rows = shape[0] if len(shape) > 1 else 1
        if rows != len(self._streams) or not shape:
            return self._shared.random(shape).reshape(-1)
        if self._ahead.shape != (rows, _AHEAD, shape[-1]):
            self._ahead = np.empty((rows, _AHEAD, shape[-1]))
            self._used[:] = _AHEAD
        for row in (self._used == _AHEAD).nonzero()[0].tolist():
            self._streams[row].random(out=self._ahead[row])
            self._used[row] = 0
        self._used += 1
        return self._ahead[np.arange(rows), self._used - 1].reshape(-1)
