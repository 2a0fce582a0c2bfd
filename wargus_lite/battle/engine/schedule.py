"""Which generated battle each row plays next."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wargus_lite.battle.catalogue import TRAINING_BATTLES, check_number
from wargus_lite.battle.engine.state import place
from wargus_lite.battle.scenarios import generator
from wargus_lite.battle.types import Rows
from wargus_lite.common.arguments import flag
from wargus_lite.common.errors import InputError
from wargus_lite.common.jit import kernel
from wargus_lite.common.rng import below

_ANY = -1  # stands for a training battle that is drawn at the reset


class Schedule:
    def __init__(self, rows: Rows, number: int | None, defenders: str | None) -> None:
        """`number` is the battle played unless a reset picks another; None draws one each time."""
        self._rows = rows
        self._defenders = defenders
        self._usual = _ANY if number is None else number
        self._upcoming = [self._usual] * len(rows.status)
        rows.status["battle"] = _ANY  # nothing is laid out yet

    def read(self, options: Mapping[str, Any]) -> tuple[list[int] | None, bool]:
        """The checked `battle` of each row and `repeat`, from a reset's options."""
        if options.get("battle") is None:
            return None, False
        numbers = np.ravel(np.array(options["battle"], object))
        count = len(self._upcoming)
        if len(numbers) not in (1, count):
            raise InputError(f"got {len(numbers)} battles for {count} environments")
        picked = [check_number(number) for number in numbers] * (count // len(numbers))
        return picked, flag("repeat", options.get("repeat", False))

    def reset(self, row: int, seeded: bool, picked: int | None, repeat: bool) -> None:
        if seeded or picked is not None:
            self._upcoming[row] = picked if picked is not None and repeat else self._usual
        self.load_next(row, picked)

    def load_next(self, row: int, picked: int | None = None) -> None:
        rows = self._rows
        number = self._upcoming[row] if picked is None else picked
        if number == _ANY:
            number = _draw(rows.words, row, len(TRAINING_BATTLES))
        if number != rows.status["battle"][row]:
            rows.status["battle"][row] = number
            _, placements = generator.lay_out(number, rows.grid[row])
            place(rows.units[row], placements, self._defenders)


@kernel
def _draw(words: np.ndarray, row: int, bound: int) -> int:
    return below(words, row, bound)
