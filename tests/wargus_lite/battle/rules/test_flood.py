import numpy as np
import pytest
from scipy.ndimage import binary_dilation

from wargus_lite.battle.rules import flood
from wargus_lite.battle.types import WALL
from wargus_lite.common.jit import kernel


@kernel
def search(grid, tiles, stride, source, here, bits, field):
    flood.begin(grid, tiles, bits)
    flood.add_source(bits, source)
    return flood.spread(bits, stride, here, field)


@pytest.mark.parametrize("shape", [(3, 1), (1, 9), (26, 40), (9, 61), (9, 62), (7, 126), (20, 256)])
def test_steps_equal_those_of_plain_dilation(shape):
    random = np.random.default_rng(0)
    tiles, stride = (shape[0] + 2) * (shape[1] + 2), shape[1] + 2
    bits, field = flood.new_bits(tiles), np.zeros(flood.padded(tiles), np.uint16)
    for share in 0, 0.3, 0.5, 0.2:
        free = np.pad(random.random(shape) >= share, 1)
        free[1, 1] = True
        source, here = random.choice(np.flatnonzero(free), 2)
        truth = np.full(free.shape, flood.FAR)
        front, steps = np.arange(tiles).reshape(free.shape) == source, 0
        while front.any():
            truth[front], steps = steps, steps + 1
            front = binary_dilation(front, np.ones((3, 3))) & free & (truth == flood.FAR)
        grid = np.resize(np.where(free, 0, WALL).astype(np.uint8), len(field))
        complete = search(grid, tiles, stride, source, here, bits, field)
        needed = complete | (field[:tiles] < flood.FAR) | (truth.ravel() <= truth.flat[here])
        assert np.array_equal(field[:tiles][needed], truth.ravel()[needed])
