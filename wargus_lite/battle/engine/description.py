"""What is being played, told in full: to store beside a result, and to a policy in a pool."""

from collections.abc import Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wargus_lite.battle import catalogue
from wargus_lite.battle.catalogue import MAPS, SPLITS, Supply
from wargus_lite.battle.engine.options import STANDARD, Options
from wargus_lite.battle.families.splits import split_of
from wargus_lite.battle.pool import Pool
from wargus_lite.battle.scenarios.content import content_of
from wargus_lite.battle.scenarios.scenario import Scenario
from wargus_lite.battle.types import ENEMY, TEAM

_ALWAYS_A_CHANGE = "defenders", "team_size", "mirrored", "keep_dead", "weights"


def describe(pool: Pool, given: Options) -> dict[str, Any]:
    """JSON values from which `env(scenario, **options)` makes this battle again, with no file.

    `options` has only the arguments that change play, and `defaults` what the scenario sets itself.
    """
    pairs: list[Any] = list(zip(pool.sources, pool.entries, strict=True))
    own = {entry: source for source, entry in pairs if not _has_a_name(source, entry)}
    contents = {each: content_of(each) | {"label": _label(own[each], each)} for each in own}
    sources = [
        int(source) if isinstance(source, Integral) else contents.get(entry, source)
        for source, entry in pairs
    ]
    source, entry = pairs[0]
    alone = len(sources) == 1
    drawn = entry.numbers if alone and isinstance(entry, Supply) else None
    defaults: dict[str, Any] = {}
    for each in pool.scenarios:  # a pool has what any of its battles has
        defaults |= {name: defaults.get(name) or value for name, value in each.settings.items()}
    if any(map(catalogue.family_of, pool.sources)):
        defaults["difficulty"] = "normal"
    return {
        "label": " + ".join(_label(*pair) for pair in pairs) if len(pairs) <= 4 else pool.name,
        "scenario": sources if pool.listed else sources[0],
        "options": _changes(pool, given),
        "defaults": defaults,
        "family": catalogue.family_of(source) if alone else None,
        "split": next((name for name, numbers in SPLITS.items() if numbers == drawn), None),
        "for_testing": any(isinstance(e, Supply) and split_of(e.numbers[0]) for e in pool.entries),
        "numbers": drawn and [drawn.start, drawn.stop],
    }


def _has_a_name(source: Any, entry: Scenario | Supply) -> bool:
    return isinstance(entry, Supply) or source in MAPS


def _label(source: Any, entry: Any) -> str:
    """A user's own battle must never pass for the stock one that it is named after."""
    if _has_a_name(source, entry):
        return f"generated:{source}" if isinstance(source, Integral) else source
    if isinstance(source, Mapping) and "label" in source:
        return str(source["label"])
    own = Path(source).name if isinstance(source, str | PathLike) else entry.name
    return f"{own} (your own)" if own in (*MAPS, *SPLITS) or catalogue.is_generated(own) else own


def _changes(pool: Pool, given: Options) -> dict[str, Any]:
    standard: dict[str, list[Any]] = {
        name: [each.settings.get(name, usual) for each in pool.scenarios]
        for name, usual in STANDARD.items()
    }
    for name in "moves", "terrain", "mana":  # only fog can differ between a pool's battles
        standard[name] = [any(standard[name])]
    standard["difficulty"] = ["normal"]
    standard["max_cycles"] = [each.max_steps for each in pool.scenarios]
    changes = {
        name: value
        for name, usual in standard.items()
        if (value := getattr(given, name)) is not None and set(usual) != {value}
    }
    amounts = dict(given.rewards or {})
    if any(each.rewards | amounts != each.rewards for each in pool.scenarios):
        changes["rewards"] = amounts
    for name in _ALWAYS_A_CHANGE:
        value = getattr(given, name)
        if value is not None and value is not False:
            changes[name] = [value[0], value[-1]] if isinstance(value, range) else value
    return {name: np.asarray(value).tolist() for name, value in changes.items()}


class BattleKind(NamedTuple):
    """What a battle is about, which in a pool can differ from one episode to the next."""

    buildings: tuple[bool, bool]  # whether the team, and the enemy, has one that is an objective
    fog: bool
    moves: bool  # these two: it has them by its own design, and not by an argument or a pool
    terrain: bool

    @classmethod
    def of(cls, scenario: Scenario, options: Options) -> "BattleKind":
        units, own = scenario.units, scenario.settings
        sides = units["side"][
            (units["objective"] * units["present"] > 0) & (units["walk_cycles"] == 0)
        ]
        return cls(
            (TEAM in sides, ENEMY in sides),
            bool(own.get("fog") if options.fog_by_scenario else options.fog),
            bool(options.moves and own.get("moves")),
            bool(options.terrain and own.get("terrain")),
        )

    def seen_by(self, side: int) -> dict[str, bool]:
        stakes = {"defends": self.buildings[side], "attacks": self.buildings[1 - side]}
        return stakes | {"fog": self.fog, "moves": self.moves, "terrain": self.terrain}


def battle_kinds(pool: Pool, options: Options) -> tuple[list[BattleKind], np.ndarray]:
    """The pool's distinct kinds, and each entry's. The last is of a battle picked by number."""
    kind_of = {each: BattleKind.of(each, options) for each in pool.scenarios}
    kinds = list(dict.fromkeys(kind_of.values()))
    played = [pool.examples[e.maker] if isinstance(e, Supply) else e for e in pool.entries]
    return kinds, np.array([kinds.index(kind_of[each]) for each in (*played, pool.scenarios[0])])
