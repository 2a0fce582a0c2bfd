"""Pictures and text of UAV pursuit."""

import numpy as np

from wargus_lite.tabular import canvas
from wargus_lite.tabular.game import Game, Scene
from wargus_lite.tabular.games.pursuit.rules import GOAL, Grid, Sector

_WIDTH, _HEIGHT, _FIELD_TOP, _FIELD_HEIGHT = 480, 336, 40, 228
_SKY, _SAFE = (226, 236, 244), (178, 222, 176)


def describe(grid: Grid, game: Game, scene: Scene) -> str:
    """P is the predator, p the prey, X both, and G the goal."""
    predator, prey = grid.positions(scene.state)
    marks = {GOAL: "G", predator: "P", prey: "X" if prey == predator else "p"}
    rows = [
        " ".join(marks.get((column, row), ".") for column in range(grid.width))
        for row in range(grid.height)
    ]
    return "\n".join([_title(game, scene), *rows, *canvas.agent_lines(game, scene)])


def draw(grid: Grid, game: Game, scene: Scene) -> np.ndarray:
    import pygame

    surface = canvas.Canvas(_WIDTH, _HEIGHT, scene.scale)
    surface.write(_title(game, scene), center=(_WIDTH // 2, 20))
    side = min((_WIDTH - 32) // grid.width, _FIELD_HEIGHT // grid.height)

    def box(sector: Sector) -> pygame.Rect:
        left = (_WIDTH - side * grid.width) // 2
        return pygame.Rect(left + sector[0] * side, _FIELD_TOP + sector[1] * side, side, side)

    for sector in grid.sectors:
        surface.rect(_SAFE if sector == GOAL else _SKY, box(sector).inflate(-4, -4))
    surface.write("goal", size=max(side // 5, 14), topleft=box(GOAL).move(6, 5).topleft)
    now = grid.positions(scene.state)
    before = grid.positions(scene.previous_state)
    for place, color in enumerate(canvas.AGENT_COLORS):
        nudge = (2 * place - 1) * side // 7  # so that both show in one sector
        origin, spot = (box(at[place]).move(nudge, nudge).center for at in (before, now))
        surface.line(color, origin, spot, 2)
        _draw_uav(surface, spot, side // 9, color)
    canvas.write_agent_lines(surface, game, scene, top=280)
    return surface.to_array()


def _title(game: Game, scene: Scene) -> str:
    endings = [ending for ending, happened in game.info(scene.state).items() if happened]
    return ": ".join([canvas.step_line(game, scene), *endings])


def _draw_uav(surface: canvas.Canvas, spot: tuple[int, int], arm: int, color: canvas.Color) -> None:
    for across, down in (-arm, -arm), (-arm, arm), (arm, -arm), (arm, arm):
        rotor = spot[0] + across, spot[1] + down
        surface.line(color, spot, rotor, max(arm // 3, 1))
        surface.circle(color, rotor, arm * 0.65, 2)
    surface.circle(color, spot, arm * 0.6)
