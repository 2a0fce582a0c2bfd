"""Breadth-first search over the walking grid, 64 tiles at a time.

The grid is read as one long string of bits. Its border of walls keeps the rows apart.
"""

import numpy as np

from wargus_lite.battle.types import WALL
from wargus_lite.common.jit import rare_rule, rule

FAR = 2**16 - 1
# The rows of the scratch space. The last 16 hold the bits of each tile's number of steps.
_UNREACHED, _FRONT, _WIDENED, _REACHED, _DIGITS = range(5)
_MARGIN = 6  # words of zeros at each end: more than a row of the widest map
_SPREAD = np.array([sum((n >> i & 1) << 16 * i for i in range(4)) for n in range(16)], np.uint64)
u64 = np.uint64


def padded(tiles: int) -> int:
    """The length of a grid or a field: whole words."""
    return -(-tiles // 64) * 64


def new_bits(tiles: int) -> np.ndarray:
    return np.zeros((_DIGITS + 16, padded(tiles) // 64 + 2 * _MARGIN), np.uint64)


@rule
def _word(tile: int) -> np.uint32:
    return np.uint32(_MARGIN + (tile >> 6))


@rule
def _bit(tile: int) -> np.uint64:
    return u64(1) << u64(tile & 63)


@rare_rule
def begin(grid: np.ndarray, tiles: int, bits: np.ndarray) -> None:
    """Start a search of the grid's first `tiles`, which have no source yet."""
    for word in range(bits.shape[1]):
        bits[_UNREACHED, word] = bits[_FRONT, word] = 0
    eights = grid[: (tiles + 7) & ~7].view(np.uint64)
    walkable = bits[_UNREACHED, _MARGIN:].view(np.uint8)
    for index in range(len(eights)):
        walls = eights[index] >> u64(WALL >> 1) & u64(0x0101010101010101)  # WALL is one bit
        walkable[index] = ~_gathered(walls) & u64(255)


@rule
def _gathered(walls: np.uint64) -> np.uint64:
    return walls * u64(0x0102040810204080) >> u64(56)  # gathers each byte's lowest bit


@rule
def add_source(bits: np.ndarray, tile: int) -> None:
    bits[_FRONT, _word(tile)] |= _bit(tile) & bits[_UNREACHED, _word(tile)]


@rare_rule
def spread(bits: np.ndarray, stride: int, here: int, field: np.ndarray) -> bool:
    """Fill in the steps from the sources, to somewhat past `here`. True if nothing is left."""
    unreached, front, widened = bits[_UNREACHED], bits[_FRONT], bits[_WIDENED]
    reached = bits[_REACHED]
    first, last = _MARGIN, len(front) - _MARGIN
    for word in range(len(front)):
        reached[word] = front[word]
        unreached[word] &= ~front[word]
        widened[word] = 0
    words, shift = stride >> 6, u64(stride & 63)
    back = u64(63) - shift
    steps = digits = 0
    limit = FAR
    while steps < limit:
        if reached[_word(here)] & _bit(here):
            limit = min(limit, steps + steps // 4 + 2)
        while first < last and not front[first]:
            first += 1
        while first < last and not front[last - 1]:
            last -= 1
        if first == last:
            break
        first, last = max(first - words - 2, _MARGIN), min(last + words + 2, len(front) - _MARGIN)
        steps += 1
        for word in range(first, last):
            own = front[np.uint32(word)]
            carried = front[np.uint32(word - 1)] >> u64(63) | front[np.uint32(word + 1)] << u64(63)
            widened[np.uint32(word)] = own | own << u64(1) | own >> u64(1) | carried
        for word in range(first, last):
            at, up, down = np.uint32(word), word - words, word + words
            near = widened[at] | widened[np.uint32(up)] << shift | widened[np.uint32(down)] >> shift
            near |= widened[np.uint32(up - 1)] >> u64(1) >> back
            near |= widened[np.uint32(down + 1)] << u64(1) << back
            front[at] = near & unreached[at]
            unreached[at] &= ~near
            reached[at] |= front[at]
        if steps >> digits:
            for word in range(len(front)):
                bits[_DIGITS + digits, word] = 0
            digits += 1
        for digit in range(digits):
            for word in range(first, last if steps >> digit & 1 else first):
                bits[_DIGITS + digit, np.uint32(word)] |= front[np.uint32(word)]
    _write(bits, digits, field.view(np.uint64))
    return first == last


@rule
def _write(bits: np.ndarray, digits: int, fours: np.ndarray) -> None:
    for word in range(len(fours) // 16):
        at = np.uint32(_MARGIN + word)
        missed = ~bits[_REACHED, at]
        for part in range(16):
            fours[np.uint32(16 * word + part)] = _SPREAD[missed >> u64(4 * part) & u64(15)] * u64(
                FAR
            )
        for digit in range(digits):
            ones = bits[_DIGITS + digit, at]
            for part in range(16 if ones else 0):
                fours[np.uint32(16 * word + part)] |= _SPREAD[
                    ones >> u64(4 * part) & u64(15)
                ] << u64(digit)
