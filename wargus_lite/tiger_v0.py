"""Multiagent Tiger: two agents, two doors, and a tiger behind one of them."""

from numbers import Real
from typing import Any

from wargus_lite.api.aec import TurnByTurn
from wargus_lite.api.arguments import flag
from wargus_lite.tabular import tiger, tiger_drawing
from wargus_lite.tabular.game import Game, Opponent
from wargus_lite.tabular.gym_views import FiniteEnv, FiniteVectorEnv
from wargus_lite.tabular.parallel_view import FiniteParallelEnv


def game(
    horizon: int = 3, rivalry: float = 0.0, public_growl: bool = False, cooperative: bool = False
) -> Game:
    if isinstance(rivalry, bool) or not isinstance(rivalry, Real) or not 0 <= rivalry <= 1:
        raise ValueError(f"rivalry must be a number from 0 to 1, not {rivalry!r}")
    public_growl = flag("public_growl", public_growl)
    if not flag("cooperative", cooperative):
        model = tiger.tiger_model(float(rivalry), public_growl)
    elif rivalry:
        raise ValueError("a cooperative game has no rivalry")
    else:
        model = tiger.dec_tiger_model(public_growl)
    return Game(
        name="tiger_v0",
        model=model,
        horizon=horizon,
        draw=tiger_drawing.draw,
        describe=tiger_drawing.describe,
        cooperative=bool(cooperative),
        opponents=tiger.opponents(model.observation_counts[1]),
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
