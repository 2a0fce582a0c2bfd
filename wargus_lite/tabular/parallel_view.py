"""The PettingZoo view of a finite game."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv

from wargus_lite.common.arguments import agent_action, check_reset_options
from wargus_lite.common.errors import InputError
from wargus_lite.common.seeding import Seeded
from wargus_lite.tabular.engine import Engine
from wargus_lite.tabular.game import GAME_ARGUMENTS, Game, Seat
from wargus_lite.tabular.renderer import Renderer


class FiniteParallelEnv(Seeded, ParallelEnv):
    """A `Game` as a PettingZoo parallel environment.

    All agents act until the episode ends. `state()` is the state's index and the step.

    Args:
        game: The game.
        render_mode: None, "human", "rgb_array" or "ansi".
    """

    def __init__(self, game: Game, render_mode: str | None = None) -> None:
        names = game.model.names
        self.game = game
        self.render_mode = render_mode
        self.possible_agents = list(names.agents)
        self.agents: list[str] = []
        actions = {agent: list(own) for agent, own in zip(names.agents, names.actions, strict=True)}
        observations = {
            agent: game.observation_names(slice(place, place + 1))
            for place, agent in enumerate(names.agents)
        }
        self.metadata = game.metadata() | {
            "action_names": actions,
            "observation_names": observations,
        }
        self.action_spaces = {agent: Discrete(len(own)) for agent, own in actions.items()}
        self.observation_spaces = {agent: Discrete(len(own)) for agent, own in observations.items()}
        self.state_space = Box(0, np.array([game.model.states - 1, game.horizon]), dtype=np.int64)
        self._action_counts = game.model.action_counts
        self._renderer = Renderer(game, render_mode)
        self._engine = Engine(game, Seat(len(names.agents)), 1)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict, dict]:
        check_reset_options(options, (), GAME_ARGUMENTS)
        self._engine.seed({0: seed})
        self._note_seeds([seed])
        self._engine.reset(np.ones(1, bool))
        self.agents = self.possible_agents.copy()
        self._renderer.follow(self._engine)
        observations, _, infos = self._latest()
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        if not self.agents:
            raise RuntimeError("no episode is running: call reset() first")
        _, _, terminated, truncated = self._engine.step(np.array([self._joint(actions)]))
        terminations = dict.fromkeys(self.agents, bool(terminated[0]))
        truncations = dict.fromkeys(self.agents, bool(truncated[0]))
        if terminated[0] or truncated[0]:
            self.agents = []
        self._renderer.follow(self._engine)
        observations, rewards, infos = self._latest()
        return observations, rewards, terminations, truncations, infos

    def state(self) -> np.ndarray:
        return np.concatenate([self._engine.states(), self._engine.rows.step], dtype=np.int64)

    def render(self) -> np.ndarray | str | None:
        return self._renderer.render(self._engine)

    def close(self) -> None:
        self._renderer.close()

    def _joint(self, actions: Mapping[str, Any]) -> int:
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dict with the keys {', '.join(self.agents)}")
        for agent in actions:
            if agent not in self.action_spaces:
                raise InputError(f"there is no agent {agent!r}, only {', '.join(self.agents)}")
        joint = 0
        for agent, count in zip(self.agents, self._action_counts, strict=True):
            joint = joint * count + agent_action(agent, actions.get(agent), count)
        return joint

    def _latest(self) -> tuple[dict, dict, dict]:
        outcomes = self.game.model.outcomes
        agents = self.possible_agents
        latest = self._engine.rows.outcome[0]
        return (
            dict(zip(agents, outcomes.observations[latest], strict=True)),
            dict(zip(agents, outcomes.rewards[latest].tolist(), strict=True)),
            {agent: self.game.info(outcomes.state[latest]) for agent in agents},
        )
