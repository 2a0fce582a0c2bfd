"""Which generated battle each row plays next."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wargus_lite.api.arguments import flag
from wargus_lite.battle import generated
from wargus_lite.battle.rows import place
from wargus_lite.battle.types import Rows
from wargus_lite.compiled import kernel
from wargus_lite.generator import below

_ANY = -1  # stands for a training battle that is drawn at the reset


class Dealer:
    def __init__(self, rows: Rows, number: int | None, defenders: str | None) -> None:
        """`number` is the battle played unless a reset picks another; None draws one each time."""
        self._rows, self._defenders = rows, defenders
        self._usual = _ANY if number is None else number
        self._upcoming = [self._usual] * len(rows.status)
        rows.status["battle"] = _ANY  # nothing is laid out yet

    def read(self, options: Mapping[str, Any]) -> tuple[list[int] | None, bool]:
        """The checked `battle` of each row and `repeat`, from a reset's options."""
        if options.get("battle") is None:
            return None, False
        numbers, count = np.ravel(np.array(options["battle"], object)), len(self._upcoming)
        if len(numbers) not in (1, count):
            raise ValueError(f"got {len(numbers)} battles for {count} environments")
        picked = [generated.check_number(number) for number in numbers] * (count // len(numbers))
        return picked, flag("repeat", options.get("repeat", False))

    def reset(self, row: int, seeded: bool, picked: int | None, repeat: bool) -> None:
        if seeded or picked is not None:
            self._upcoming[row] = picked if picked is not None and repeat else self._usual
        self.deal(row, picked)

    def deal(self, row: int, picked: int | None = None) -> None:
        rows, number = self._rows, self._upcoming[row] if picked is None else picked
        if number == _ANY:
            number = _draw(rows.words, row, len(generated.TRAINING_BATTLES))
        if number != rows.status["battle"][row]:
            rows.status["battle"][row] = number
            _, placements = generated.lay_out(number, rows.grid[row])
            place(rows.units[row], placements, self._defenders)


@kernel
def _draw(words: np.ndarray, row: int, bound: int) -> int:
    return below(words, row, bound)
