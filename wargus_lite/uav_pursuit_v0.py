"""UAV pursuit: a predator must catch a prey before the prey reaches its goal."""

from functools import partial
from typing import Any

from wargus_lite.api.aec import TurnByTurn
from wargus_lite.api.arguments import whole_number
from wargus_lite.tabular import pursuit, pursuit_drawing
from wargus_lite.tabular.game import Game, Opponent
from wargus_lite.tabular.gym_views import FiniteEnv, FiniteVectorEnv
from wargus_lite.tabular.parallel_view import FiniteParallelEnv

MAX_SIDE = 8


def game(horizon: int | None = None, width: int = 3, height: int = 2) -> Game:
    """By default the horizon is the length of the prey's shortest path."""
    grid = pursuit.Grid(
        whole_number("width", width, 2, MAX_SIDE), whole_number("height", height, 2, MAX_SIDE)
    )
    return Game(
        name="uav_pursuit_v0",
        model=pursuit.pursuit_model(grid),
        horizon=sum(grid.prey_start) if horizon is None else horizon,
        draw=partial(pursuit_drawing.draw, grid),
        describe=partial(pursuit_drawing.describe, grid),
        opponents=pursuit.opponents(grid),
        infos=grid.endings(),
    )


def parallel_env(render_mode: str | None = None, **settings: Any) -> FiniteParallelEnv:
    return FiniteParallelEnv(game(**settings), render_mode)


def env(**settings: Any) -> TurnByTurn:
    return TurnByTurn(parallel_env(**settings))


def gym_env(
    opponent: Opponent = None, render_mode: str | None = None, **settings: Any
) -> FiniteEnv:
    return FiniteEnv(game(**settings), opponent, render_mode)


def vector_env(
    num_envs: int = 1, opponent: Opponent = None, render_mode: str | None = None, **settings: Any
) -> FiniteVectorEnv:
    return FiniteVectorEnv(game(**settings), num_envs, opponent, render_mode)
