"""Multiagent Tiger: two agents, two doors, and a tiger behind one of them."""

from numbers import Real

from wargus_lite.common.arguments import flag
from wargus_lite.common.errors import InputError
from wargus_lite.tabular.game import Game
from wargus_lite.tabular.games.tiger import drawing, rules
from wargus_lite.tabular.views import Views


def game(
    horizon: int = 3, rivalry: float = 0.0, public_growl: bool = False, cooperative: bool = False
) -> Game:
    """Set up Tiger. The environments take these arguments too.

    Args:
        horizon: Steps in an episode.
        rivalry: From 0 to 1. An agent's reward is its own less this times the other's.
        public_growl: Whether both agents hear the same growl.
        cooperative: Dec-Tiger, in which both get the same reward.

    Returns:
        The game, whose `model` the exact solvers take.
    """
    if isinstance(rivalry, bool) or not isinstance(rivalry, Real) or not 0 <= rivalry <= 1:
        raise InputError(f"rivalry must be a number from 0 to 1, not {rivalry!r}")
    public_growl = flag("public_growl", public_growl)
    if not flag("cooperative", cooperative):
        model = rules.tiger_model(float(rivalry), public_growl)
    elif rivalry:
        raise InputError("a cooperative game has no rivalry")
    else:
        model = rules.dec_tiger_model(public_growl)
    return Game(
        name="tiger_v0",
        model=model,
        horizon=horizon,
        draw=drawing.draw,
        describe=drawing.describe,
        cooperative=bool(cooperative),
        opponents=rules.opponents(model.observation_counts[1]),
    )


_views = Views(game)
parallel_env, env = _views.parallel_env, _views.env
gym_env, vector_env = _views.gym_env, _views.vector_env
