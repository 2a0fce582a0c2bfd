"""Pictures and text for a game of which only the names are known."""

import numpy as np

from wargus_lite.tabular import canvas
from wargus_lite.tabular.game import Game, Scene

_WIDTH, _AGENTS_TOP, _LONGEST_NAME = 640, 132, 28


def describe(game: Game, scene: Scene) -> str:
    state = f"state: {game.model.names.states[scene.state]}"
    return "\n".join([canvas.step_line(game, scene), state, *canvas.agent_lines(game, scene)])


def draw(game: Game, scene: Scene) -> np.ndarray:
    import pygame

    names = game.model.names
    surface = canvas.Canvas(
        _WIDTH, _AGENTS_TOP + 12 + canvas.LINE_HEIGHT * len(names.agents), scene.scale
    )
    surface.write(canvas.step_line(game, scene), center=(_WIDTH // 2, 20))
    boxes = [(350, scene.state, canvas.INK)]
    if scene.step:
        boxes.append((20, scene.previous_state, canvas.FAINT))
        surface.polygon(canvas.INK, [(310, 66), (310, 90), (332, 78)])
    for left, state, color in boxes:
        box = pygame.Rect(left, 48, 270, 60)
        surface.rect(color, box, 2, border_radius=14)
        surface.write(names.states[state][:_LONGEST_NAME], center=box.center)
    canvas.write_agent_lines(surface, game, scene, top=_AGENTS_TOP)
    return surface.to_array()
