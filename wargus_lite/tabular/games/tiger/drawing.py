"""Pictures and text of Tiger. They show the tiger, which the agents never see."""

import numpy as np

from wargus_lite.tabular import canvas
from wargus_lite.tabular.game import Game, Scene
from wargus_lite.tabular.games.tiger.rules import LISTEN, OPEN_LEFT, SIDES

_WIDTH, _HEIGHT = 480, 336
_DOOR_X = 130, 350
_WOOD, _DOORWAY = (150, 108, 66), (52, 46, 44)
_FUR, _GOLD = (240, 146, 38), (244, 202, 62)


def describe(game: Game, scene: Scene) -> str:
    doors = []
    for side in SIDES:
        behind = "tiger" if side == scene.previous_state else "gold "
        doors.append(f"/ {behind} /" if _is_open(scene, side) else f"[ {behind} ]")
    lines = canvas.step_line(game, scene), "  ".join(doors), *canvas.agent_lines(game, scene)
    return "\n".join(lines)


def draw(game: Game, scene: Scene) -> np.ndarray:
    """The doors as the agents found them: after an opening, before the tiger is placed anew."""
    surface = canvas.Canvas(_WIDTH, _HEIGHT, scene.scale)
    surface.write(canvas.step_line(game, scene), center=(_WIDTH // 2, 20))
    for side in SIDES:
        _draw_door(surface, _DOOR_X[side], side == scene.previous_state, _is_open(scene, side))
    for place, action in enumerate(scene.actions or (LISTEN, LISTEN)):
        x = _WIDTH // 2 if action == LISTEN else _DOOR_X[action - OPEN_LEFT]
        _draw_agent(surface, x + 40 * place - 20, canvas.AGENT_COLORS[place])
    canvas.write_agent_lines(surface, game, scene, top=280)
    return surface.to_array()


def _is_open(scene: Scene, side: int) -> bool:
    return OPEN_LEFT + side in (scene.actions or ())


def _draw_door(surface: canvas.Canvas, x: int, tiger: bool, is_open: bool) -> None:
    import pygame

    frame = pygame.Rect(x - 60, 42, 120, 168)
    surface.rect(_DOORWAY, frame)
    (_draw_tiger if tiger else _draw_gold)(surface, x, frame.centery)
    if is_open:
        left = frame.left
        top = frame.top
        bottom = frame.bottom
        leaf = (left, top), (left - 36, top + 14), (left - 36, bottom + 14), (left, bottom)
        surface.polygon(_WOOD, leaf)
    else:
        surface.veil(_WOOD, frame, 205)
        surface.circle(canvas.INK, (frame.right - 12, frame.centery + 8), 5)
    surface.rect(canvas.INK, frame, 3)


def _draw_tiger(surface: canvas.Canvas, x: int, y: int) -> None:
    surface.circle(_FUR, (x, y), 38)
    surface.ellipse(canvas.PAPER, (x - 17, y + 6, 34, 24))
    surface.polygon(canvas.INK, [(x - 7, y + 8), (x + 7, y + 8), (x, y + 17)])
    surface.line(canvas.INK, (x, y - 37), (x, y - 20), 4)
    for sign in -1, 1:
        surface.circle(_FUR, (x + sign * 28, y - 30), 12)
        surface.circle(canvas.INK, (x + sign * 14, y - 7), 4)
        for height in -6, 5, 16:
            ends = (x + sign * 36, y + height), (x + sign * 24, y + height + 2)
            surface.line(canvas.INK, *ends, 3)


def _draw_gold(surface: canvas.Canvas, x: int, y: int) -> None:
    for across, down in (-28, 24), (0, 24), (28, 24), (-14, 0), (14, 0), (0, -24):
        surface.circle(_GOLD, (x + across, y + down), 13)
        surface.circle(_WOOD, (x + across, y + down), 8, 1)


def _draw_agent(surface: canvas.Canvas, x: int, color: canvas.Color) -> None:
    surface.circle(color, (x, 228), 10)
    surface.rect(color, (x - 13, 240, 26, 28), border_radius=8)
