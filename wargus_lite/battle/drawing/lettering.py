"""Text, in the font that comes with pygame, and the legend."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pygame

from wargus_lite.battle.drawing.palette import PANEL, TEXT, Colour

_LONGEST = 200  # characters


def write(
    surface: pygame.Surface,
    text: str,
    colour: Colour = TEXT,
    size: int = 20,
    room: int = 10_000,
    **place: object,
) -> pygame.Rect:
    """Put one line where a pygame.Rect attribute says, shortened to `room` pixels."""
    picture = lettering(text, colour, size, room)
    area = picture.get_rect(**place)
    surface.blit(picture, area)
    return area


def plaque(
    surface: pygame.Surface, text: str, colour: Colour = TEXT, size: int = 20, **place: object
) -> None:
    """Text on a dark plate, to be read against the ground."""
    picture = lettering(text, colour, size, surface.width - size)
    plate = picture.get_rect().inflate(size * 0.6, size * 0.25)
    for attribute, value in place.items():
        setattr(plate, attribute, value)
    plate.clamp_ip(surface.get_rect())
    pygame.draw.rect(surface, PANEL, plate, border_radius=size // 5)
    surface.blit(picture, picture.get_rect(center=plate.center))


def legend(surface: pygame.Surface, entries: Mapping[Colour, str]) -> None:
    """Swatches and their meanings, along the bottom edge."""
    x, y = 6, surface.height - 28
    for colour, label in sorted(entries.items(), key=lambda entry: entry[1]):
        words = lettering(label, TEXT, 20, surface.width - 44)
        width = words.width + 32
        if x + width > surface.width and x > 6:
            x, y = 6, y - 26
        pygame.draw.rect(surface, PANEL, (x, y, width, 22), border_radius=5)
        pygame.draw.rect(surface, colour, (x + 6, y + 5, 12, 12), border_radius=3)
        surface.blit(words, words.get_rect(midleft=(x + 24, y + 12)))
        x += width + 4


@lru_cache(maxsize=1024)
def lettering(text: str, colour: Colour, size: int, room: int = 10_000) -> pygame.Surface:
    pygame.font.init()
    font = pygame.font.Font(None, size)  # not kept: pygame.quit() would leave it dangling
    text = "".join(letter if letter.isprintable() else " " for letter in text[:_LONGEST]) or " "
    while len(text) > 1 and font.size(text)[0] > room:
        text = text[:-2] + "…"
    return font.render(text, True, colour)


def to_array(surface: pygame.Surface) -> np.ndarray:
    """(height, width, 3) uint8."""
    pixels = np.empty((surface.height, surface.width, 3), np.uint8)
    pygame.image.frombuffer(pixels.data, surface.size, "RGB").blit(surface, (0, 0))
    return pixels
