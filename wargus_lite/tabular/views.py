"""The four constructors that each finite game's module offers."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from gymnasium.vector import AutoresetMode

from wargus_lite.common.aec import TurnByTurn
from wargus_lite.common.errors import InputError, UnknownArgument
from wargus_lite.tabular.game import RENDERING, Game, Opponent
from wargus_lite.tabular.gym_views import FiniteEnv, FiniteVectorEnv
from wargus_lite.tabular.parallel_view import FiniteParallelEnv


class Views:
    """Each constructor passes its `settings` on to `game`."""

    def __init__(self, game: Callable[..., Game]) -> None:
        self._make = game

    def _game(self, **settings: Any) -> Game:
        known = signature(self._make).parameters
        for name in settings:
            if name not in known:
                raise UnknownArgument(
                    f"got an unexpected keyword argument {name!r}; it takes {', '.join(known)}"
                )
        return self._make(**settings)

    def parallel_env(self, render_mode: str | None = None, **settings: Any) -> FiniteParallelEnv:
        """Open the game for all its agents at once.

        Args:
            render_mode: None, "human", "rgb_array" or "ansi".
            **settings: The arguments of `game`.

        Returns:
            A PettingZoo parallel environment.
        """
        return FiniteParallelEnv(self._game(**settings), render_mode)

    def env(self, **settings: Any) -> TurnByTurn:
        """Open the game for its agents in turn.

        Args:
            **settings: The arguments of `parallel_env`.

        Returns:
            A PettingZoo AEC environment.
        """
        return TurnByTurn(self.parallel_env(**settings))

    def gym_env(
        self, opponent: Opponent = None, render_mode: str | None = None, **settings: Any
    ) -> FiniteEnv:
        """Open the game for its first agent, or for a cooperative game's whole team.

        Args:
            opponent: One of the game's, "mixed", "random" or a `Controller`; as in `FiniteEnv`.
            render_mode: None, "human", "rgb_array" or "ansi".
            **settings: The arguments of `game`.

        Returns:
            A Gymnasium environment.
        """
        return FiniteEnv(self._game(**settings), opponent, render_mode)

    gym_env.metadata = RENDERING  # type: ignore[attr-defined]  # for modes such as "ansi_list"

    def vector_env(
        self,
        num_envs: int = 1,
        opponent: Opponent = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> FiniteVectorEnv:
        """Open many episodes of the game, in one compiled loop.

        Args:
            num_envs: How many run at once.
            opponent: As in `gym_env`.
            render_mode: None, "human", "rgb_array" or "ansi".
            autoreset_mode: When a finished episode restarts, as in Gymnasium.
            **settings: The arguments of `game`.

        Returns:
            A Gymnasium vector environment.
        """
        if "max_episode_steps" in settings:
            raise InputError(
                "a finite game ends at its horizon: pass horizon, not max_episode_steps"
            )
        return FiniteVectorEnv(
            self._game(**settings), num_envs, opponent, render_mode, autoreset_mode
        )
