"""Breadth-first search over the walking grid, 64 tiles at a time.

The grid is read as one long string of bits. Its border of walls keeps the rows apart.
"""

import numpy as np

from wargus_lite.battle.types import WALL
from wargus_lite.common.jit import lowest_bit, rare_rule, rule
from wargus_lite.common.lanes import load, store, truths_of, where, word_of

FAR = 2**16 - 1
# The rows of the scratch space. The last 16 hold the bits of each tile's number of steps.
_WALKABLE, _REACHED, _WIDENED, _DIGITS = range(4)
_WORDS = 8  # in a vector
_MARGIN = 8  # words of zeros at each end: more than a row of the widest map
_ALL_FAR = np.full(64, FAR, np.uint16)
u64 = np.uint64


def padded(tiles: int) -> int:
    """The length of a grid or a field: whole words."""
    return -(-tiles // 64) * 64


def new_bits(tiles: int) -> np.ndarray:
    words = -(-tiles // (64 * _WORDS)) * _WORDS
    return np.zeros((_DIGITS + 16, words + 2 * _MARGIN), np.uint64)


@rule
def _word(tile: int) -> np.uint32:
    return np.uint32(_MARGIN + (tile >> 6))


@rule
def _bit(tile: int) -> np.uint64:
    return u64(1) << u64(tile & 63)


@rare_rule
def begin(grid: np.ndarray, tiles: int, bits: np.ndarray) -> None:
    """Start a search of the grid's first `tiles`, which have no source yet."""
    for row in _WALKABLE, _REACHED, _WIDENED:
        _clear(bits[row])
    for tile in range(0, tiles, 64):
        bits[_WALKABLE, _word(tile)] = word_of(load(grid, tile, 64) != WALL)


@rule
def _clear(words: np.ndarray) -> None:
    for word in range(_MARGIN, len(words) - _MARGIN, _WORDS):
        store(words, word, load(words, 0, _WORDS))


@rule
def add_source(bits: np.ndarray, tile: int) -> None:
    bits[_REACHED, _word(tile)] |= _bit(tile) & bits[_WALKABLE, _word(tile)]


@rare_rule
def spread(bits: np.ndarray, stride: int, here: int, field: np.ndarray) -> bool:
    """Fill in the steps from the sources, to somewhat past `here`. True if nothing is left."""
    walkable, reached, widened = bits[_WALKABLE], bits[_REACHED], bits[_WIDENED]
    end = len(reached) - _MARGIN
    first, last = _MARGIN, end  # the words that hold all that is reached
    while first < last and not reached[first]:
        first += 1
    while first < last and not reached[last - 1]:
        last -= 1
    steps = digits = 0
    limit = FAR
    grown = u64(first < last)
    while grown and steps < limit:
        if reached[_word(here)] & _bit(here):
            limit = min(limit, steps + steps // 4 + 2)
        steps += 1
        if steps >> digits:
            _clear(bits[_DIGITS + digits])
            digits += 1
        # Counted in Gray code, a step changes one digit. Tiles reached earlier miss that change.
        missed = bits[_DIGITS + lowest_bit(steps)]
        first, last = max(first - (stride >> 6) - 2, _MARGIN), min(last + (stride >> 6) + 2, end)
        grown = _grow(walkable, reached, widened, missed, first & -_WORDS, last, stride)
    _write(bits, steps, digits, field)
    return not grown


@rule
def _grow(
    walkable: np.ndarray,
    reached: np.ndarray,
    widened: np.ndarray,
    missed: np.ndarray,
    first: int,
    last: int,
    stride: int,
) -> np.uint64:
    """Reach one step further, and return some bit if any tile is new."""
    words, shift = stride >> 6, u64(stride & 63)
    back = u64(63) - shift
    for word in range(first, last, _WORDS):
        own = load(reached, word, _WORDS)
        before, after = load(reached, word - 1, _WORDS), load(reached, word + 1, _WORDS)
        carried = before >> u64(63) | after << u64(63)
        store(widened, word, own | own << u64(1) | own >> u64(1) | carried)
    grown = u64(0)
    for word in range(first, last, _WORDS):
        up, down = word - words, word + words
        near = load(widened, up, _WORDS) << shift | load(widened, up - 1, _WORDS) >> u64(1) >> back
        near = near | load(widened, down, _WORDS) >> shift | load(widened, word, _WORDS)
        near = near | load(widened, down + 1, _WORDS) << u64(1) << back
        old, new = load(reached, word, _WORDS), near & load(walkable, word, _WORDS)
        store(missed, word, load(missed, word, _WORDS) ^ old)
        store(reached, word, new)
        grown |= word_of(old != new)
    return grown


@rule
def _write(bits: np.ndarray, steps: int, digits: int, field: np.ndarray) -> None:
    for tile in range(0, len(field), 64):
        reached, numbers = bits[_REACHED, _word(tile)], load(_ALL_FAR, 0, 64)
        numbers = where(truths_of(~reached), numbers, 0)
        differs = u64(0)  # from the last step's number, in this binary digit
        for digit in range(digits - 1, -1, -1):
            differs ^= bits[_DIGITS + digit, _word(tile)]
            ones = differs ^ -u64(steps >> digit & 1)
            numbers = where(truths_of(ones), numbers | 1 << digit, numbers)
        store(field, tile, numbers)
