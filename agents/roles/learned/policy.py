"""A network and its gate as a `Policy`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.policy import Observation
from agents.ppo.network import AnyNetwork
from agents.ppo.policy import NetworkPolicy
from agents.roles.learned.casting import Casting


class RolePolicy(NetworkPolicy):
    def __init__(
        self, network: AnyNetwork, metadata: Mapping[str, Any], seed: int, casting: Casting
    ) -> None:
        self.casting = casting
        self._names = np.array([*casting.gate.names, ""])
        super().__init__(network, metadata, seed, self.casting)

    def roles(self, observation: Observation) -> np.ndarray:
        """Each agent's role in the last call; empty for the dead."""
        return self._names[self.casting.roles].reshape(np.shape(observation["action_mask"])[:-1])
