"""Independent seeds for the parts of a run."""

import zlib
from collections.abc import Sequence

import numpy as np


def derive(seed: int, *purpose: str | int) -> int:
    """A seed that depends on `seed` and the purpose alone, never on the order of the work.

    Args:
        seed: The run's.
        purpose: Words and numbers that name one of its parts.

    Returns:
        A whole number below 2**63.
    """
    key = [zlib.crc32(part.encode()) if isinstance(part, str) else part for part in purpose]
    return int(np.random.SeedSequence(seed, spawn_key=key).generate_state(1, np.uint64)[0] >> 1)


def in_blocks(seeds: Sequence[int], size: int) -> list[Sequence[int]]:
    """Seeds that share a job, and so the rows of one vector environment."""
    return [seeds[first : first + size] for first in range(0, len(seeds), size)]
