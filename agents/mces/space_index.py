"""Numbering the values of a discrete space."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from agents.common.errors import InputError

MOST_VALUES = 100_000


class SpaceIndex:
    """For Discrete, MultiDiscrete, MultiBinary and integer Box, and Tuples and Dicts of them."""

    def __init__(self, space: Any, what: str = "observations") -> None:
        self._space = space
        self._what = what
        self._ranges = _ranges(space, what)
        self.size = math.prod(size for _, size in self._ranges)
        if self.size > MOST_VALUES:
            raise InputError(
                f"the {what} take about 10^{math.log10(self.size):.0f} values; the limit is "
                f"{MOST_VALUES:,}. A wrapper that keeps only what matters would do"
            )

    def encode(self, value: Any) -> int:
        number = 0
        for digit, (low, size) in zip(_digits(self._space, value), self._ranges, strict=True):
            if not 0 <= digit - low < size:
                raise InputError(f"{value!r} lies outside the space of the {self._what}")
            number = number * size + digit - low
        return number

    def decode(self, number: int) -> Any:
        digits = []
        for low, size in reversed(self._ranges):
            number, digit = divmod(number, size)
            digits.append(low + digit)
        return _built(self._space, digits)

    def names(self) -> list[str]:
        values = (_digits(self._space, self.decode(number)) for number in range(self.size))
        return [",".join(map(str, digits)) for digits in values]


Indexes = tuple[SpaceIndex, SpaceIndex]  # of an agent's actions, and of its observations


class IndexedPlayer:
    """A player of numbers that takes and gives an environment's own values."""

    def __init__(self, player: Any, indexes: Indexes) -> None:
        self._player = player
        self._actions, self._observations = indexes
        self.reset = player.reset

    def __call__(self, observation: Any) -> Any:
        return self._actions.decode(self._player(self._observations.encode(observation)))


def _parts(space: Any) -> list[tuple[Any, Any]]:
    return list(space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces))


def _ranges(space: Any, what: str) -> list[tuple[int, int]]:
    """Each digit's lowest value, and how many it takes."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return [each for _, part in _parts(space) for each in _ranges(part, what)]
    if isinstance(space, spaces.Discrete):
        return [(int(space.start), int(space.n))]
    if isinstance(space, spaces.MultiDiscrete):
        return list(zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True))
    if isinstance(space, spaces.MultiBinary):
        return [(0, 2)] * math.prod(space.shape)
    if isinstance(space, spaces.Box) and space.dtype.kind in "iub":
        ends = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
        return [(int(low), high - low + 1) for low, high in ends]
    raise InputError(f"the {what} must be discrete, not {space}")


def _digits(space: Any, value: Any) -> list[int]:
    if isinstance(space, spaces.Discrete):
        return [int(value)]
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return [digit for key, part in _parts(space) for digit in _digits(part, value[key])]
    return np.ravel(value).astype(int).tolist()


def _built(space: Any, digits: list[int]) -> Any:
    """Takes its digits from the end of the list."""
    if isinstance(space, spaces.Discrete):
        return digits.pop()
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = {key: _built(part, digits) for key, part in _parts(space)}
        return parts if isinstance(space, spaces.Dict) else tuple(parts.values())
    own = [digits.pop() for _ in range(math.prod(space.shape))]
    return np.array(own, space.dtype).reshape(space.shape)
