"""The Gymnasium views: one policy commands the whole team."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wargus_lite.battle.catalogue import Source
from wargus_lite.battle.engine.batch import Battles
from wargus_lite.battle.engine.kernels import StepOutput
from wargus_lite.battle.engine.options import Options
from wargus_lite.battle.envs.opponent import Opponent
from wargus_lite.battle.envs.renderer import Renderer, check_render_mode
from wargus_lite.battle.envs.spaces import METADATA, metadata_of, observation_space, state_space
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.types import ENEMY, TEAM
from wargus_lite.common.arguments import action_array, rows_to_reset, whole_number
from wargus_lite.common.seeding import Seeded

Observation = dict[str, np.ndarray]


class _TeamSide:
    """The team's side of a batch. `shape` is (rows,) for the vector view and () for the single."""

    def __init__(
        self,
        shape: tuple[int, ...],
        scenario: Source,
        opponent: Any,
        render_mode: str | None,
        **options: Any,
    ) -> None:
        if options.get("control") == "team":  # which is what this view does anyway
            del options["control"]
        checked = Options.of(options, check_render_mode(render_mode))
        count = shape[0] if shape else 1
        self.battles = battles = Battles(count, scenario, checked, opponent is not None)
        self.metadata = metadata_of(battles, TEAM)
        team = len(battles.agents[TEAM])
        self.observation_space = observation_space(battles, team)
        self.action_space = spaces.MultiDiscrete([len(battles.action_names)] * team)
        self.mask = np.zeros(0, np.int8)
        self._shape = shape
        names = battles.scenario.unit_names
        self._names = [[names[row] for row in side] for side in battles.agents]
        self._opponent = None
        if opponent is not None:
            self._opponent = Opponent(opponent, metadata_of(battles, ENEMY))
        self._enemy_view: Observation = {}

    def reset(self, seeds: dict[int, int | None], options: dict[str, Any] | None) -> StepOutput:
        return self._remember(*self.battles.reset(seeds, options), restarted=list(seeds))

    def step(self, actions: Any) -> StepOutput:
        orders = [self._checked(actions, TEAM)]
        restarting = []
        if self._opponent is not None and self._enemy_view:
            orders.append(self._checked(self._opponent(self._enemy_view), ENEMY))
            restarting = self.battles.finished()
        return self._remember(*self.battles.step(*orders), restarted=restarting)

    def _checked(self, actions: Any, side: int) -> np.ndarray:
        names = self._names[side]
        count = len(self.battles.action_names)
        orders = action_array(actions, (*self._shape, len(names)), names, count)
        return orders if self._shape else orders[None]

    def _remember(self, team: StepOutput, enemy: StepOutput, restarted: list[int]) -> StepOutput:
        self.mask = team.action_mask.copy()
        if self._opponent is not None and self._names[ENEMY]:
            self._enemy_view = _observation(enemy, slice(None) if self._shape else 0)
            if restarted:
                self._opponent.reset(np.isin(range(self.battles.count), restarted))
        return team


def _observation(output: StepOutput, rows: slice | int) -> Observation:
    return {"observation": output.observation[rows], "action_mask": output.action_mask[rows]}


class TeamBattle(gymnasium.Env):
    """The battle as a Gymnasium environment. Observations and actions are stacked by agent."""

    metadata = METADATA

    def __init__(
        self,
        scenario: Source = "training",
        *,
        opponent: Any = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        """Make a battle.

        `scenario` is a map's name, `generated`, `generated:SEED`, a file or a `Scenario`. The
        `options` are `max_cycles`, `reward`, `keep_dead`, `fog`, `moves`, `defenders`, `record`
        and `threads`; docs/battle.md explains each.
        """
        # gymnasium.make only wraps its time limit around ours, which would end a longer one early.
        if (caller := sys._getframe(1)).f_code is gymnasium.make.__code__:
            options["max_episode_steps"] = caller.f_locals.get("max_episode_steps")
        self._side = side = _TeamSide((), scenario, opponent, render_mode, **options)
        self._renderer = Renderer(side.battles, 0, render_mode)
        self.render_mode = render_mode
        self.metadata = side.metadata
        self.observation_space = side.observation_space
        self.action_space = side.action_space
        self.state_space = state_space(side.battles)
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        observation, *_, info = self._results(self._side.reset({0: seed}, options))
        super().reset(seed=None if seed is None else int(seed))
        return observation, info

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise RuntimeError("no episode is running: call reset() first")
        return self._results(self._side.step(action))

    def action_masks(self) -> np.ndarray:
        """Every unit's mask in one flat array, as MaskablePPO expects."""
        return self._side.mask.ravel().astype(bool)

    def state(self) -> np.ndarray:
        return self._side.battles.state()[0]

    def recording(self) -> Recording:
        """This episode so far. Needs `record=True` or a render mode."""
        return self._side.battles.recording(0)

    def render(self) -> Any:
        return self._renderer.render()

    def close(self) -> None:
        self._renderer.close()

    def _results(self, output: StepOutput) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        [terminated], [truncated], [won] = output.ending.tolist()
        self._running = not (terminated or truncated)
        info = {
            "won": won,
            "unit_rewards": output.rewards[0].copy(),
            "masked_actions": output.total_masked.item(),
            "battle": output.battle.item(),
        }
        self._renderer.follow()
        return _observation(output, 0), output.total_reward.item(), terminated, truncated, info


class VectorBattle(Seeded, VectorEnv):
    """Many battles as one Gymnasium vector environment, stepped by one compiled call."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP, "battle_by_row": True}

    def __init__(
        self,
        num_envs: int = 1,
        scenario: Source = "training",
        *,
        opponent: Any = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        """Make a battle.

        `scenario` is a map's name, `generated`, `generated:SEED`, a file or a `Scenario`. The
        `options` are `max_cycles`, `reward`, `keep_dead`, `fog`, `moves`, `defenders`, `record`
        and `threads`; docs/battle.md explains each.
        """
        num_envs = whole_number("num_envs", num_envs, 1, math.inf)
        self._side = side = _TeamSide((num_envs,), scenario, opponent, render_mode, **options)
        shown = range(num_envs if render_mode == "rgb_array" else 1)
        self._renderers = [Renderer(side.battles, row, render_mode) for row in shown]
        self.num_envs = num_envs
        self.render_mode = render_mode
        self.metadata = self.metadata | side.metadata
        self.single_observation_space = side.observation_space
        self.single_action_space = side.action_space
        self.observation_space = observation_space(side.battles, num_envs, len(side.action_space))
        self.action_space = batch_space(side.action_space, num_envs)
        self.single_state_space = state_space(side.battles)
        self._every_row = np.ones(num_envs, bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        seeds = rows_to_reset(self.num_envs, seed, options)
        output = self._side.reset(seeds, options)
        self._note_seeds(seeds.values())
        touched = np.zeros(self.num_envs, bool)
        touched[list(seeds)] = True
        infos = self._infos(output, touched)
        for key in "won", "battle":  # as in Gymnasium's own, the other rows hold zeros
            infos[key][~touched] = 0
        return _observation(output, slice(None)), infos

    def step(
        self, actions: Any
    ) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        output = self._side.step(actions)
        observation = {"observation": output.observation, "action_mask": output.action_mask}
        ending = output.ending.copy()
        infos = self._infos(output, self._every_row)
        return observation, output.total_reward.copy(), ending[0], ending[1], infos

    def action_masks(self) -> np.ndarray:
        """For each row, every unit's mask in one flat array."""
        return self._side.mask.reshape(self.num_envs, -1).astype(bool)

    def state(self) -> np.ndarray:
        return self._side.battles.state()

    def recording(self, row: int) -> Recording:
        return self._side.battles.recording(row)

    def render(self) -> Any:
        frames = tuple(screen.render() for screen in self._renderers)
        return frames if self.render_mode == "rgb_array" else None

    def close_extras(self, **_: Any) -> None:
        if hasattr(
            self, "_renderers"
        ):  # Gymnasium 1.2 also closes one whose arguments were refused
            self._side.battles.close()
            self._renderers[0].close()

    def _infos(self, output: StepOutput, touched: np.ndarray) -> dict[str, np.ndarray]:
        self._renderers[0].follow()
        return {
            "won": output.ending[2].copy(),
            "unit_rewards": output.rewards.copy(),
            "masked_actions": output.total_masked.copy(),
            "battle": output.battle.copy(),
            "_won": touched.copy(),
            "_unit_rewards": touched.copy(),
            "_masked_actions": touched.copy(),
            "_battle": touched.copy(),
        }
