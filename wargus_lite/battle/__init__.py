"""A tactical battle with the unit figures and rules of Wargus.

This package finds and describes battles. `wargus_lite.battle_v0` makes environments of them.
"""

from wargus_lite.battle.catalogue import (
    FAMILIES,
    HELD_OUT_BATTLES,
    MAPS,
    PAPER_MAPS,
    SPLITS,
    TRAINING_BATTLES,
    load_scenario,
)
from wargus_lite.battle.scenarios.scenario import Scenario

__all__ = [
    "FAMILIES",
    "HELD_OUT_BATTLES",
    "MAPS",
    "PAPER_MAPS",
    "SPLITS",
    "TRAINING_BATTLES",
    "Scenario",
    "load_scenario",
]
