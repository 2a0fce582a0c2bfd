"""A tactical battle with the unit figures and rules of Wargus.

This package finds and describes battles. `wargus_lite.battle_v0` makes environments of them.
"""

from wargus_lite.battle.catalogue import (
    HELD_OUT_BATTLES,
    MAPS,
    PAPER_MAPS,
    TRAINING_BATTLES,
    load_scenario,
)
from wargus_lite.battle.scenarios.scenario import Scenario

__all__ = [
    "HELD_OUT_BATTLES",
    "MAPS",
    "PAPER_MAPS",
    "TRAINING_BATTLES",
    "Scenario",
    "load_scenario",
]
