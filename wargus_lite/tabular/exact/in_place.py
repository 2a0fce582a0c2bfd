"""Hashing, sorting and maxima for kernels, which cannot allocate."""

import numpy as np

from wargus_lite.common.jit import rare_rule, rule

_DIGITS = 1e12  # chances that agree this far count as equal


@rule
def hash_with(digest: np.uint64, number: int) -> np.uint64:
    """SplitMix64's finaliser, of a hash so far and one more number."""
    digest = (digest ^ np.uint64(number)) + np.uint64(0x9E3779B97F4A7C15)
    digest = (digest ^ (digest >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    digest = (digest ^ (digest >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return digest ^ (digest >> np.uint64(31))


@rule
def hash_with_prob(digest: np.uint64, prob: float) -> np.uint64:
    return hash_with(digest, int(prob * _DIGITS + 0.5))


@rule
def as_share(digest: np.uint64) -> float:
    return np.float64(digest >> np.uint64(11)) / 2.0**53


@rule
def slot_of(keys: np.ndarray, key: np.uint64) -> int:
    """Where an odd key is, or would go, in a table whose size is a power of two."""
    slot = int(np.int64(key >> np.uint64(8))) & (len(keys) - 1)
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@rule
def largest(values: np.ndarray, sign: float = 1.0) -> float:
    best = -np.inf
    for value in values:
        best = max(best, sign * value)
    return best


@rare_rule
def sort_by(order: np.ndarray, values: np.ndarray) -> None:
    """Shell's sort of indices, by their rising values."""
    gap = len(order)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for place in range(gap, len(order)):
            moved = order[place]
            hole = place
            while hole >= gap and values[order[hole - gap]] > values[moved]:
                order[hole] = order[hole - gap]
                hole -= gap
            order[hole] = moved
