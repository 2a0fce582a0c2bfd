"""A battle that was played, as a list of events that needs no engine to show again."""

from dataclasses import dataclass

import numpy as np

from wargus_lite.battle.scenarios.scenario import Scenario


@dataclass(frozen=True, eq=False)
class Recording:
    """A scenario and all that happened in it. An environment's `recording()` makes one.

    Attributes:
        scenario: The map and its units.
        events: Records of `types.EVENT`, in order of time.
        cycles: How many of the engine's cycles have been played.
        winner: `types.TEAM`, `ENEMY`, `DRAW` or `UNDECIDED`.
    """

    scenario: Scenario
    events: np.ndarray
    cycles: int
    winner: int
