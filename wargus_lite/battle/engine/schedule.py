"""Which battle each row plays next."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wargus_lite.battle.catalogue import Maker
from wargus_lite.battle.engine.options import Options
from wargus_lite.battle.engine.state import Layout, layout_of, overrule
from wargus_lite.battle.pool import Pool
from wargus_lite.battle.scenarios.scenario import Scenario
from wargus_lite.battle.scenarios.terrain import TILES
from wargus_lite.battle.types import PLACEMENT, UNIT, Rows
from wargus_lite.common.arguments import as_array, flag
from wargus_lite.common.errors import InputError
from wargus_lite.common.jit import kernel
from wargus_lite.common.rng import uniform

PICKED = -1  # the source of a battle that a reset has named
_NO_GROUND = -1  # the key of a pool's fixed scenario lies just below this
_FIRST_PLACED = UNIT.fields[PLACEMENT.names[0]][1] // 2  # type: ignore[index]  # the rest follow it
_HIT_POINTS = UNIT.fields["hit_points"][1] // 2  # type: ignore[index]


class Schedule:
    def __init__(self, rows: Rows, pool: Pool, options: Options) -> None:
        self._rows = rows
        self._pool = pool
        self._options = options
        commanded = rows.units["commanded"][0]
        self._padded = {scenario: pool.padded(scenario) for scenario in pool.scenarios}
        self._layouts = {
            scenario: layout_of(padded, commanded, options)
            for scenario, padded in self._padded.items()
        }
        self._repeated: list[int | None] = [None] * len(rows.status)
        self._makers: list[Maker | None] = [None] * len(rows.status)  # of each row's battle
        self.set_weights(np.ones(len(pool.entries)) if options.weights is None else options.weights)
        self.fixed = not (pool.varies or pool.examples)
        self._copy_in(slice(None), self._layouts[pool.scenarios[0]])
        rows.status["ground"] = 0 if self.fixed else _NO_GROUND

    def set_weights(self, weights: Sequence[float] | np.ndarray) -> None:
        count = len(self._pool.entries)
        shares = as_array("weights", weights)
        numbers = shares.shape == (count,) and shares.dtype.kind in "biuf"
        if not (numbers and (shares >= 0).all() and 0 < shares.sum(dtype=float) < np.inf):
            raise InputError(
                f"weights must be {count:,} number(s), one for each scenario, "
                "none below 0 and not all 0"
            )
        totals = np.cumsum(shares, dtype=float)
        self._thresholds = totals / totals[-1]

    def read(self, options: Mapping[str, Any]) -> tuple[list[int] | None, bool]:
        """The checked `battle` of each row and `repeat`, from a reset's options."""
        if options.get("battle") is None:
            if np.any(as_array("repeat", options.get("repeat"))):
                raise InputError('the "repeat" option needs a "battle" to repeat')
            return None, False
        if len(self._pool.examples) != 1:
            raise InputError('the "battle" option needs scenario="generated", or one family')
        [maker] = self._pool.examples
        numbers = np.ravel(np.array(options["battle"], object))
        count = len(self._repeated)
        if len(numbers) not in (1, count):
            raise InputError(f"got {len(numbers)} battles for {count} environments")
        picked = [maker.checked(number) for number in numbers] * (count // len(numbers))
        return picked, flag("repeat", options.get("repeat", False))

    def reset(self, row: int, seeded: bool, picked: int | None, repeat: bool) -> None:
        if seeded or picked is not None:
            self._repeated[row] = picked if repeat else None
        self.load_next(row, picked)

    def load_next(self, row: int, picked: int | None = None) -> None:
        status = self._rows.status[row]
        source, made, number = self._choose(row, self._repeated[row] if picked is None else picked)
        ground = _NO_GROUND - 1 - source if isinstance(made, Scenario) else made.ground_key(number)
        status["source"] = source
        status["battle"] = number
        if ground == status["ground"]:
            return
        status["ground"] = ground
        if isinstance(made, Scenario):
            self._makers[row] = None
            self._copy_in(row, self._layouts[made])
            return
        example = self._pool.examples[made]
        if made != self._makers[row]:  # one maker's battles differ only in what is placed below
            self._makers[row] = made
            self._copy_in(row, self._layouts[example])
        placements = made.lay_out(number, self._rows.grid[row, :TILES])
        units = self._rows.units[row]
        _place(_as_numbers(placements), self._pool.rows_by_maker[made], _as_numbers(units))
        overrule(units, example, self._options)

    def memory_of(self, row: int) -> tuple[int | None, Maker | None]:
        """What `recall` needs to go on as this row would."""
        return self._repeated[row], self._makers[row]

    def recall(self, row: int, memory: tuple[int | None, Maker | None]) -> None:
        self._repeated[row], self._makers[row] = memory

    def scenario(self, row: int) -> Scenario:
        """The battle that a row is playing, with the pool's rows and the options' changes."""
        status = self._rows.status[row]
        maker = self._makers[row]
        own: Any = self._pool.entries[status["source"]]
        if maker:
            played = self._pool.padded(maker.scenario(int(status["battle"])))
        else:
            played = self._padded[own]
        units = played.units.copy()
        units["sight"] = self._rows.units["sight"][row]
        return replace(played, units=units, max_steps=int(self._rows.rules["max_steps"][row]))

    def _choose(self, row: int, picked: int | None) -> tuple[int, Scenario | Maker, int]:
        if picked is not None:
            return PICKED, next(iter(self._pool.examples)), picked
        source = 0
        if len(self._pool.entries) > 1:
            source = int(self._thresholds.searchsorted(_draw(self._rows.words, row), "right"))
        entry = self._pool.entries[source]
        if isinstance(entry, Scenario):
            return source, entry, 0
        maker, numbers = entry
        place = int(_draw(self._rows.words, row) * len(numbers)) if len(numbers) > 1 else 0
        return source, maker, numbers[place]

    def _copy_in(self, rows: int | slice, layout: Layout) -> None:
        self._rows.rules[rows] = layout.rules
        _as_numbers(self._rows.units)[rows] = _as_numbers(layout.units)
        self._rows.grid[rows, : len(layout.grid)] = layout.grid


def _as_numbers(records: np.ndarray) -> np.ndarray:
    """Records as rows of int16, which NumPy copies many times faster."""
    return records.view(np.int16).reshape(*records.shape, -1)


@kernel
def _draw(words: np.ndarray, row: int) -> float:
    return uniform(words, row)


@kernel
def _place(placements: np.ndarray, rows: np.ndarray, units: np.ndarray) -> None:
    for index in range(len(rows)):
        units[rows[index], _HIT_POINTS] = 0  # or the restart would clear its tile on the new ground
        for field in range(placements.shape[1]):
            units[rows[index], _FIRST_PLACED + field] = placements[index, field]
