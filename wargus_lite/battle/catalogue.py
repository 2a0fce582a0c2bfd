"""Finding a scenario by its name or path."""

from functools import cache
from os import PathLike
from pathlib import Path

from wargus_lite.battle import generated, schema
from wargus_lite.battle.scenario import Scenario
from wargus_lite.battle.scenario_file import DATA, read_scenario

PAPER_MAPS = ("training", "transfer1", "transfer1-two-knights", "transfer2")
MAPS = (*PAPER_MAPS, "mirror")
Source = str | PathLike[str] | Scenario


def is_generated(source: Source) -> bool:
    return isinstance(source, str) and source.partition(":")[0] == "generated"


def battle_number(source: Source) -> int | None:
    """The SEED of `generated:SEED`."""
    if not is_generated(source) or source == "generated":
        return None
    seed = str(source).partition(":")[2].strip()
    return generated.check_number(int(seed) if seed.isdecimal() else seed)


def load_scenario(source: Source) -> Scenario:
    """A stock map, `generated:SEED` or a TOML file. `generated` gives its first battle."""
    if isinstance(source, Scenario):
        return source
    if not isinstance(source, str | PathLike):
        raise ValueError(f"scenario must be a name or a path, not {source!r}")
    if is_generated(source):
        return generated.generated_scenario(battle_number(source) or 0)
    if source in MAPS:
        return _stock_map(str(source))
    if Path(source).is_file():
        return read_scenario(Path(source))
    if Path(source).suffix:
        raise ValueError(f"there is no scenario file {source}")
    raise ValueError(schema.unknown("scenario", str(source), (*MAPS, "generated")))


@cache
def _stock_map(name: str) -> Scenario:
    scenario = read_scenario(DATA / f"{name}.toml")
    scenario.ground.flags.writeable = scenario.units.flags.writeable = False
    return scenario
