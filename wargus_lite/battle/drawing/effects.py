"""What is drawn around the units, in pixels: aims, health, missiles, blasts and fire."""

import math
from functools import lru_cache

import pygame

from wargus_lite.battle.drawing.palette import BLACK, GOLD, IRON, STEEL, TIMBER, WHITE, Colour, mix
from wargus_lite.battle.drawing.pen import Pen, Point, Sprite, arc

BLAST_CYCLES, SPARK_CYCLES, GLOW_CYCLES = 16, 5, 28
_CURE, _MANA = (150, 255, 170), (90, 200, 255)
_FLAME, _SMOKE, _DUST = (250, 120, 30), (70, 66, 66), (226, 206, 160)
_HEALTHY, _WOUNDED, _DYING = (96, 226, 84), GOLD, (246, 76, 56)
_BLAST_STAGES = 8


def aim_line(surface: pygame.Surface, start: Point, end: Point, colour: Colour, tile: int) -> None:
    """Dots that lead to an arrowhead just short of the target."""
    tip = pygame.Vector2(end)
    way = pygame.Vector2(end) - start
    length = way.length()
    if length < 1.2 * tile:
        return
    way /= length
    dot = _dot(colour, tile)
    gap = max(0.36 * tile, 5)
    # Counted from the target, so that they stay still while the unit walks.
    for number in range(int((length - 1.3 * tile) / gap) + 1):
        dot.put(surface, *(tip - way * (0.95 * tile + number * gap)))
    _arrowhead(colour, _rounded(way), tile).put(surface, *(tip - way * 0.6 * tile))


def health_bar(surface: pygame.Surface, x: float, y: float, width: int, share: float) -> None:
    height = 2 if width < 20 else 3 if width < 60 else 4
    bar = pygame.Rect(round(x - width / 2), round(y) - height, width, height)
    pygame.draw.rect(surface, BLACK, bar.inflate(2, 2))
    bar.width = math.ceil(width * share)
    pygame.draw.rect(surface, _HEALTHY if share > 0.6 else _WOUNDED if share > 0.3 else _DYING, bar)


def mana_bar(surface: pygame.Surface, x: float, y: float, width: int, share: float) -> None:
    """Just under a health bar that ends at `y`."""
    bar = pygame.Rect(round(x - width / 2), round(y) + 1, width, 2)
    pygame.draw.rect(surface, BLACK, bar.inflate(2, 2))
    bar.width = math.ceil(width * share)
    pygame.draw.rect(surface, _MANA, bar)


def healing(age: float, tile: int) -> Sprite:
    """Crosses that rise from a ring."""
    return _healing(int(age / GLOW_CYCLES * _BLAST_STAGES), tile)


def arrival(age: float, colour: Colour, tile: int) -> Sprite:
    """A ring that spreads, with dust."""
    return _arrival(int(age / GLOW_CYCLES * _BLAST_STAGES), colour, tile)


def marker(
    surface: pygame.Surface, x: float, y: float, width: int, colour: Colour, health: float
) -> None:
    """A unit too small for its picture: a square that darkens with its wounds."""
    if health:
        square = pygame.Rect(round(x - width / 2), round(y - width / 2), width, width)
        pygame.draw.rect(surface, BLACK, square.inflate(2, 2))
        pygame.draw.rect(surface, mix(BLACK, colour, 0.5 + health / 2), square)


def missile(
    surface: pygame.Surface, kind: str, start: Point, end: Point, share: float, tile: int
) -> None:
    """An "arrow", "bolt" or "ball", `share` of the way along a shallow arc."""
    way = pygame.Vector2(end) - start
    rise = way.length() * (0.25 if kind == "bolt" else 0.45)
    x, y = start + way * share - (0, rise * share * (1 - share))
    _missile(kind, _rounded(way - (0, rise * (1 - 2 * share))), tile).put(surface, x, y)


def blast(age: float, tile: int) -> Sprite:
    """A burst that spreads over the three by three tiles of a splash."""
    return _blast(int(age / BLAST_CYCLES * _BLAST_STAGES), tile)


@lru_cache(maxsize=256)
def ring(colour: Colour, footprint: int) -> Sprite:
    pen = Pen(footprint, 14)
    pen.line(colour, min(1.3, 48 / footprint), *arc(0, 4.5, 8.4, 4.6, 0, 360), edge=False)
    return pen.sprite()


@lru_cache(maxsize=32)
def spark(tile: int) -> Sprite:
    pen = Pen(tile, 6)
    _star(pen, GOLD, 4.6, 1.5, 5)
    pen.oval(WHITE, 0, 0, 1.4, edge=False)
    return pen.sprite()


@lru_cache(maxsize=128)
def fire(flicker: int, tile: int) -> Sprite:
    pen = Pen(tile, 22)
    sway = (-1.2, 0.4, 1.4, -0.2)[flicker]
    for puff in range(2):
        rise = flicker + 4 * puff
        pen.oval(mix(_SMOKE, STEEL, rise / 14), rise / 2, -9 - rise * 1.2, 2 + rise / 6, edge=False)
    for colour, size in ((_FLAME, 1), (GOLD, 0.6)):
        tongues = (-3.6, -5 + sway), (-1.6, -3.6), (sway, -10), (2, -4), (3.6, -6 - sway)
        outline = *arc(0, 0, 3.8, 3, 0, 180), *tongues
        pen.shape(colour, *((x * size, y * size) for x, y in outline), edge=False)
    return pen.sprite()


def _rounded(way: pygame.Vector2) -> int:
    return round(math.degrees(math.atan2(way.y, way.x)) / 6) * 6


def _star(pen: Pen, colour: Colour, outer: float, inner: float, rays: int) -> None:
    corners = (
        pygame.Vector2(inner if n % 2 else outer, 0).rotate(180 * n / rays) for n in range(2 * rays)
    )
    pen.shape(colour, *((corner.x, corner.y) for corner in corners), edge=False)


@lru_cache(maxsize=256)
def _dot(colour: Colour, tile: int) -> Sprite:
    picture = pygame.Surface((max(round(tile / 11), 1),) * 2)
    picture.fill(colour)
    picture.set_alpha(230)
    return Sprite(picture, -(picture.width // 2), -(picture.width // 2))


@lru_cache(maxsize=1024)
def _arrowhead(colour: Colour, degrees: int, tile: int) -> Sprite:
    pen = Pen(tile, 6)
    pen.at(0, 0, degrees).shape(colour, (1.5, 0), (-3, -2.2), (-2, 0), (-3, 2.2))
    return pen.sprite()


@lru_cache(maxsize=1024)
def _missile(kind: str, degrees: int, tile: int) -> Sprite:
    pen = Pen(tile, 20)
    flying = pen.at(0, 0, degrees)
    if kind == "arrow":
        flying.line((255, 240, 200), 0.8, (-9, 0), (0, 0))
        flying.shape(STEEL, (-1, -1.3), (2.2, 0), (-1, 1.3))
        flying.shape(WHITE, (-10.5, -1.4), (-7, 0), (-10.5, 1.4), edge=False)
        return pen.sprite()
    flying.shape(_FLAME, (-1, -2.4), (-18, 0), (-1, 2.4), edge=False)
    flying.shape(GOLD, (-1, -1.5), (-14, 0), (-1, 1.5), edge=False)
    if kind == "ball":
        flying.oval(mix(IRON, BLACK, 0.6), 0, 0, 2.7)
    else:
        flying.line(TIMBER, 1.3, (-11, 0), (0, 0))
        flying.shape(STEEL, (-1, -2.3), (4.4, 0), (-1, 2.3))
    return pen.sprite()


@lru_cache(maxsize=256)
def _blast(stage: int, tile: int) -> Sprite:
    pen = Pen(tile, 30)
    share = (stage + 1) / _BLAST_STAGES
    reach = 8 + 15 * math.sqrt(share)
    pen.line(_DUST, 2.6 - 2 * share, *arc(0, 0, reach, reach * 0.85, 0, 360), edge=False)
    for x, y in arc(0, -5 * share, reach / 2.4, reach / 3, 15, 345)[::4]:
        pen.oval(mix(_FLAME, _SMOKE, min(1.5 * share, 1)), x, y, 5.6 - 2 * share, edge=False)
    if share < 0.7:
        _star(pen, _FLAME, 16 - 8 * share, 7, 8)
        _star(pen.at(0, 0, 22), GOLD, 12 - 10 * share, 4.5, 8)
        pen.oval(WHITE, 0, 0, 4.5 - 5 * share, edge=False)
    return _fading(pen, share)


@lru_cache(maxsize=128)
def _healing(stage: int, tile: int) -> Sprite:
    pen = Pen(tile, 30)
    share = (stage + 1) / _BLAST_STAGES
    pen.line(_CURE, 1.4, *arc(0, 4.5, 6 + 4 * share, 3.2 + 2.2 * share, 0, 360), edge=False)
    for x, y, size in (-6, 0, 1.8), (6.5, -3, 1.8), (0, -8, 2.6):
        cross = pen.at(x, y - 13 * share)
        for edge in True, False:  # so that the two bars have one outline
            cross.line(_CURE, size * 0.7, (-size, 0), (size, 0), edge=edge)
            cross.line(_CURE, size * 0.7, (0, -size), (0, size), edge=edge)
    return _fading(pen, share)


@lru_cache(maxsize=128)
def _arrival(stage: int, colour: Colour, tile: int) -> Sprite:
    pen = Pen(tile, 24)
    share = (stage + 1) / _BLAST_STAGES
    reach = 6 + 12 * share
    for x, y in arc(0, 4.5, reach * 0.7, reach * 0.35, 0, 345)[::3]:
        pen.oval(_DUST, x, y, 2.6 - 1.6 * share, edge=False)
    pen.line(colour, 1.6, *arc(0, 4.5, reach, reach * 0.55, 0, 360), edge=False)
    return _fading(pen, share)


def _fading(pen: Pen, share: float) -> Sprite:
    sprite = pen.sprite()
    sprite.picture.set_alpha(round(255 * min(1, 2.2 - 1.9 * share)))
    return sprite
