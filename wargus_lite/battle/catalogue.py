"""Finding a scenario by its name or path."""

from functools import cache
from os import PathLike
from pathlib import Path

from wargus_lite.battle.scenarios import schema
from wargus_lite.battle.scenarios.reader import DATA, parse_scenario, read_scenario
from wargus_lite.battle.scenarios.scenario import Scenario
from wargus_lite.common.arguments import whole_number
from wargus_lite.common.errors import InputError

PAPER_MAPS = ("training", "transfer1", "transfer1-two-knights", "transfer2")
MAPS = (*PAPER_MAPS, "mirror")
TRAINING_BATTLES = range(1_000_000)
HELD_OUT_BATTLES = range(1_000_000, 1_000_100)
Source = str | PathLike[str] | Scenario


def is_generated(source: Source) -> bool:
    return isinstance(source, str) and source.partition(":")[0] == "generated"


def check_number(number: object) -> int:
    return whole_number("a generated battle's seed", number, 0, 2**31 - 1)


def battle_number(source: Source) -> int | None:
    """The SEED of `generated:SEED`."""
    if not is_generated(source) or source == "generated":
        return None
    seed = str(source).partition(":")[2].strip()
    return check_number(int(seed) if seed.isdecimal() else seed)


def load_scenario(source: Source) -> Scenario:
    """The battle that a map's name, `generated:SEED` or a TOML file's path stands for.

    `generated` gives its first battle. A mistake raises ValueError with its place and cause.
    """
    if isinstance(source, Scenario):
        return source
    if not isinstance(source, str | PathLike):
        raise InputError(f"scenario must be a name or a path, not {source!r}")
    if is_generated(source):
        from wargus_lite.battle.scenarios.generator import generated_scenario  # loads Numba

        return generated_scenario(battle_number(source) or 0)
    if source in MAPS:
        return _stock_map(str(source))
    if Path(source).is_file():
        return read_scenario(Path(source))
    if Path(source).suffix:
        raise InputError(f"there is no scenario file {source}")
    raise InputError(schema.unknown("scenario", str(source), (*MAPS, "generated")))


@cache
def _stock_map(name: str) -> Scenario:
    scenario = parse_scenario((DATA / f"{name}.toml").read_text("utf-8"), name, trusted=True)
    scenario.ground.flags.writeable = scenario.units.flags.writeable = False
    return scenario
