"""The PettingZoo view: each armed unit is an agent."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from wargus_lite.api.arguments import agent_action, one_of
from wargus_lite.battle import view
from wargus_lite.battle.batch import Battles
from wargus_lite.battle.catalogue import Source
from wargus_lite.battle.kernels import Report
from wargus_lite.battle.recording import Recording

ByAgent = dict[str, Any]


class ParallelBattle(ParallelEnv):
    metadata = view.METADATA

    def __init__(
        self,
        scenario: Source = "training",
        *,
        control: str = "team",
        render_mode: str | None = None,
        record: bool = False,
        **options: Any,
    ) -> None:
        """`options` are max_cycles, reward, keep_dead, fog, moves and defenders."""
        self.render_mode = view.check_render_mode(render_mode)
        both_sides = one_of("control", control, ("team", "both")) == "both"
        record = record or render_mode is not None
        self._battles = battles = Battles(
            1, scenario, both_sides=both_sides, record=record, **options
        )
        self._screen = view.Screen(battles, 0, render_mode)
        self.metadata = view.metadata_of(battles)
        self.possible_agents = list(self.metadata["agent_names"])
        self.agents: list[str] = []
        self._action_count = len(battles.action_names)
        self._team_size = len(battles.agents[0])
        self._slots = {agent: slot for slot, agent in enumerate(self.possible_agents)}
        self._playing: list[list[tuple[str, int]]] = []  # by side: name and place in its report
        # One observation space serves all; action spaces are sampled, so each has its own.
        self.observation_spaces = dict.fromkeys(self._slots, view.observation_space(battles))
        self.action_spaces = {agent: spaces.Discrete(self._action_count) for agent in self._slots}
        self.state_space = view.state_space(battles)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        reports = self._battles.reset({0: seed}, options)
        sides = self.possible_agents[: self._team_size], self.possible_agents[self._team_size :]
        self._playing = [
            [
                (agent, place)
                for place, agent in enumerate(names)
                if self._battles.keep_dead or report.alive[0, place]
            ]
            for names, report in zip(sides, reports, strict=True)
        ]
        observations, *_, infos = self._tell(reports)
        return observations, infos

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise RuntimeError("no episode is running: call reset() first")
        orders, count = [0] * len(self._slots), self._action_count
        if not actions.keys() <= self._slots.keys():
            stranger = next(agent for agent in actions if agent not in self._slots)
            raise ValueError(f"{stranger!r} is not an agent of this battle")
        for agent in self.agents:
            action: Any = actions.get(agent)
            if type(action) not in (int, np.int64) or not 0 <= action < count:
                action = agent_action(agent, action, count)
            orders[self._slots[agent]] = action
        team, enemy = orders[: self._team_size], orders[self._team_size :]
        sides = np.array([team], np.int64), np.array([enemy], np.int64) if enemy else None
        return self._tell(self._battles.step(*sides))

    def state(self) -> np.ndarray:
        return self._battles.state()[0]

    def recording(self) -> Recording:
        """This episode so far. Needs `record=True` or a render mode."""
        return self._battles.recording(0)

    def render(self) -> np.ndarray | None:
        return self._screen.render()

    def close(self) -> None:
        self._screen.close()

    def _tell(
        self, reports: tuple[Report, Report]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        observations, rewards, terminations, truncations, infos = {}, {}, {}, {}, {}
        keep_dead = self._battles.keep_dead
        for side, (playing, report) in enumerate(zip(self._playing, reports, strict=True)):
            if not playing:
                continue
            views, masks = report.observation[0], report.action_mask[0]
            earned, masked = report.rewards[0].tolist(), report.masked[0].tolist()
            alive = report.alive[0].tolist()
            terminated, truncated, won = report.ending[:, 0].tolist()
            for agent, place in playing:
                observations[agent] = {"observation": views[place], "action_mask": masks[place]}
                rewards[agent] = earned[place]
                terminations[agent] = done = terminated or not (alive[place] or keep_dead)
                truncations[agent] = truncated and not done
                infos[agent] = {"won": won, "masked_actions": int(masked[place])}
            self._playing[side] = [
                entry for entry in playing if not (truncated or terminations[entry[0]])
            ]
        self.agents = [agent for playing in self._playing for agent, _ in playing]
        self._screen.follow()
        return observations, rewards, terminations, truncations, infos
