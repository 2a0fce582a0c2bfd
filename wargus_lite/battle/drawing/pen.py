"""Smooth, outlined shapes for sprites, in points of a sixteenth of a tile."""

import math
from copy import copy
from itertools import pairwise
from typing import NamedTuple

import pygame

from wargus_lite.battle.drawing.palette import Colour, darker

Point = tuple[float, float]
POINTS_PER_TILE = 16
_OVERSAMPLING = 4
_EDGE = 0.45  # points of outline around a shape


class Sprite(NamedTuple):
    picture: pygame.Surface
    left: int  # of the picture, from the point that it stands on
    top: int

    def put(self, surface: pygame.Surface, x: float, y: float) -> None:
        surface.blit(self.picture, (round(x) + self.left, round(y) + self.top))


class Pen:
    """Draws around (0, 0), at most `reach` points from it, with y growing downward."""

    def __init__(self, tile: float, reach: float) -> None:
        self._half = math.ceil(reach * tile / POINTS_PER_TILE)
        self._scale = tile * _OVERSAMPLING / POINTS_PER_TILE
        self._sheet = pygame.Surface((2 * self._half * _OVERSAMPLING,) * 2, pygame.SRCALPHA)
        self._origin = complex(1, 1) * self._half * _OVERSAMPLING
        self._across, self._down = complex(self._scale), self._scale * 1j

    def at(self, x: float, y: float, degrees: float = 0, squash: float = 1) -> "Pen":
        """A pen on the same sheet, moved to (x, y), turned clockwise and then flattened."""
        cos = math.cos(math.radians(degrees))
        sin = math.sin(math.radians(degrees))
        pen = copy(self)
        pen._origin = complex(*self._pixel((x, y)))
        pen._across = self._across * cos + self._down * sin * squash
        pen._down = self._down * cos * squash - self._across * sin
        return pen

    def shape(self, colour: Colour, *corners: Point, edge: bool = True) -> None:
        if edge:
            self._stroke(darker(colour, 0.7), 2 * _EDGE, (*corners, corners[0]))
        pygame.draw.polygon(self._sheet, colour, [self._pixel(corner) for corner in corners])

    def box(
        self, colour: Colour, left: float, top: float, right: float, low: float, edge: bool = True
    ) -> None:
        self.shape(colour, (left, top), (right, top), (right, low), (left, low), edge=edge)

    def oval(
        self, colour: Colour, x: float, y: float, wide: float, tall: float = 0, edge: bool = True
    ) -> None:
        self.shape(colour, *arc(x, y, wide, tall or wide, 0, 345), edge=edge)

    def line(self, colour: Colour, width: float, *points: Point, edge: bool = True) -> None:
        if edge:
            self._stroke(darker(colour, 0.7), width + 2 * _EDGE, points)
        self._stroke(colour, width, points)

    def shadow(self, x: float, y: float, wide: float, tall: float) -> None:
        """Replaces what is under it, so it comes first."""
        corners = [self._pixel(corner) for corner in arc(x, y, wide, tall, 0, 345)]
        pygame.draw.polygon(self._sheet, (10, 20, 10, 80), corners)

    def sprite(self, mirrored: bool = False) -> Sprite:
        picture = pygame.transform.smoothscale(self._sheet, (2 * self._half,) * 2)
        picture = pygame.transform.flip(picture, mirrored, False)
        used = picture.get_bounding_rect()
        return Sprite(picture.subsurface(used).copy(), used.x - self._half, used.y - self._half)

    def _pixel(self, point: Point) -> Point:
        place = self._origin + self._across * point[0] + self._down * point[1]
        return place.real, place.imag

    def _stroke(self, colour: Colour, width: float, points: tuple[Point, ...]) -> None:
        radius = width * self._scale / 2
        pixels = [complex(*self._pixel(point)) for point in points]
        for start, end in pairwise(pixels):
            aside = (end - start) * 1j * radius / (abs(end - start) or 1)
            corners = start + aside, end + aside, end - aside, start - aside
            pygame.draw.polygon(self._sheet, colour, [(c.real, c.imag) for c in corners])
        for pixel in pixels:
            pygame.draw.circle(self._sheet, colour, (pixel.real, pixel.imag), radius)


def arc(x: float, y: float, wide: float, tall: float, first: int, last: int) -> list[Point]:
    """Points on an ellipse, clockwise between two angles in degrees from east."""
    angles = map(math.radians, range(first, last + 1, 15))
    return [(x + wide * math.cos(angle), y + tall * math.sin(angle)) for angle in angles]
