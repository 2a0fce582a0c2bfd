"""The Gymnasium views of a finite game: its first agent, or a cooperative game's whole team."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wargus_lite.common import autoreset
from wargus_lite.common.arguments import (
    action_array,
    agent_action,
    check_reset_options,
    rows_to_reset,
    whole_number,
)
from wargus_lite.common.seeding import Seeded
from wargus_lite.tabular.engine import Engine
from wargus_lite.tabular.game import GAME_ARGUMENTS, Game, Opponent, Scene
from wargus_lite.tabular.model import joint_names
from wargus_lite.tabular.renderer import Renderer

MAX_ENVS = 10_000_000


class _SeatView:
    """What both views keep of a game and of who learns in it."""

    def _seat(self, game: Game, opponent: Opponent, render_mode: str | None, rows: int) -> None:
        seat = game.seat(opponent)
        names = game.model.names.of_agents(range(seat.agents))
        self.game = game
        self.render_mode = render_mode
        self.metadata = game.metadata() | {
            "action_names": joint_names(names.actions),
            "observation_names": game.observation_names(slice(seat.agents)),
        }
        self._actions = len(self.metadata["action_names"])
        self._player = " + ".join(names.agents)
        self._renderer = Renderer(game, render_mode)
        self._engine = Engine(game, seat, rows)


class FiniteEnv(_SeatView, gymnasium.Env):
    """A `Game` as a Gymnasium environment: its first agent against an opponent, or a whole team.

    Args:
        game: The game.
        opponent: Plays the other agents: one of the game's, "mixed", "random" or a `Controller`.
            By default the game's first, or in a cooperative game the learner.
        render_mode: None, "human", "rgb_array" or "ansi".
    """

    def __init__(
        self, game: Game, opponent: Opponent = None, render_mode: str | None = None
    ) -> None:
        self._seat(game, opponent, render_mode, 1)
        self.action_space = Discrete(self._actions)
        self.observation_space = Discrete(len(self.metadata["observation_names"]))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.int64, dict[str, Any]]:
        check_reset_options(options, (), GAME_ARGUMENTS)
        self._engine.seed({0: seed})
        super().reset(seed=None if seed is None else int(seed))
        observations = self._engine.reset(np.ones(1, bool))
        self._renderer.follow(self._engine)
        return observations[0], self._info()

    def step(self, action: Any) -> tuple[np.int64, float, bool, bool, dict[str, Any]]:
        if self._engine.rows.over[0]:
            raise RuntimeError("no episode is running: call reset() first")
        actions = np.array([agent_action(self._player, action, self._actions)])
        observations, rewards, terminated, truncated = self._engine.step(actions)
        self._renderer.follow(self._engine)
        return observations[0], rewards.item(), terminated.item(), truncated.item(), self._info()

    def scene(self) -> Scene:
        """The hidden state and every agent's last action: for viewers and tests, not learners."""
        return self._engine.scene(0)

    def render(self) -> Any:
        return self._renderer.render(self._engine)

    def picture(self, scale: int = 4) -> np.ndarray:
        """What `rgb_array` shows, `scale` times as large and sharp, for print."""
        return self._renderer.picture(self._engine, scale)

    def close(self) -> None:
        self._renderer.close()

    def _info(self) -> dict[str, Any]:
        return self.game.info(self._engine.states()[0])


class FiniteVectorEnv(_SeatView, Seeded, VectorEnv):
    """Many episodes of a `Game` as a Gymnasium vector environment, in one compiled loop.

    Args:
        game: The game.
        num_envs: How many episodes run at once.
        opponent: As in `FiniteEnv`.
        render_mode: None, "human", "rgb_array" or "ansi".
        autoreset_mode: When a finished episode restarts, as in Gymnasium.
    """

    def __init__(
        self,
        game: Game,
        num_envs: int,
        opponent: Opponent = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self.autoreset_mode = autoreset.checked_mode(autoreset_mode)
        self._seat(game, opponent, render_mode, self.num_envs)
        self.metadata |= {"autoreset_mode": self.autoreset_mode, "batched": True}
        self.single_action_space = Discrete(self._actions)
        self.single_observation_space = Discrete(len(self.metadata["observation_names"]))
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._every_row = np.ones(self.num_envs, bool)
        self._started = False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        check_reset_options(options, ("reset_mask",), GAME_ARGUMENTS)
        chosen = self._every_row
        seeds = {}
        if seed is not None or options:
            seeds = rows_to_reset(self.num_envs, seed, options)
            chosen = np.zeros(self.num_envs, bool)
            chosen[list(seeds)] = True
        self._engine.seed(seeds)
        self._note_seeds(seeds.values())
        observations = self._engine.reset(chosen)
        self._started = True
        self._renderer.follow(self._engine)
        return observations, autoreset.for_rows(self._infos(), chosen)

    def step(
        self, actions: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not self._started:
            raise RuntimeError("no episode is running: call reset() first")
        checked = action_array(actions, (self.num_envs,), [self._player], self._actions)
        over = self._engine.rows.over
        if self.autoreset_mode is AutoresetMode.DISABLED:
            autoreset.refuse_finished(np.flatnonzero(over)[:1].tolist())
        observations, *outcome = self._engine.step(checked)
        self._renderer.follow(self._engine)
        final = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and over.any():
            final = autoreset.final_infos(observations.__getitem__, self._infos(), over.copy())
            observations = self._engine.reset(over.copy())
        infos = autoreset.for_all(self._infos(), self.num_envs) if self.game.infos else {}
        return observations, *outcome, infos | final  # type: ignore[return-value]

    def render(self) -> Any:
        if self.render_mode in (None, "human"):
            return self._renderer.render(self._engine)
        return tuple(self._renderer.render(self._engine, row) for row in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        self._renderer.close()

    def _infos(self) -> dict[str, np.ndarray]:
        infos = {}
        if self.game.infos:
            states = self._engine.states()
            for key, values in self.game.infos.items():
                # Gymnasium sees Python numbers, and so uses their default types.
                infos[key] = values[states].astype(type(values[0].item()), copy=False)
        return infos
