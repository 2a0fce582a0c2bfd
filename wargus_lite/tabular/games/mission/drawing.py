"""Pictures and text of the UAV mission."""

from itertools import pairwise
from typing import cast

import numpy as np

from wargus_lite.tabular import canvas
from wargus_lite.tabular.game import Game, Scene
from wargus_lite.tabular.games.mission.rules import Layout, Mission, Sector

_BOARD, _MARGIN, _CAPTION = 416, 16, 32
_UAV, _PREDATOR = canvas.AGENT_COLORS
_GOAL, _ROUTE = (176, 218, 170), (150, 176, 212)
_ENDINGS = {"won": "goal reached", "caught": "caught", "out_of_fuel": "out of fuel"}


def describe(game: Game, scene: Scene) -> str:
    """U is the UAV, P the predator (p while unseen), X a capture, G the goal and + the path."""
    mission = cast(Mission, game)
    layout = mission.layout
    uav, predator = layout.places(scene.state)
    marks = dict.fromkeys(layout.path, "+") | {layout.path[-1]: "G"}
    if _in_sight(game, scene) or mission.show_predator:
        marks[predator] = "P" if _in_sight(game, scene) else "p"
    marks[uav] = "X" if game.infos["caught"][scene.state] else "U"
    rows = [[marks.get((x, y), ".") for x in range(layout.width)] for y in range(layout.height)]
    return "\n".join([_caption(game, scene), *map(" ".join, rows)])


def draw(game: Game, scene: Scene) -> np.ndarray:
    """A predator that the UAV cannot see is an outline, or absent."""
    mission = cast(Mission, game)
    layout = mission.layout
    side = _BOARD // max(layout.width, layout.height)
    width = _BOARD + 2 * _MARGIN
    surface = canvas.Canvas(width, _BOARD + 2 * _MARGIN + _CAPTION, scene.scale)
    _draw_map(surface, layout, side)
    uav, predator = (_centre(layout, sector, side) for sector in layout.places(scene.state))
    _draw_uav(surface, uav, side)
    if _in_sight(game, scene) or mission.show_predator:
        _draw_predator(surface, predator, side, _in_sight(game, scene))
    surface.write(_caption(game, scene), size=26, center=(width // 2, _CAPTION - 6))
    return surface.to_array()


def _in_sight(game: Game, scene: Scene) -> bool:
    return scene.step == 0 or bool(game.infos["caught"][scene.state])


def _caption(game: Game, scene: Scene) -> str:
    endings = [words for key, words in _ENDINGS.items() if game.infos[key][scene.state]]
    state = endings[0] if endings else "predator in sight" if scene.step == 0 else "predator unseen"
    return f"step {scene.step}: {state}"


def _centre(layout: Layout, sector: Sector, side: int) -> np.ndarray:
    spare = _BOARD - side * np.array([layout.width, layout.height])
    return np.asarray((_MARGIN, _MARGIN + _CAPTION) + spare / 2 + side * (np.array(sector) + 0.5))


def _draw_map(surface: canvas.Canvas, layout: Layout, side: int) -> None:
    import pygame

    for sector in layout.sectors:
        square = pygame.Rect((_centre(layout, sector, side) - side / 2).tolist(), (side, side))
        if sector == layout.path[-1]:
            surface.rect(_GOAL, square)
            surface.write("GOAL", size=side // 4 + 2, midbottom=square.move(0, -2).midbottom)
        surface.rect(canvas.FAINT, square, 1)
    route = [_centre(layout, sector, side).tolist() for sector in layout.path]
    for start, end in pairwise(route):
        surface.line(_ROUTE, start, end, 5)
    for point in route:
        surface.circle(_ROUTE, point, side / 14)


def _draw_uav(surface: canvas.Canvas, centre: np.ndarray, side: int) -> None:
    for corner in (-1, -1), (-1, 1), (1, -1), (1, 1):
        rotor = (centre + 0.16 * side * np.array(corner)).tolist()
        surface.line(_UAV, centre.tolist(), rotor, side // 16)
        surface.circle(_UAV, rotor, side / 10, max(side // 36, 2))
    surface.circle(_UAV, centre.tolist(), side / 11)


def _draw_predator(surface: canvas.Canvas, centre: np.ndarray, side: int, solid: bool) -> None:
    wing = (centre + side * np.array([(0, -0.28), (0.28, 0.22), (0, 0.08), (-0.28, 0.22)])).tolist()
    surface.polygon(_PREDATOR, wing, 0 if solid else 2)
