"""Breadth-first search over the walking grid, 64 tiles at a time.

The grid is read as one long string of bits. Its border of walls keeps the rows apart.
"""

import numpy as np

from wargus_lite.battle.types import WALL
from wargus_lite.common.jit import lowest_bit, rare_rule, rule

FAR = 2**16 - 1
# The rows of the scratch space. The last 16 hold the bits of each tile's number of steps.
_WALKABLE, _REACHED, _WIDENED, _DIGITS = range(4)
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
        bits[_WALKABLE, word] = bits[_REACHED, word] = bits[_WIDENED, word] = 0
    eights = grid[: (tiles + 7) & ~7].view(np.uint64)
    walkable = bits[_WALKABLE, _MARGIN:].view(np.uint8)
    for index in range(len(eights)):
        walls = eights[index] >> u64(WALL >> 1) & u64(0x0101010101010101)  # WALL is one bit
        walkable[index] = ~_gathered(walls) & u64(255)


@rule
def _gathered(walls: np.uint64) -> np.uint64:
    return walls * u64(0x0102040810204080) >> u64(56)  # gathers each byte's lowest bit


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
            for word in range(len(reached)):
                bits[_DIGITS + digits, word] = 0
            digits += 1
        # Counted in Gray code, a step changes one digit. Tiles reached earlier miss that change.
        missed = bits[_DIGITS + lowest_bit(steps)]
        first, last = max(first - (stride >> 6) - 2, _MARGIN), min(last + (stride >> 6) + 2, end)
        grown = _grow(walkable, reached, widened, missed, first, last, stride)
    _write(bits, steps, digits, field.view(np.uint64))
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
    for word in range(first, last):
        own = reached[np.uint32(word)]
        carried = reached[np.uint32(word - 1)] >> u64(63) | reached[np.uint32(word + 1)] << u64(63)
        widened[np.uint32(word)] = own | own << u64(1) | own >> u64(1) | carried
    grown = u64(0)
    for word in range(first, last):
        at, up, down = np.uint32(word), word - words, word + words
        near = widened[at] | widened[np.uint32(up)] << shift | widened[np.uint32(down)] >> shift
        near |= widened[np.uint32(up - 1)] >> u64(1) >> back
        near |= widened[np.uint32(down + 1)] << u64(1) << back
        missed[at] ^= reached[at]
        grown |= reached[at] ^ (near & walkable[at])
        reached[at] = near & walkable[at]
    return grown


@rule
def _write(bits: np.ndarray, steps: int, digits: int, fours: np.ndarray) -> None:
    for word in range(len(fours) // 16):
        at = np.uint32(_MARGIN + word)
        reached = bits[_REACHED, at]
        for part in range(16):
            unreached = _SPREAD[~reached >> u64(4 * part) & u64(15)]
            fours[np.uint32(16 * word + part)] = unreached * u64(FAR)
        differs = u64(0)  # from the last step's number, in this binary digit
        for digit in range(digits - 1 if reached else -1, -1, -1):
            differs ^= bits[_DIGITS + digit, at]
            ones = (~differs if steps >> digit & 1 else differs) & reached
            for part in range(16 if ones else 0):
                spread = _SPREAD[ones >> u64(4 * part) & u64(15)]
                fours[np.uint32(16 * word + part)] |= spread << u64(digit)
