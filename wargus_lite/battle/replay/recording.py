"""A battle that was played, as a list of events that needs no engine to show again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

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
        description: The environment's `metadata["description"]`; None in an older replay.
    """

    scenario: Scenario
    events: np.ndarray
    cycles: int
    winner: int
    description: Mapping[str, Any] | None = None
