"""The PettingZoo view: each armed unit is an agent."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from wargus_lite.battle.engine.batch import Battles
from wargus_lite.battle.engine.kernels import StepOutput
from wargus_lite.battle.engine.options import Options
from wargus_lite.battle.envs.forms import Form
from wargus_lite.battle.envs.metadata import METADATA, metadata_of, state_space
from wargus_lite.battle.envs.renderer import Renderer, check_render_mode
from wargus_lite.battle.pool import Sources
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.types import ENEMY, TEAM
from wargus_lite.common.arguments import agent_action, one_of
from wargus_lite.common.errors import InputError
from wargus_lite.common.seeding import Seeded

ByAgent = dict[str, Any]
Results = tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]
_PLAIN_ACTIONS = frozenset((int, np.int64, np.int32))


class _Side:
    """Turns one side's dicts into the engine's arrays, and back."""

    def __init__(self, battles: Battles, side: int) -> None:
        rows = battles.agents[side]
        self._form = Form(battles, [side])
        self._pooled = battles.pool.listed
        names = battles.scenario.unit_names
        self._agents = [names[row] for row in rows]
        self._action_count = len(battles.action_names)
        self._keep_dead = battles.options.keep_dead
        self._grows = battles.pool.has_arrivals and side == ENEMY and not self._keep_dead
        self._orders = np.zeros((1, len(rows)), np.int64)
        self.playing: dict[str, int] = {}  # each agent's place in the arrays

    def start(self, output: StepOutput) -> None:
        present = enumerate(output.alive[0].tolist())
        self.playing = {self._agents[at]: at for at, alive in present if alive or self._keep_dead}

    def orders(self, actions: ByAgent) -> np.ndarray:
        orders, count = self._orders[0].data, self._action_count  # a memoryview is quicker to fill
        for agent, place in self.playing.items():
            action: Any = actions.get(agent)
            if type(action) not in _PLAIN_ACTIONS or not 0 <= action < count:
                action = agent_action(agent, action, count)
            orders[place] = action
        return self._orders

    def results(self, output: StepOutput) -> Results:
        """This step's five dicts. Agents whose episode has ended then stop playing."""
        playing = self.playing
        [earned] = output.rewards.tolist()
        [alive] = output.alive.tolist()
        [terminated], [truncated], [won] = output.ending.tolist()
        [masked], [battle], [source] = output.counts.tolist()
        if self._grows and not (terminated or truncated):
            playing |= {self._agents[at]: at for at, living in enumerate(alive) if living}
        observations = self._form.of_agents(output.seen, playing, alive)
        info = {"won": won, "masked_actions": 0, "battle": battle}
        if self._pooled:
            info["scenario"] = source
        rewards, infos, copy = {}, {}, info.copy
        for agent, place in playing.items():
            rewards[agent] = earned[place]
            infos[agent] = copy()
        if masked:
            for agent, place in playing.items():
                infos[agent]["masked_actions"] = output.masked.item(place)
        if self._form.name == "flat":
            for agent, place in playing.items():
                infos[agent]["action_mask"] = output.seen.action_mask[0, place]
        fallen = []
        if not self._keep_dead and alive.count(True) < len(playing):
            fallen = [agent for agent, place in playing.items() if not alive[place]]
        terminations = dict.fromkeys(playing, terminated)
        same = terminated == truncated  # a copy is quicker to make
        truncations = terminations.copy() if same else dict.fromkeys(playing, truncated)
        for agent in fallen:
            terminations[agent] = True
            truncations[agent] = False
            del self.playing[agent]
        if terminated or truncated:
            self.playing = {}
        return observations, rewards, terminations, truncations, infos


class ParallelBattle(Seeded, ParallelEnv):
    """The battle as a PettingZoo parallel environment, in which each armed unit is an agent.

    Args:
        scenario, control, render_mode, options: As for `gym_env`, less `opponent` and `info_state`.
    """

    metadata = METADATA

    def __init__(
        self,
        scenario: Sources = "training",
        *,
        control: str = "team",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        both_sides = one_of("control", control, ("team", "both")) == "both"
        self._battles = battles = Battles(1, scenario, Options.of(options, render_mode), both_sides)
        self._renderer = Renderer(battles, 0, render_mode)
        self.metadata = metadata_of(battles, TEAM, ENEMY)
        self.possible_agents = names = list(self.metadata["agent_names"])
        self.agents: list[str] = []
        self._names = frozenset(names)
        self._sides = [_Side(battles, side) for side in (TEAM, ENEMY) if len(battles.agents[side])]
        # One observation space serves all; action spaces are sampled, so each has its own.
        self.observation_spaces = dict.fromkeys(names, Form(battles, [TEAM]).space())
        self.action_spaces = {agent: spaces.Discrete(len(battles.action_names)) for agent in names}
        self.state_space = state_space(battles)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        outputs = self._battles.reset({0: seed}, options)
        self._note_seeds([seed])
        for side, output in zip(self._sides, outputs, strict=False):
            side.start(output)
        observations, *_, infos = self._results(outputs)
        return observations, infos

    def step(self, actions: ByAgent) -> Results:
        if not self.agents:
            raise RuntimeError("no episode is running: call reset() first")
        if type(actions) is not dict and not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dict by agent, not {type(actions).__name__}")
        if not self._names.issuperset(actions):
            stranger = next(agent for agent in actions if agent not in self._names)
            raise InputError(f"{stranger!r} is not an agent of this battle")
        sides = self._sides
        if len(sides) == 1:
            return self._results(self._battles.step(sides[0].orders(actions)))
        return self._results(self._battles.step(*(side.orders(actions) for side in sides)))

    def set_weights(self, weights: Sequence[float]) -> None:
        """Draw a pool's scenarios in these proportions, from the next episode on."""
        self._battles.schedule.set_weights(weights)

    def state(self) -> np.ndarray:
        return self._battles.state()[0]

    def recording(self) -> Recording:
        """This episode so far. Needs `record=True` or a render mode."""
        return self._battles.recording(0)

    def render(self) -> np.ndarray | None:
        return self._renderer.render()

    def close(self) -> None:
        self._renderer.close()

    def _results(self, outputs: tuple[StepOutput, StepOutput]) -> Results:
        results = self._sides[0].results(outputs[0])
        self.agents = list(self._sides[0].playing)
        if len(self._sides) > 1:
            for ours, theirs in zip(results, self._sides[1].results(outputs[1]), strict=True):
                ours.update(theirs)
            self.agents += self._sides[1].playing
        if self.render_mode:
            self._renderer.follow()
        return results
