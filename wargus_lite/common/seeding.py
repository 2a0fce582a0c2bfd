"""Seeds for streams that must not overlap, and the `np_random` that wrappers expect."""

from collections.abc import Iterable

import numpy as np
from gymnasium.utils import seeding

from wargus_lite.common.arguments import checked_seed


def child_seed(seed: int, *key: int) -> int:
    """A seed of its own for each seed and key, where `seed + key` would repeat the next run's."""
    sequence = np.random.SeedSequence(checked_seed(seed), spawn_key=key)
    return int(sequence.generate_state(1, np.uint64)[0] >> 1)


class Seeded:
    """As in Gymnasium's `Env`. The engines have generators of their own, from the same seed."""

    _np_random: np.random.Generator | None = None
    _np_random_seed: int | None = None

    @property
    def np_random(self) -> np.random.Generator:
        if self._np_random is None:
            self._np_random, self._np_random_seed = seeding.np_random(self._np_random_seed)
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random = generator
        self._np_random_seed = -1

    @property
    def np_random_seed(self) -> int | None:
        if self._np_random_seed is None:
            self._np_random, self._np_random_seed = seeding.np_random()
        return self._np_random_seed

    def _note_seeds(self, seeds: Iterable[int | None]) -> None:
        """Follow the first of a reset's seeds, if it has any."""
        if (first := next((seed for seed in seeds if seed is not None), None)) is not None:
            self._np_random = None
            self._np_random_seed = checked_seed(first)
