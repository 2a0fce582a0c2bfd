"""The terrain, painted once for each map and tile size."""

from functools import lru_cache

import numpy as np
import pygame

from wargus_lite.battle.drawing.palette import TIMBER, Colour, darker, lighter
from wargus_lite.battle.drawing.pen import Pen, Sprite, arc
from wargus_lite.battle.types import Terrain

_GRASS, _MEADOW, _UNDERGROWTH = (92, 144, 66), (112, 160, 72), (48, 92, 50)
_ROAD, _VERGE, _GRAVEL = (186, 158, 110), (140, 140, 80), (124, 124, 108)
_SAND, _FOAM, _SHALLOWS, _DEEP = (208, 192, 138), (196, 228, 232), (84, 160, 200), (50, 116, 180)
_LEAVES = (40, 104, 56), (32, 90, 58), (56, 120, 52), (74, 132, 50)
_VARIANTS = len(_LEAVES)
_SMALLEST_DETAIL = 12  # pixels a tile, below which tufts and ripples are only noise


def ground_picture(ground: np.ndarray, tile: int) -> pygame.Surface:
    """Shared between callers, so it must not be drawn on."""
    return _painted(ground.astype(np.uint8).tobytes(), ground.shape[1], tile)


@lru_cache(maxsize=8)
def _painted(tiles: bytes, width: int, tile: int) -> pygame.Surface:
    ground = np.frombuffer(tiles, np.uint8).reshape(-1, width)
    random = np.random.default_rng(0)
    pixels = _soil(ground, tile, random)
    picture = pygame.Surface(pixels.shape[1::-1], depth=32)
    pygame.surfarray.blit_array(picture, pixels.swapaxes(0, 1))
    _scatter(picture, ground, tile, random)
    return picture


def _soil(ground: np.ndarray, tile: int, random: np.random.Generator) -> np.ndarray:
    """Flat layers with ragged borders. Few colours keep a GIF small."""
    shape = ground.shape[0] * tile, ground.shape[1] * tile

    def noise(per_tile: float) -> np.ndarray:
        cells = [int(side * min(per_tile, tile / 2)) + 2 for side in ground.shape]
        return _stretched(random.random(cells, np.float32) - 0.5, shape)

    ragged = 0.2 * noise(1.5) + 0.1 * noise(5)
    grain = noise(9)
    road, forest, water, rock = (
        _stretched(ground == kind, shape) + ragged
        for kind in (Terrain.ROAD, Terrain.FOREST, Terrain.WATER, Terrain.ROCK)
    )
    patches = noise(0.3) + 0.5 * noise(1.2) + 0.45 * grain
    layers = (
        (_GRASS, True),
        ((102, 152, 69), patches > -0.08),
        (_MEADOW, patches > 0.24),
        (_UNDERGROWTH, forest + 0.3 * grain > 0.5),
        (_GRAVEL, rock + 0.3 * grain > 0.4),
        (_VERGE, road + 0.4 * grain > 0.36),
        (_ROAD, road + 0.3 * grain > 0.54),
        (darker(_ROAD, 0.06), (road > 0.7) & (patches < -0.1)),
        (_SAND, water + 0.15 * grain > 0.22),
        (_FOAM, water > 0.44),
        (_SHALLOWS, water > 0.52),
        ((64, 136, 190), water > 0.74),
        (_DEEP, water > 0.92),
    )
    topmost = np.zeros(shape, np.uint8)
    for number, (_, covered) in enumerate(layers):
        topmost[covered] = number
    return np.array([colour for colour, _ in layers], np.uint8)[topmost]


def _stretched(values: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Bilinear enlargement, with each value at the middle of its cell."""
    values = values.astype(np.float32)
    for size in shape[::-1]:
        values, last = np.ascontiguousarray(values.T), values.shape[1] - 1
        place = np.clip((np.arange(size) + 0.5) * (last + 1) / size - 0.5, 0, last)
        low = place.astype(int)
        share = (place % 1).astype(np.float32)[:, None]
        values = values[low] * (1 - share) + values[np.minimum(low + 1, last)] * share
    return values


def _scatter(
    picture: pygame.Surface, ground: np.ndarray, tile: int, random: np.random.Generator
) -> None:
    """Trees and boulders on all their tiles; tufts, pebbles and ripples on some of the others."""
    around = np.pad(ground, 1, mode="edge")
    neighbours = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
    inland = np.all([ground == neighbour for neighbour in neighbours], axis=0)
    sparse = random.random(ground.shape) < np.where(ground == Terrain.WATER, 0.7, 0.22)
    solid = np.isin(ground, (Terrain.FOREST, Terrain.ROCK))
    for chosen, spread in (
        (inland & sparse & ~solid & (tile >= _SMALLEST_DETAIL), 0.3),
        (solid, 0.14),
    ):
        rows, columns = np.nonzero(chosen)
        places = (
            np.stack([columns, rows], 1) + 0.5 + random.uniform(-spread, spread, (len(rows), 2))
        ) * tile
        variants = random.integers(_VARIANTS, size=len(rows)).tolist()
        for kind, variant, (x, y) in zip(
            ground[chosen].tolist(), variants, places.tolist(), strict=True
        ):
            _scenery(kind, variant, tile).put(picture, x, y)


@lru_cache(maxsize=256)
def _scenery(kind: int, variant: int, tile: int) -> Sprite:
    pen = Pen(tile, 18)
    if kind == Terrain.FOREST:
        (_pine if variant < 2 else _oak)(pen, _LEAVES[variant])
    elif kind == Terrain.ROCK:
        _boulder(pen.at(0, 0, 8 * variant - 12), darker((164, 162, 158), 0.06 * variant))
    elif kind == Terrain.WATER:
        for x in (-2, 2):
            pen.line(lighter(_SHALLOWS), 0.6, *arc(x, 0, 2, 1, 15, 165), edge=False)
    elif kind == Terrain.ROAD:
        pen.oval(darker(_ROAD, 0.22), 0, 0, 1.2, 0.8, edge=False)
        pen.oval(lighter(_ROAD), 3, variant - 2, 0.9, 0.7, edge=False)
    else:
        for lean in (-1.8, 0, 1.8):
            pen.line(darker(_GRASS, 0.16), 0.6, (lean / 3, 1), (lean, -2), edge=False)
        if variant == 0:
            pen.oval((244, 238, 190), 0, -2.4, 0.9, edge=False)
    return pen.sprite(mirrored=variant % 2 == 1)


def _pine(pen: Pen, leaves: Colour) -> None:
    pen.shadow(1.5, 6, 8, 3)
    pen.box(TIMBER, -1.1, 3, 1.1, 7)
    for half, low in ((8.2, 4), (6.6, -1), (4.6, -5.6)):
        pen.shape(leaves, (-half, low), (0, low + 1.2), (half, low), (0, low - 9))
        pen.shape(lighter(leaves, 0.13), (-half, low), (-1, low + 1), (0, low - 9), edge=False)


def _oak(pen: Pen, leaves: Colour) -> None:
    pen.shadow(1.5, 6, 8.5, 3)
    pen.box(TIMBER, -1.3, 1, 1.3, 7)
    clumps = (-4, -1, 4.6), (4, -1, 4.6), (0, -6, 5.6), (0, 0, 4.4)
    for clump in clumps:
        pen.oval(darker(leaves, 0.15), *clump)
    for x, y, radius in clumps:
        pen.oval(leaves, x - 0.5, y - 0.8, radius - 0.8, edge=False)
    for glint in ((-2, -8), (-5.4, -2.4), (2.6, -3)):
        pen.at(*glint).oval(lighter(leaves, 0.16), 0, 0, 2.1, 1.5, edge=False)


def _boulder(pen: Pen, stone: Colour) -> None:
    pen.shadow(1, 5, 9, 3.4)
    pen.shape(stone, (-8, 4), (-6.6, -3), (-2, -8), (4, -6.4), (8, 0), (7.4, 5), (0, 7))
    pen.shape(lighter(stone), (-6.6, -3), (-2, -8), (4, -6.4), (1, -1.4), edge=False)
    pen.shape(darker(stone), (4, -6.4), (8, 0), (7.4, 5), (0, 7), (1, -1.4), edge=False)
