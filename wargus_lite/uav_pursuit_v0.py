"""UAV pursuit: a predator must catch a prey before the prey reaches its goal."""

from functools import partial

from wargus_lite.common.arguments import whole_number
from wargus_lite.tabular.game import Game
from wargus_lite.tabular.games.pursuit import drawing, rules
from wargus_lite.tabular.views import Views

MAX_SIDE = 8


def game(horizon: int | None = None, width: int = 3, height: int = 2) -> Game:
    """Set up UAV pursuit. The environments take these arguments too.

    Args:
        horizon: Steps in an episode; by default the length of the prey's shortest path.
        width: Columns, from 2 to 8.
        height: Rows, from 2 to 8.

    Returns:
        The game, whose `model` the exact solvers take.
    """
    grid = rules.Grid(
        whole_number("width", width, 2, MAX_SIDE), whole_number("height", height, 2, MAX_SIDE)
    )
    return Game(
        name="uav_pursuit_v0",
        model=rules.pursuit_model(grid),
        horizon=sum(grid.prey_start) if horizon is None else horizon,
        draw=partial(drawing.draw, grid),
        describe=partial(drawing.describe, grid),
        opponents=rules.opponents(grid),
        infos=grid.endings(),
    )


_views = Views(game)
parallel_env, env = _views.parallel_env, _views.env
gym_env, vector_env = _views.gym_env, _views.vector_env
