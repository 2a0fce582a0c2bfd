"""Compiled vectors give what their NumPy twins do."""

import numpy as np
import pytest

from wargus_lite.common.jit import kernel
from wargus_lite.common.lanes import load, store, truths_of, where, whole_root, word_of


def mixed(reals, words, truths, results, shifted):
    lanes = load(reals, 1, 16)
    store(results, 2, where(lanes > 4, whole_root(lanes * lanes + np.float32(9)) / lanes, -1))
    store(truths, 0, (truths_of(words[0]) ^ truths_of(words[1])) & True)
    own = load(words, 0, 8)
    store(shifted, 0, own << np.uint64(3) | own >> np.uint64(61))
    return word_of((lanes <= 6) | (lanes == reals[2]))


@pytest.mark.parametrize("room", [3, 17, 18, 70])
def test_they_agree_and_nothing_is_stored_past_an_arrays_end(room):
    random, found = np.random.default_rng(room), []
    reals, words = random.random(17, np.float32) * 9, random.integers(2**64, size=8, dtype="u8")
    for function in mixed, kernel(mixed):
        outputs = [np.full(90, 7, kind) for kind in ("i1", "f4", "u8")]
        word = function(reals, words, *(each[:room] for each in outputs))
        assert all((each[room:] == 7).all() for each in outputs)
        found.append([int(word), *(each.tolist() for each in outputs)])
    assert found[0] == found[1]
