"""Multiagent Tiger: two agents, two doors, and a tiger behind one of them."""

from numbers import Real

from wargus_lite.api.arguments import flag
from wargus_lite.tabular import tiger, tiger_drawing
from wargus_lite.tabular.game import Game
from wargus_lite.tabular.views import Views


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


_views = Views(game)
parallel_env, env = _views.parallel_env, _views.env
gym_env, vector_env = _views.gym_env, _views.vector_env
