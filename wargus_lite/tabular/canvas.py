"""What the drawings of finite games share. Drawing needs no display."""

from typing import Any

import numpy as np

from wargus_lite.tabular.game import Game, Scene

Color = tuple[int, int, int]
PAPER, INK, FAINT = (247, 244, 236), (38, 42, 51), (200, 196, 186)
AGENT_COLORS = (36, 104, 190), (200, 72, 48)
LINE_HEIGHT = 24


class Canvas:
    """pygame's shapes and text, drawn with `scale` pixels for each unit of length."""

    def __init__(self, width: int, height: int, scale: int = 1) -> None:
        import pygame

        self._pygame = pygame
        self._scale = scale
        self._surface = pygame.Surface((width * scale, height * scale))
        self._surface.fill(PAPER)

    def rect(self, color: Color, area: Any, width: int = 0, border_radius: int = 0) -> None:
        self._draw("rect", color, area, width, border_radius)

    def veil(self, color: Color, area: Any, opacity: int) -> None:
        place = self._pygame.Rect(self._pixels(area))
        veil = self._pygame.Surface(place.size, self._pygame.SRCALPHA)
        veil.fill((*color, opacity))
        self._surface.blit(veil, place)

    def circle(self, color: Color, centre: Any, radius: float, width: int = 0) -> None:
        self._draw("aacircle", color, centre, radius, width)

    def ellipse(self, color: Color, area: Any) -> None:
        self._draw("ellipse", color, area)

    def line(self, color: Color, start: Any, end: Any, width: int) -> None:
        self._draw("line", color, start, end, width)

    def polygon(self, color: Color, corners: Any, width: int = 0) -> None:
        self._draw("polygon", color, corners, width)
        self._pygame.draw.aalines(self._surface, color, True, self._pixels(corners))

    def write(self, text: str, color: Color = INK, size: int = 22, **place: Any) -> None:
        """Put text where a pygame.Rect attribute says, such as `center=(x, y)`."""
        self._pygame.font.init()
        picture = self._pygame.font.Font(None, size * self._scale).render(text, True, color)
        place = {name: self._pixels(point) for name, point in place.items()}
        self._surface.blit(picture, picture.get_rect(**place))

    def to_array(self) -> np.ndarray:
        return np.ascontiguousarray(self._pygame.surfarray.array3d(self._surface).swapaxes(0, 1))

    def _draw(self, shape: str, color: Color, *lengths: Any) -> None:
        getattr(self._pygame.draw, shape)(self._surface, color, *map(self._pixels, lengths))

    def _pixels(self, lengths: Any) -> Any:
        return (np.asarray(lengths) * self._scale).tolist()


def agent_lines(game: Game, scene: Scene) -> list[str]:
    """For each agent: what it did, observed and earned."""
    names = game.model.names
    lines = []
    for place, agent in enumerate(names.agents):
        seen = game.observation_names(slice(place, place + 1))[scene.observations[place]]
        if scene.actions is None:
            lines.append(f"{agent}: {seen}")
        else:
            action = names.actions[place][scene.actions[place]]
            lines.append(f"{agent}: {action} ({scene.rewards[place]:+g}), then {seen}")
    return lines


def write_agent_lines(surface: Canvas, game: Game, scene: Scene, top: int) -> None:
    for place, line in enumerate(agent_lines(game, scene)):
        color = AGENT_COLORS[place % len(AGENT_COLORS)]
        surface.write(line, color, topleft=(16, top + place * LINE_HEIGHT))


def step_line(game: Game, scene: Scene) -> str:
    return f"step {scene.step} of {game.horizon}"
