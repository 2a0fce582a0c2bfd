"""A scenario as plain JSON values, so that a stored policy or run keeps its whole battle."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wargus_lite.battle.scenarios.reader import SYMBOLS, parse_ground
from wargus_lite.battle.scenarios.scenario import (
    DEFAULT_REWARDS,
    MAX_SIDE,
    MAX_STEPS,
    MAX_UNITS,
    Scenario,
)
from wargus_lite.battle.types import ENEMY, PLACEMENT, TEAM, Missile, Terrain
from wargus_lite.common.errors import InputError

LOOKS = (
    "footman",
    "archer",
    "ranger",
    "knight",
    "paladin",
    "ballista",
    "tower",
    "cannon_tower",
    "lumbermill",
)
_LARGEST = 7  # tiles across a building
_SYMBOL_OF = np.array(sorted(SYMBOLS, key=SYMBOLS.__getitem__))


def content_of(scenario: Scenario) -> dict[str, Any]:
    return {
        "name": scenario.name,
        "ground": ["".join(row) for row in _SYMBOL_OF[scenario.ground].tolist()],
        "units": {name: scenario.units[name].tolist() for name in PLACEMENT.names or ()},
        "kinds": list(scenario.kinds),
        "looks": list(scenario.looks),
        "max_steps": int(scenario.max_steps),
        "rewards": dict(scenario.rewards),
        "settings": dict(scenario.settings),
    }


def from_content(content: Mapping[str, Any]) -> Scenario:
    try:
        units = np.zeros(len(content["kinds"]), PLACEMENT)
        for name, column in content["units"].items():  # a field added since stays zero
            units[name] = np.reshape(column, units.shape)
        scenario = Scenario(
            str(content["name"]),
            parse_ground("\n".join(content["ground"])),
            units,
            tuple(map(str, content["kinds"])),
            tuple(map(str, content["looks"])),
            int(content["max_steps"]),
            {event: float(content["rewards"][event]) for event in DEFAULT_REWARDS},
            dict(content["settings"]),
        )
    except (KeyError, ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"not a stored scenario: {error!r}") from None
    check_stored(scenario)
    check_within("time limit", scenario.max_steps, 1, MAX_STEPS)
    return scenario


def check_stored(scenario: Scenario) -> None:
    """Refuse what would make compiled code or a drawing read out of bounds."""
    units = scenario.units
    height, width = scenario.ground.shape
    check_within("size of map", np.array([height, width]), 1, MAX_SIDE)
    check_within("terrain", scenario.ground, 0, max(Terrain))
    check_within(
        "number of units", np.array([len(scenario.kinds), len(scenario.looks)]), *[len(units)] * 2
    )
    check_within("number of units", len(units), 1, MAX_UNITS)
    check_within("look", np.isin(scenario.looks, LOOKS), True, True)
    check_within("side", units["side"], TEAM, ENEMY)
    units = units[units["present"] != 0]
    for figure in units.dtype.names or ():
        check_within(figure, units[figure], figure in ("size", "max_hit_points"), 2**15)
    check_within("missile", units["missile"], 0, max(Missile))
    check_within("cost of healing", units["heal_cost"], units["heal_range"] > 0, 2**15)
    check_within("size", units["size"], 1, _LARGEST)
    check_within("post", units["post_x"], 0, width - units["size"])
    check_within("post", units["post_y"], 0, height - units["size"])


def check_within(
    what: str, values: np.ndarray | int, low: np.ndarray | float, high: np.ndarray | float
) -> None:
    if not np.all((values >= low) & (values <= high)):
        raise InputError(f"the stored battle has an impossible {what}")
