"""The turn-by-turn (AEC) view of a parallel environment."""

from typing import Any

import numpy as np
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from wargus_lite.common.arguments import agent_action


class TurnByTurn(parallel_to_aec_wrapper):
    """PettingZoo's conversion, refusing a bad action on its own agent's turn."""

    @property
    def np_random(self) -> np.random.Generator:
        return self.env.np_random

    @property
    def np_random_seed(self) -> int:
        return self.env.np_random_seed

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        super().reset(seed=seed, options=options)
        # PettingZoo keeps this across a reset that interrupts the dead agents' last turns.
        self._skip_agent_selection = None

    def step(self, action: Any) -> None:
        if not getattr(self, "agents", None):
            raise RuntimeError("no episode is running: call reset() first")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            super().step(None)
        else:
            super().step(agent_action(agent, action, int(self.action_space(agent).n)))
