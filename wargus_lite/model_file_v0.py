"""Your own game, from a .dpomdp or .POMDP file."""

from os import PathLike

from wargus_lite.common.errors import InputError
from wargus_lite.tabular import plain_drawing
from wargus_lite.tabular.files.reader import read_model
from wargus_lite.tabular.game import Game
from wargus_lite.tabular.views import Views


def game(
    path: str | PathLike[str] | None = None, horizon: int = 3, text: str | None = None
) -> Game:
    """Set up a model file's game. Rewards are undiscounted, and costs are negated.

    Args:
        path: The .dpomdp or .POMDP file.
        horizon: Steps in an episode.
        text: The file's content, in place of reading it.

    Returns:
        The game, whose `model` the exact solvers take.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(f"path must name a .dpomdp or .POMDP file, not {path!r}")
    if not isinstance(text, str | None):
        raise InputError(f"text must be a file's content as a string, not {type(text).__name__}")
    return Game(
        name="model_file_v0",
        model=read_model(path, text).model,
        horizon=horizon,
        draw=plain_drawing.draw,
        describe=plain_drawing.describe,
        cooperative=True,
    )


_views = Views(game)
parallel_env, env = _views.parallel_env, _views.env
gym_env, vector_env = _views.gym_env, _views.vector_env
