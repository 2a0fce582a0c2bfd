"""What a method that builds on PPO may change in its battles."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.features.network import Layout, Packer


class Coach:
    """Gives the network its inputs, and may pay more. This one adds nothing.

    Attributes:
        pack: Is called with every observation, in order.
    """

    def __init__(self, metadata: Mapping[str, Any], layout: Layout) -> None:
        self.pack = Packer(metadata, layout)

    def advance(self, done: float) -> float:
        """Told the share of training that is behind us, it says how far PPO's rates have fallen."""
        return done

    def pay(self, team_rewards: np.ndarray, over: np.ndarray, won: np.ndarray) -> Any:
        """A further reward for each row's agents, in the step whose result was just packed."""
        return 0

    def arrays(self) -> dict[str, Any]:
        """What it has learned, to be kept with the stretch."""
        return {}
