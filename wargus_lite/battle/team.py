"""The Gymnasium views: one policy commands the whole team."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wargus_lite.api.arguments import action_array, rows_to_reset
from wargus_lite.battle import view
from wargus_lite.battle.batch import Battles
from wargus_lite.battle.catalogue import Source
from wargus_lite.battle.kernels import Report
from wargus_lite.battle.options import Options
from wargus_lite.battle.recording import Recording

Observation = dict[str, np.ndarray]
Opponent = Callable[[Observation], np.ndarray]


class _Command:
    """The team's side of a batch. `shape` is (rows,) for the vector view and () for the single."""

    def __init__(
        self,
        shape: tuple[int, ...],
        scenario: Source,
        opponent: Opponent | None,
        render_mode: str | None,
        **options: Any,
    ) -> None:
        if options.get("control") == "team":  # which is what this view does anyway
            del options["control"]
        if opponent is not None and not callable(opponent):
            raise ValueError("opponent must be a policy; for a scripted AI, pass defenders=")
        checked = Options.of(options, view.check_render_mode(render_mode))
        count = shape[0] if shape else 1
        self.battles = battles = Battles(count, scenario, checked, opponent is not None)
        self.metadata = view.metadata_of(battles)
        team = len(battles.agents[0])
        names = self.metadata["agent_names"]
        self._names = names[:team], names[team:]
        self.metadata["agent_names"] = names[:team]
        self.observation_space = view.observation_space(battles, team)
        self.action_space = spaces.MultiDiscrete([len(battles.action_names)] * team)
        self._shape, self._opponent = shape, opponent
        self._enemy_view: Observation = {}
        self.mask = np.zeros(0, np.int8)

    def reset(self, seeds: dict[int, int | None], options: dict[str, Any] | None) -> Report:
        return self._remember(*self.battles.reset(seeds, options))

    def step(self, actions: Any) -> Report:
        orders = [self._checked(actions, 0)]
        if self._opponent is not None and self._enemy_view and self._names[1]:
            orders.append(self._checked(self._opponent(self._enemy_view), 1))
        return self._remember(*self.battles.step(*orders))

    def _checked(self, actions: Any, side: int) -> np.ndarray:
        names, count = self._names[side], len(self.battles.action_names)
        orders = action_array(actions, (*self._shape, len(names)), names, count)
        return orders if self._shape else orders[None]

    def _remember(self, team: Report, enemy: Report) -> Report:
        self.mask = team.action_mask.copy()
        if self._opponent is not None:
            rows = slice(None) if self._shape else 0
            self._enemy_view = _observation(enemy, rows)
        return team


def _observation(report: Report, rows: slice | int) -> Observation:
    return {"observation": report.observation[rows], "action_mask": report.action_mask[rows]}


class TeamBattle(gymnasium.Env):
    metadata = view.METADATA

    def __init__(
        self,
        scenario: Source = "training",
        *,
        opponent: Opponent | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        """`options` are those of `Options`."""
        self._command = command = _Command((), scenario, opponent, render_mode, **options)
        self._screen = view.Screen(command.battles, 0, render_mode)
        self.render_mode, self.metadata = render_mode, command.metadata
        self.observation_space, self.action_space = command.observation_space, command.action_space
        self.state_space = view.state_space(command.battles)
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        observation, *_, info = self._tell(self._command.reset({0: seed}, options))
        super().reset(seed=None if seed is None else int(seed))
        return observation, info

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise RuntimeError("no episode is running: call reset() first")
        return self._tell(self._command.step(action))

    def action_masks(self) -> np.ndarray:
        """Every unit's mask in one flat array, as MaskablePPO expects."""
        return self._command.mask.ravel().astype(bool)

    def state(self) -> np.ndarray:
        return self._command.battles.state()[0]

    def recording(self) -> Recording:
        """This episode so far. Needs `record=True` or a render mode."""
        return self._command.battles.recording(0)

    def render(self) -> Any:
        return self._screen.render()

    def close(self) -> None:
        self._screen.close()

    def _tell(self, report: Report) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        [terminated], [truncated], [won] = report.ending.tolist()
        self._running = not (terminated or truncated)
        info = {
            "won": won,
            "unit_rewards": report.rewards[0].copy(),
            "masked_actions": report.total_masked.item(),
            "battle": report.battle.item(),
        }
        self._screen.follow()
        return _observation(report, 0), report.total_reward.item(), terminated, truncated, info


class VectorBattle(VectorEnv):
    metadata = view.METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        scenario: Source = "training",
        *,
        opponent: Opponent | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        """`options` are those of `Options`."""
        self._command = command = _Command((num_envs,), scenario, opponent, render_mode, **options)
        shown = range(num_envs if render_mode == "rgb_array" else 1)
        self._screens = [view.Screen(command.battles, row, render_mode) for row in shown]
        self.num_envs, self.render_mode = num_envs, render_mode
        self.metadata = self.metadata | command.metadata
        self.single_observation_space = command.observation_space
        self.single_action_space = command.action_space
        self.observation_space = view.observation_space(
            command.battles, num_envs, len(command.action_space)
        )
        self.action_space = batch_space(command.action_space, num_envs)
        self.single_state_space = view.state_space(command.battles)
        self._every_row = np.ones(num_envs, bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        seeds = rows_to_reset(self.num_envs, seed, options)
        report = self._command.reset(seeds, options)
        touched = np.zeros(self.num_envs, bool)
        touched[list(seeds)] = True
        infos = self._infos(report, touched)
        for key in "won", "battle":  # as in Gymnasium's own, the other rows hold zeros
            infos[key][~touched] = 0
        return _observation(report, slice(None)), infos

    def step(
        self, actions: Any
    ) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        report = self._command.step(actions)
        observation = {"observation": report.observation, "action_mask": report.action_mask}
        ending, infos = report.ending.copy(), self._infos(report, self._every_row)
        return observation, report.total_reward.copy(), ending[0], ending[1], infos

    def action_masks(self) -> np.ndarray:
        return self._command.mask.reshape(self.num_envs, -1).astype(bool)

    def state(self) -> np.ndarray:
        return self._command.battles.state()

    def recording(self, row: int) -> Recording:
        return self._command.battles.recording(row)

    def render(self) -> Any:
        frames = tuple(screen.render() for screen in self._screens)
        return frames if self.render_mode == "rgb_array" else None

    def close_extras(self, **_: Any) -> None:
        if hasattr(self, "_screens"):  # Gymnasium 1.2 also closes one whose arguments were refused
            self._command.battles.close()
            self._screens[0].close()

    def _infos(self, report: Report, touched: np.ndarray) -> dict[str, np.ndarray]:
        self._screens[0].follow()
        return {
            "won": report.ending[2].copy(),
            "unit_rewards": report.rewards.copy(),
            "masked_actions": report.total_masked.copy(),
            "battle": report.battle.copy(),
            "_won": touched.copy(),
            "_unit_rewards": touched.copy(),
            "_masked_actions": touched.copy(),
            "_battle": touched.copy(),
        }
