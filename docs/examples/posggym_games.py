"""POSGGym's games for `wargus-lite search`.

POSGGym 0.6 is older than the Gymnasium and PettingZoo that this suite needs, so this bridges both.
"""

import sys
from typing import Any

import gymnasium.vector.utils

sys.modules["gymnasium.vector.utils.spaces"] = gymnasium.vector.utils

import posggym  # noqa: E402


class Parallel:
    """A POSGGym game under PettingZoo's parallel API, as far as a search uses that."""

    def __init__(self, name: str, render_mode: str | None) -> None:
        self._env = posggym.make(name, render_mode=render_mode)
        self.possible_agents = self.agents = list(self._env.possible_agents)
        self.action_space = self._env.action_spaces.get
        self.observation_space = self._env.observation_spaces.get
        self.reset, self.render, self.close = self._env.reset, self._env.render, self._env.close

    def step(self, actions: dict[str, Any]) -> tuple:
        observations, rewards, terminated, truncated, _, infos = self._env.step(actions)
        return observations, rewards, terminated, truncated, infos


def broadcast(render_mode: str | None = None) -> Parallel:
    return Parallel("MultiAccessBroadcastChannel-v0", render_mode)


def tiger(render_mode: str | None = None) -> Parallel:
    return Parallel("MultiAgentTiger-v0", render_mode)
