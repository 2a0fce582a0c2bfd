"""What the drawings of finite games share. Drawing needs no display."""

from typing import TYPE_CHECKING

import numpy as np

from wargus_lite.tabular.game import Game, Scene

if TYPE_CHECKING:
    import pygame

Color = tuple[int, int, int]
PAPER, INK, FAINT = (247, 244, 236), (38, 42, 51), (200, 196, 186)
AGENT_COLORS = (36, 104, 190), (200, 72, 48)
LINE_HEIGHT = 24


def new_surface(width: int, height: int) -> "pygame.Surface":
    import pygame

    surface = pygame.Surface((width, height))
    surface.fill(PAPER)
    return surface


def write(
    surface: "pygame.Surface", text: str, color: Color = INK, size: int = 22, **place: object
) -> None:
    """Put text where a pygame.Rect attribute says, such as `center=(x, y)`."""
    import pygame

    pygame.font.init()
    picture = pygame.font.Font(None, size).render(text, True, color)
    surface.blit(picture, picture.get_rect(**place))


def to_array(surface: "pygame.Surface") -> np.ndarray:
    import pygame

    return np.ascontiguousarray(pygame.surfarray.array3d(surface).swapaxes(0, 1))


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


def write_agent_lines(surface: "pygame.Surface", game: Game, scene: Scene, top: int) -> None:
    for place, line in enumerate(agent_lines(game, scene)):
        color = AGENT_COLORS[place % len(AGENT_COLORS)]
        write(surface, line, color, topleft=(16, top + place * LINE_HEIGHT))


def step_line(game: Game, scene: Scene) -> str:
    return f"step {scene.step} of {game.horizon}"
