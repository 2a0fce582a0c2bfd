"""Buildings, each centred on a footprint from -16 to 16 points whatever its size in tiles."""

import math

from wargus_lite.battle.drawing.figures import Pose, Stance
from wargus_lite.battle.drawing.palette import (
    BLACK,
    GOLD,
    IRON,
    STEEL,
    TIMBER,
    WOOD,
    Colour,
    darker,
    lighter,
)
from wargus_lite.battle.drawing.pen import Pen, arc

_STONE, _BASALT, _SAWN = (196, 194, 186), (134, 136, 146), (236, 200, 140)


def tower(pen: Pen, colour: Colour, pose: Pose) -> None:
    pen.shadow(2, 10, 14.5, 5.5)
    _drum(pen, _STONE, 9.5, 7.5, -8, 10)
    pen.shape(darker(TIMBER), *arc(0, 8.5, 3, 3.4, 180, 360), (3, 13.4), (-3, 13.4))
    _drum(pen, _STONE, 10, 10, -13, -7)
    for x in (-6, 0, 6):
        glow = GOLD if pose.stance is Stance.SPENT else BLACK
        pen.line(glow, 1.7, (x, -7.6 - abs(x) / 8), (x, -5.6 - abs(x) / 8), edge=False)
    pen.shape(colour, *arc(0, -14, 12, 4, 0, 180), (0, -27))
    pen.shape(darker(colour, 0.25), *arc(0, -14, 12, 4, 0, 60), (0, -27), edge=False)
    pen.shape(lighter(colour, 0.2), *arc(0, -14, 12, 4, 120, 150), (0, -27), edge=False)
    pen.oval(GOLD, 0, -27, 1.1)


def cannon_tower(pen: Pen, colour: Colour, pose: Pose) -> None:
    pen.shadow(2, 10, 15.5, 5.5)
    _drum(pen, _BASALT, 12.5, 11, -7, 9.5)
    pen.shape(colour, (-4, -2), (4, -2), (4, 8), (0, 11), (-4, 8))
    pen.oval(GOLD, 0, 4, 1.5, edge=False)
    pen.oval(lighter(_BASALT), 0, -8, 12.6, 6)
    pen.oval(darker(colour, 0.2), 0, -8, 9.6, 4.2)
    for x, y in arc(0, -8, 11.4, 5.2, 0, 330)[::3]:
        pen.box(lighter(_BASALT, 0.4), x - 1.6, y - 2.6, x + 1.6, y + 0.8)
    gun = pen.at(0, -12, pose.bearing, 0.7)
    recoil = 2.5 * (pose.stance is Stance.SPENT)
    gun.line(darker(IRON, 0.45), 5.4, (-3 - recoil, 0), (2 - recoil, 0))
    gun.line(darker(IRON, 0.45), 4, (-recoil, 0), (12 - recoil, 0))
    gun.line(lighter(IRON), 0.9, (-3 - recoil, -0.6), (11 - recoil, -0.6), edge=False)
    gun.line(GOLD, 0.9, (10.5 - recoil, -2.4), (10.5 - recoil, 2.4), edge=False)


def lumbermill(pen: Pen, colour: Colour, pose: Pose) -> None:
    pen.shadow(1, 9, 16.5, 6)
    pen.box(WOOD, -13, -4, 13, 10)
    for y in range(-2, 10, 2):
        pen.line(TIMBER, 0.35, (-13, y), (13, y), edge=False)
    for x in (-13, 13):
        pen.line(TIMBER, 1.2, (x, -3), (x, 10))
    pen.box(_BASALT, 6, -18, 9.4, -10)
    pen.shape(colour, (-11.5, -14), (11.5, -14), (15.4, -2), (-15.4, -2))
    for y in (-11, -8, -5):
        reach = 11.5 + (y + 14) * 0.32
        pen.line(darker(colour, 0.25), 0.45, (-reach, y), (reach, y), edge=False)
    pen.line(lighter(colour), 0.9, (-11.5, -14), (11.5, -14))
    pen.shape(lighter(WOOD, 0.15), (-10, 10.4), (-10, -1), (-4, -8), (2, -1), (2, 10.4))
    pen.line(darker(colour, 0.15), 1.5, (-11, -0.4), (-4, -8.6), (3, -0.4))
    pen.box(darker(TIMBER, 0.6), -7.4, 2, -0.6, 10.4)
    pen.oval(GOLD, -4, -2.4, 1.2)
    _saw(pen.at(8, 8))
    pen.line(TIMBER, 2.4, (2.5, 12.4), (14, 12.4))
    for log in ((-14, 13), (-10.8, 13), (-7.6, 13), (-12.4, 10.3), (-9.2, 10.3), (-10.8, 7.6)):
        pen.at(*log).oval(_SAWN, 0, 0, 1.4)
        pen.at(*log).oval(WOOD, 0, 0, 0.5, edge=False)


def ruins(pen: Pen, colour: Colour, pose: Pose) -> None:
    pen.shadow(0, 5, 16, 10.5)
    pen.oval((66, 58, 52), 0, 5, 13.5, 8.5, edge=False)
    pen.shape(_BASALT, (-11, 6), (-11, -6), (-8, -8), (-6, -3), (-3, -4), (-1, 1), (-1, 5))
    pen.shape(darker(_BASALT), (4, 3), (5, -2), (8, -1), (10, -5), (11.5, 5))
    pen.line(darker(TIMBER, 0.4), 1.5, (-6, 9), (7, -3))
    pen.line(darker(TIMBER, 0.2), 1.5, (-1, 2), (11, 10))
    pen.shape(darker(colour, 0.4), (-3, 7), (3, 6), (5, 11), (-2, 12))
    for x, y, size in ((-10, 9, 2), (-6, 12, 1.5), (8, 12, 1.7), (12, 7, 1.4), (1, 3, 1.8)):
        pen.shape(
            darker(_STONE, 0.15),
            (x - size, y + 1),
            (x - 1, y - size),
            (x + size, y - 1),
            (x + 1, y + size),
        )


def _drum(pen: Pen, stone: Colour, foot: float, head: float, top: float, low: float) -> None:
    """A round wall of radius `foot` at its bottom and `head` at its top, lit from the west."""
    pen.shape(stone, *arc(0, low, foot, 4, 0, 180), (-head, top), (head, top))
    shade = *arc(0, low, foot, 4, 0, 60), (head / 2, top), (head, top)
    pen.shape(darker(stone, 0.2), *shade, edge=False)
    for course, y in enumerate(range(int(top), int(low) - 2, 4) if low - top > 8 else ()):
        joints = arc(0, y, head + (foot - head) * (y - top) / (low - top), 4, 0, 180)
        pen.line(darker(stone, 0.35), 0.4, *joints, edge=False)
        for x, joint in joints[2 + course % 2 : -2 : 2]:
            pen.line(darker(stone, 0.35), 0.4, (x, joint), (x, joint + 4), edge=False)


def _saw(pen: Pen) -> None:
    turns = [(tooth * math.pi / 12, 5 if tooth % 2 else 3.9) for tooth in range(24)]
    pen.shape(STEEL, *((size * math.cos(turn), size * math.sin(turn)) for turn, size in turns))
    pen.oval(IRON, 0, 0, 0.9, edge=False)
