"""Your own game, from a .dpomdp or .POMDP file."""

from os import PathLike
from typing import Any

from wargus_lite.api.aec import TurnByTurn
from wargus_lite.tabular import plain_drawing
from wargus_lite.tabular.files.reader import read_model
from wargus_lite.tabular.game import Game, Opponent
from wargus_lite.tabular.gym_views import FiniteEnv, FiniteVectorEnv
from wargus_lite.tabular.parallel_view import FiniteParallelEnv


def game(path: str | PathLike[str] | None = None, horizon: int = 3) -> Game:
    """Rewards are undiscounted, whatever the file declares, and costs are negated."""
    if not isinstance(path, str | PathLike):
        raise ValueError(f"path must name a .dpomdp or .POMDP file, not {path!r}")
    return Game(
        name="model_file_v0",
        model=read_model(path).model,
        horizon=horizon,
        draw=plain_drawing.draw,
        describe=plain_drawing.describe,
        cooperative=True,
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
