"""SplitMix64: one 64-bit word of random state per row, cheap to seed, copy and compile."""

import math

import numpy as np

from wargus_lite.common.arguments import whole_number
from wargus_lite.common.jit import pasted_rule

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


def unpredictable_words(count: int) -> np.ndarray:
    return np.random.default_rng().integers(2**64, size=count, dtype=np.uint64)


def seed_word(seed: int) -> int:
    """The generator state for a seed."""
    # Scrambled, so that neighbouring seeds start far apart in the one long sequence.
    word = 0
    rest = whole_number("a seed", seed, 0, math.inf)
    while True:
        rest, limb = divmod(rest, 2**64)
        word = (word + limb + int(_INCREMENT)) % 2**64
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        word ^= word >> 31
        if not rest:
            return word


@pasted_rule
def next_word(words: np.ndarray, row: int) -> np.uint64:
    """Advance `words[row]` (uint64) and return 64 random bits."""
    words[row] += _INCREMENT
    word = words[row]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@pasted_rule
def uniform(words: np.ndarray, row: int) -> float:
    """A number in [0, 1)."""
    return float(np.int64(next_word(words, row) >> np.uint64(11)) * 2.0**-53)


@pasted_rule
def below(words: np.ndarray, row: int, bound: int) -> int:
    """A whole number from 0 to `bound` - 1."""
    return int(uniform(words, row) * bound)
