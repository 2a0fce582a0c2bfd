"""The UAV mission: fly to a goal past a predator that is seen only at the start."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from wargus_lite.common.arguments import flag, whole_number
from wargus_lite.common.errors import InputError
from wargus_lite.tabular.game import Opponent
from wargus_lite.tabular.games.mission import drawing, rules
from wargus_lite.tabular.games.mission.chances import path_chances
from wargus_lite.tabular.games.mission.rules import Layout, Mission, Sector
from wargus_lite.tabular.views import Views

MAX_SIDE, MAX_STEPS = 8, 64
SPARE_STEPS = 2


def game(
    width: int = 4,
    height: int = 4,
    path: Sequence[Sector] | None = None,
    predator: Sector | Sequence[Sector] | None = None,
    horizon: int | None = None,
    show_predator: bool = True,
) -> Mission:
    """Set up the UAV mission. The environments take these arguments too.

    Args:
        width: Columns, from 2 to 8.
        height: Rows, from 2 to 8.
        path: Sectors as (x, y), from the start to the goal; by default a diagonal staircase.
        predator: Its start, or several to draw from.
        horizon: The fuel, in steps; by default the path's moves and 2 more.
        show_predator: Whether drawings outline the predator while the UAV cannot see it.

    Returns:
        The game, whose `model` the exact solvers take.
    """
    size = whole_number("width", width, 2, MAX_SIDE), whole_number("height", height, 2, MAX_SIDE)
    route = _staircase(*size) if path is None else _checked_path(_sectors("path", path, size))
    starts = _lairs(route, size[0]) if predator is None else _sectors("predator", predator, size)
    if route[0] in starts:
        raise InputError(f"the predator cannot start in the UAV's own sector, {route[0]}")
    if len(set(starts)) < len(starts):
        raise InputError("predator lists a sector twice")
    moves = len(route) - 1
    fuel = min(moves + SPARE_STEPS, MAX_STEPS) if horizon is None else horizon
    layout = Layout(*size, route, starts, whole_number("horizon", fuel, moves, MAX_STEPS))
    return Mission(
        name="uav_mission_v0",
        model=rules.mission_model(layout),
        horizon=layout.horizon,
        draw=drawing.draw,
        describe=drawing.describe,
        opponents=rules.opponents(layout),
        infos=rules.endings(layout),
        layout=layout,
        show_predator=flag("show_predator", show_predator),
    )


def success_chances(opponent: Opponent = None, **settings: Any) -> dict[Sector, list[float]]:
    """Compute the exact chance that a UAV which follows the path reaches the goal.

    Args:
        opponent: The predator's policy, by name or as a `Controller`.
        **settings: The arguments of `game`.

    Returns:
        For each start of the predator, the chance before each move.
    """
    played = game(**settings)
    return path_chances(played, played.seat(opponent).others)


_views = Views(game)
parallel_env, env = _views.parallel_env, _views.env
gym_env, vector_env = _views.gym_env, _views.vector_env


def _staircase(width: int, height: int) -> tuple[Sector, ...]:
    """From the top left to the bottom right, east and south by turns."""
    x = 0
    y = 0
    route = [(0, 0)]
    while (x, y) != (width - 1, height - 1):
        east = x < width - 1 and (x <= y or y == height - 1)
        x, y = x + east, y + (not east)
        route.append((x, y))
    return tuple(route)


def _lairs(route: tuple[Sector, ...], width: int) -> tuple[Sector, ...]:
    """The far end of the UAV's first row, and the sector two thirds of the way along its path."""
    x, y = route[0]
    lairs = (0 if 2 * x >= width else width - 1, y), route[2 * len(route) // 3]
    return tuple(lair for lair in dict.fromkeys(lairs) if lair != route[0])


def _sectors(name: str, value: Any, size: tuple[int, int]) -> tuple[Sector, ...]:
    try:
        array = np.atleast_2d(value)
    except ValueError:
        array = np.empty(0)
    if array.dtype.kind not in "iu" or array.shape[1:] != (2,) or not len(array):
        raise InputError(f"{name} takes sectors as (x, y) in whole numbers, not {value!r}")
    for x, y in array[((array < 0) | (array >= size)).any(axis=1)][:1]:
        raise InputError(f"{name} has ({x}, {y}), outside the {size[0]}×{size[1]} grid")
    return tuple((x, y) for x, y in array.tolist())


def _checked_path(route: tuple[Sector, ...]) -> tuple[Sector, ...]:
    if not 2 <= len(route) <= MAX_STEPS + 1:
        raise InputError(f"path needs from 2 to {MAX_STEPS + 1} sectors, not {len(route)}")
    if route[-1] in route[:-1]:
        raise InputError(f"path reaches its goal, {route[-1]}, before its end")
    for here, there in itertools.pairwise(route):
        if abs(here[0] - there[0]) + abs(here[1] - there[1]) > 1:
            raise InputError(f"path jumps from {here} to {there}; a move goes to a side neighbour")
    return route
