"""A battle that was played, as a list of events that needs no engine to show again."""

from dataclasses import dataclass

import numpy as np

from wargus_lite.battle.scenarios.scenario import Scenario


@dataclass(frozen=True, eq=False)
class Recording:
    """A scenario and all that happened in it. An environment's `recording()` makes one."""

    scenario: Scenario
    events: np.ndarray  # (events,) EVENT, in order of time; see types.Event
    cycles: int  # how many have been played
    winner: int  # TEAM, ENEMY, DRAW or UNDECIDED
