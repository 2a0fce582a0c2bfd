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


def legend(surface: pygame.Surface, entries: Mapping[Colour, str], scale: int = 1) -> None:
    """Swatches and their meanings, along the bottom edge."""
    margin = 6 * scale
    plate = pygame.Rect(margin, surface.height - 28 * scale, 0, 22 * scale)
    for colour, label in sorted(entries.items(), key=lambda entry: entry[1]):
        words = lettering(label, TEXT, 20 * scale, surface.width - 44 * scale)
        plate.width = words.width + 32 * scale
        if plate.right > surface.width and plate.x > margin:
            plate.topleft = margin, plate.y - 26 * scale
        swatch = plate.x + margin, plate.y + 5 * scale, 12 * scale, 12 * scale
        pygame.draw.rect(surface, PANEL, plate, border_radius=5 * scale)
        pygame.draw.rect(surface, colour, swatch, border_radius=3 * scale)
        surface.blit(words, words.get_rect(midleft=(plate.x + 24 * scale, plate.y + 12 * scale)))
        plate.x = plate.right + 4 * scale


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
