"""Several battles padded to the same rows, so that one environment can play any of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from wargus_lite.battle import catalogue
from wargus_lite.battle.catalogue import Supply
from wargus_lite.battle.families.splits import SPLITS, Variant
from wargus_lite.battle.scenarios.scenario import MAX_UNITS, Scenario
from wargus_lite.common.errors import InputError

MAX_BATTLES = 1_000_000
Sources = catalogue.Source | Sequence[catalogue.Source | int]


class Pool:
    """Each row of `template` is for one kind of unit. A battle leaves absent the rows it lacks."""

    def __init__(self, sources: Sources, variant: Variant, pad: bool = False) -> None:
        self.listed = isinstance(sources, Sequence | np.ndarray) and not isinstance(sources, str)
        each: Sequence = sources if self.listed else [sources]  # type: ignore[assignment]
        if not 1 <= len(each) <= MAX_BATTLES:
            raise InputError(f"a pool holds 1 to {MAX_BATTLES:,} battles, not {len(each):,}")
        self.sources = each
        self.entries = [_entry(source, self.listed, variant) for source in each]
        catalogue.check_variant(variant, each)
        first = self.entries[0]
        drawn = first.numbers if isinstance(first, Supply) and len(each) == 1 else range(1)
        self.varies = len(each) > 1 or len(drawn) > 1
        self.battles = tuple(drawn) if drawn in SPLITS.values() else None
        firsts = {e.maker: e.numbers[0] for e in self.entries if isinstance(e, Supply)}
        self.examples = {maker: maker.scenario(number) for maker, number in firsts.items()}
        fixed = dict.fromkeys(entry for entry in self.entries if isinstance(entry, Scenario))
        self.scenarios = [*self.examples.values(), *fixed]
        self.has_arrivals = any(each.units["arrives"].any() for each in self.scenarios)
        self.template = _merged(self.scenarios, _padding(each, variant) if pad else [])
        self._rows = {slot: row for row, slot in enumerate(_slots(self.template))}
        if pad:
            self.template = self.padded(self.scenarios[0])
        self.rows_by_maker = {maker: self._rows_of(one) for maker, one in self.examples.items()}
        self.name = self.template.name
        if self.varies:
            self.name = f"a pool of {len(each):,}" if len(each) > 1 else str(each[0])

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


def _entry(source: Any, listed: bool, variant: Variant) -> Scenario | Supply:
    if listed and isinstance(source, Integral):
        source = f"generated:{source}"
    if catalogue.is_generated(source):
        return catalogue.supply(source, variant)
    return catalogue.load_scenario(source)


def _slots(scenario: Scenario) -> Iterator[tuple]:
    """What each unit needs of a row: what the metadata say of it, and a count among its like."""
    units = scenario.units
    seen: Counter[tuple] = Counter()
    unarmed = (units["attack_cycles"] == 0).tolist()
    for kind in zip(units["side"].tolist(), unarmed, scenario.kinds, scenario.siege, strict=True):
        yield *kind, seen[kind]
        seen[kind] += 1


def _padding(sources: Sequence[Any], variant: Variant) -> list[Scenario]:
    """A battle of each family's `larger`, with the types that the source has."""
    names = dict.fromkeys(source for source in sources if catalogue.family_of(source))
    if not names:
        raise InputError(f"pad is only for the families: {', '.join(catalogue.FAMILIES)}")
    padding: dict[Any, None] = {}
    for name in names:
        own: Any = catalogue.supply(name, variant).maker
        larger: Any = catalogue.supply(f"{own.name}:larger", variant).maker
        padding[replace(own, sizes=larger.sizes)] = None
    return [maker.scenario(0) for maker in padding]


def _merged(scenarios: Sequence[Scenario], padding: Sequence[Scenario]) -> Scenario:
    """The first scenario, with rows added for the units that only others have.

    The `padding` decides their order.
    """
    found: dict[tuple, tuple] = {}
    for scenario in (*padding, *scenarios):
        rows = zip(scenario.units, scenario.kinds, scenario.looks, strict=True)
        for slot, row in zip(_slots(scenario), rows, strict=True):
            found.setdefault(slot, row)
    if len(found) > MAX_UNITS:
        raise InputError(f"the pool's battles need {len(found):,} rows; the limit is {MAX_UNITS}")
    in_order = sorted(found, key=lambda slot: slot[:2])  # the team first, and the armed first
    units, kinds, looks = zip(*(found[slot] for slot in in_order), strict=True)
    return replace(scenarios[0], units=np.array(units), kinds=kinds, looks=looks)
