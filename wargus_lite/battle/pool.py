"""Several battles padded to the same rows, so that one environment can play any of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import NamedTuple

import numpy as np

from wargus_lite.battle import catalogue
from wargus_lite.battle.scenarios.scenario import MAX_UNITS, Scenario
from wargus_lite.common.errors import InputError

MAX_BATTLES = 1_000_000
ANY = -1  # stands for a training battle that is drawn at each reset
Sources = catalogue.Source | Sequence[catalogue.Source | int]


class Entry(NamedTuple):
    """A fixed battle, or the number of a generated one."""

    scenario: Scenario | None
    number: int


class Pool:
    """Each row of `template` is for one kind of unit. A battle leaves absent the rows it lacks."""

    def __init__(self, sources: Sources) -> None:
        self.listed = isinstance(sources, Sequence | np.ndarray) and not isinstance(sources, str)
        each: Sequence = sources if self.listed else [sources]  # type: ignore[assignment]
        if not 1 <= len(each) <= MAX_BATTLES:
            raise InputError(f"a pool holds 1 to {MAX_BATTLES:,} battles, not {len(each):,}")
        self.entries = [_entry(source, self.listed) for source in each]
        self.varies = len(self.entries) > 1 or self.entries[0].number == ANY
        fixed = [entry.scenario for entry in self.entries if entry.scenario]
        self.generates = len(fixed) < len(self.entries)
        number = 0 if self.varies else self.entries[0].number
        generated = [catalogue.load_scenario(f"generated:{number}")] if self.generates else []
        self.scenarios = [*generated, *dict.fromkeys(fixed)]
        self.template = _merged(self.scenarios)
        self._rows = {slot: row for row, slot in enumerate(_slots(self.template))}
        self.generated_rows = self._rows_of(generated[0]) if generated else np.zeros(0, int)
        self.name = self.template.name
        if self.varies:
            self.name = f"a pool of {len(each):,}" if len(each) > 1 else "generated"

    def padded(self, scenario: Scenario) -> Scenario:
        """The same battle with the pool's rows."""
        rows = self._rows_of(scenario)
        units = self.template.units.copy()
        units["present"] = 0
        units[rows] = scenario.units
        looks = np.array(self.template.looks, object)
        looks[rows] = scenario.looks
        return replace(scenario, units=units, kinds=self.template.kinds, looks=tuple(looks))

    def _rows_of(self, scenario: Scenario) -> np.ndarray:
        return np.array([self._rows[slot] for slot in _slots(scenario)])


def _entry(source: catalogue.Source | int, listed: bool) -> Entry:
    if listed and isinstance(source, Integral):
        return Entry(None, catalogue.check_number(source))
    if catalogue.is_generated(source):  # type: ignore[arg-type]
        number = catalogue.battle_number(source)  # type: ignore[arg-type]
        return Entry(None, ANY if number is None else number)
    return Entry(catalogue.load_scenario(source), 0)  # type: ignore[arg-type]


def _slots(scenario: Scenario) -> Iterator[tuple]:
    """What each unit needs of a row: what the metadata say of it, and a count among its like."""
    units = scenario.units
    seen: Counter[tuple] = Counter()
    unarmed = (units["attack_cycles"] == 0).tolist()
    for kind in zip(units["side"].tolist(), unarmed, scenario.kinds, scenario.siege, strict=True):
        yield *kind, seen[kind]
        seen[kind] += 1


def _merged(scenarios: Sequence[Scenario]) -> Scenario:
    """The first scenario, with rows added for the units that only others have."""
    found: dict[tuple, tuple] = {}
    for scenario in scenarios:
        rows = zip(scenario.units, scenario.kinds, scenario.looks, strict=True)
        for slot, row in zip(_slots(scenario), rows, strict=True):
            found.setdefault(slot, row)
    if len(found) > MAX_UNITS:
        raise InputError(f"the pool's battles need {len(found):,} rows; the limit is {MAX_UNITS}")
    in_order = sorted(found, key=lambda slot: slot[:2])  # the team first, and the armed first
    units, kinds, looks = zip(*(found[slot] for slot in in_order), strict=True)
    return replace(scenarios[0], units=np.array(units), kinds=kinds, looks=looks)
