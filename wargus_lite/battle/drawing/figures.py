"""The units that walk. Each faces east, with its feet at (0, 0)."""

from enum import Enum, auto
from typing import NamedTuple

from wargus_lite.battle.drawing.palette import (
    BLACK,
    GOLD,
    IRON,
    STEEL,
    TIMBER,
    WHITE,
    WOOD,
    Colour,
    darker,
    lighter,
)
from wargus_lite.battle.drawing.pen import Pen, arc

_SKIN, _LEATHER, _CLOAK, _HORSE = (244, 200, 160), (150, 104, 62), (30, 72, 52), (232, 226, 214)
_CHESTNUT = 150, 92, 52


class Stance(Enum):
    READY = auto()
    DRAWN = auto()  # about to strike or shoot
    SPENT = auto()  # it just has


class Pose(NamedTuple):
    stance: Stance = Stance.READY
    stride: int = 0  # -1, 0 or 1: which foot is ahead
    bearing: float = 0  # degrees clockwise from east, for what turns on the spot


def footman(pen: Pen, colour: Colour, pose: Pose) -> None:
    _legs(pen, (150, 158, 170), pose.stride)
    pen = pen.at(2 * (pose.stance is Stance.SPENT), -0.6 * abs(pose.stride))
    _sword(pen.at(5.4, -9.5, {Stance.READY: 18, Stance.DRAWN: -4, Stance.SPENT: 95}[pose.stance]))
    pen.shape(colour, (-3.6, -13), (3.6, -13), (4, -4.5), (-4, -4.5))
    pen.box(TIMBER, -3.8, -7.6, 3.8, -6.6, edge=False)
    pen.line(STEEL, 2.2, (3, -12), (5, -9.5))
    _helmet(pen.at(0.3, -16), colour)
    shield = (-6.8, -13), (0.6, -13), (0.6, -7.5), (-3.1, -3), (-6.8, -7.5)
    pen.shape(STEEL, *shield)
    pen.shape(
        colour, (-6, -12.2), (-0.2, -12.2), (-0.2, -7.8), (-3.1, -4.2), (-6, -7.8), edge=False
    )
    pen.line(WHITE, 1, (-3.1, -11.5), (-3.1, -5.8), edge=False)
    pen.line(WHITE, 1, (-5.2, -9.6), (-1, -9.6), edge=False)


def archer(pen: Pen, colour: Colour, pose: Pose) -> None:
    _legs(pen, _LEATHER, pose.stride)
    pen = pen.at(0, -0.6 * abs(pose.stride))
    _quiver(pen)
    _tunic(pen, colour)
    pen.shape(colour, *arc(0, -15.6, 3.9, 3.9, -90, 165), (-5.6, -19.6))
    pen.oval(_SKIN, 1.3, -15.3, 2.4, 2.5, edge=False)
    pen.oval(BLACK, 2.3, -15.7, 0.55, edge=False)
    _bow(pen.at(3.4, -10.5), (226, 170, 84), 7.2, pose.stance)


def ranger(pen: Pen, colour: Colour, pose: Pose) -> None:
    _legs(pen, IRON, pose.stride)
    pen = pen.at(0, -0.6 * abs(pose.stride))
    _quiver(pen)
    pen.shape(_CLOAK, (1, -14), (-3.5, -13.5), (-7.5 - abs(pose.stride), -2), (0, -3))
    _tunic(pen, colour)
    pen.shape(_CLOAK, (-3.8, -13.6), (3.4, -13.6), (-3.8, -8))
    pen.oval(_SKIN, 0.5, -15.6, 3)
    pen.oval(BLACK, 2, -15.4, 0.55, edge=False)
    pen.line(lighter(colour), 1.5, (-1, -19), (-3.5, -22), (-6, -22.6))
    pen.shape(_CLOAK, (-5, -16.4), (-1, -21), (2, -19.6), (6, -17))
    _bow(pen.at(3.4, -11), WHITE, 9, pose.stance)


def knight(pen: Pen, colour: Colour, pose: Pose) -> None:
    pen = _horse(pen, _HORSE, colour, pose)
    pen.line(STEEL, 2, (-1, -11.5), (1, -9.4), (0.4, -6.2))
    pen.shape(STEEL, (-3.8, -17), (1.6, -17), (1.2, -11), (-3.4, -11))
    _helmet(pen.at(-1, -19.4), colour)
    lean, thrust = {Stance.READY: (-52, 0), Stance.DRAWN: (-14, -3), Stance.SPENT: (6, 3)}[
        pose.stance
    ]
    lance = pen.at(1.5 + thrust, -13.5, lean)
    lance.shape(colour, (8, 0), (12, 0), (9, -3.6))
    lance.line(WOOD, 1, (-4, 0), (12, 0))
    lance.shape(STEEL, (12, -1), (15.5, 0), (12, 1))
    pen.shape(colour, (-5.4, -16), (-0.8, -16), (-0.8, -12.6), (-3.1, -10), (-5.4, -12.6))


def paladin(pen: Pen, colour: Colour, pose: Pose) -> None:
    pen = _horse(pen, _CHESTNUT, colour, pose)
    pen.shape(WHITE, (-2, -17.4), (-5, -16.6), (-10 - abs(pose.stride), -9.6), (-3, -10.4))
    pen.line(GOLD, 2, (-1, -11.5), (1, -9.4), (0.4, -6.2))
    pen.shape(GOLD, (-3.8, -17), (1.6, -17), (1.2, -11), (-3.4, -11))
    pen.line(GOLD, 0.8, *arc(-1, -24.4, 3.8, 1.2, 0, 360), edge=False)
    pen.shape(STEEL, *arc(-1, -19.6, 3.3, 3.4, 180, 360), (2.3, -16.4), (-4.3, -16.4))
    pen.box(BLACK, -1, -19.8, 2.3, -18.7, edge=False)
    lean = {Stance.READY: 28, Stance.DRAWN: -8, Stance.SPENT: 92}[pose.stance]
    hammer = pen.at(2.4, -13.5, lean)
    hammer.line(WOOD, 1.1, (0, 2), (0, -9))
    hammer.box(GOLD, -2.8, -11.4, 2.8, -8)
    pen.shape(WHITE, (-5.8, -16), (-0.4, -16), (-0.4, -12.2), (-3.1, -9.2), (-5.8, -12.2))
    pen.shape(colour, (-3.1, -15.2), (-1.3, -13), (-3.1, -10.6), (-4.9, -13), edge=False)


def ballista(pen: Pen, colour: Colour, pose: Pose) -> None:
    pen.shadow(0, -2.5, 10, 6.5)
    wheels, cart, bow = (pen.at(0, -lift, pose.bearing, 0.85) for lift in (3.6, 5, 7))
    for x in (-5, 4):
        wheels.line(IRON, 1, (x, -6), (x, 6))
        for y in (-5.8, 5.8):
            wheels.line(darker(TIMBER), 2.4, (x - 2, y), (x + 2, y))
            wheels.line(
                STEEL, 0.8, (x + pose.stride, y - 0.7), (x + pose.stride, y + 0.7), edge=False
            )
    cart.box(TIMBER, -8, -4.2, 6.5, 4.2)
    cart.box(colour, -7.2, -3.4, 3, 3.4, edge=False)
    loaded = pose.stance is not Stance.SPENT
    back, nock = (1.2, -6.5) if loaded else (4, 3.5)
    bow.line(WOOD, 2.2, (-9, 0), (8, 0))
    bow.line(WHITE, 0.6, (back, -10), (nock, 0), (back, 10), edge=False)
    bow.line((226, 170, 84), 1.9, *arc(back - 1.4, 0, 8.4 - back, 10.4, -75, 75))
    if loaded:
        bow.line(STEEL, 1, (-6, 0), (10, 0))
        bow.shape(STEEL, (9.4, -1.9), (13.4, 0), (9.4, 1.9))


def fallen(pen: Pen, colour: Colour, pose: Pose) -> None:
    """What any of them leaves behind."""
    pen.shadow(0, -1.4, 5.8, 2.6)
    pen.oval((112, 92, 62), 0, -1.6, 5, 2.2, edge=False)
    cross = pen.at(1.4, -2, 10)
    grey = darker(STEEL, 0.25)
    cross.line(grey, 1.1, (-2.2, -5.4), (2.2, -5.4))
    cross.line(grey, 1.1, (0, 0), (0, -7.6))
    pen.at(-2.4, -2, -25).shape(darker(colour), (-2, -2), (2, -2), (2, 0.6), (0, 2.6), (-2, 0.6))


def _horse(pen: Pen, coat: Colour, colour: Colour, pose: Pose) -> Pen:
    """Returns the pen for its rider."""
    pen.shadow(0, 0, 9.5, 2.6)
    for hip, lead in ((-3.6, -1), (5, 1), (-5.6, 1), (3, -1)):
        hoof = hip + 2.4 * lead * pose.stride, -0.4
        pen.line(darker(coat, 0.15), 1.7, (hip, -6), hoof)
        pen.oval(IRON, *hoof, 1.1, 0.8, edge=False)
    pen = pen.at(0, -0.7 * abs(pose.stride), -7 * (pose.stance is Stance.DRAWN))
    pen.line(TIMBER, 1.8, (-7, -10.5), (-9.4, -9), (-10, -4.5))
    pen.shape(
        coat, (2.5, -11), (6, -17), (8.4, -17), (12.2, -12.6), (10.8, -11), (8, -12.4), (7, -7)
    )
    pen.line(TIMBER, 1.4, (2.8, -12), (5.8, -17), (7, -18), edge=False)
    pen.oval(BLACK, 8.6, -15, 0.55, edge=False)
    pen.shape(colour, (-7.6, -4.6), (-7.6, -9.6), (-5.6, -11.6), (4, -11.6), (7, -8.6), (7, -4.6))
    pen.box(GOLD, -7.6, -5.6, 7, -4.6, edge=False)
    return pen


def _legs(pen: Pen, colour: Colour, stride: int) -> None:
    pen.shadow(0, 0, 5.6, 2.2)
    for hip, foot in ((1.4, 1.8 + 1.8 * stride), (-1.4, -1.8 - 1.8 * stride)):
        foot = -hip * 0.6 if stride < 0 else foot
        pen.line(colour, 2.1, (hip, -5), (foot, -1))
        pen.line(darker(TIMBER), 1.6, (foot - 0.3, -0.5), (foot + 1.2, -0.5))


def _helmet(pen: Pen, plume: Colour) -> None:
    pen.line(plume, 2, (0, -3.8), (-2, -4.8), (-4.2, -3.2))
    pen.shape(STEEL, *arc(0, -0.2, 3.3, 3.4, 180, 360), (3.3, 3), (-3.3, 3))
    pen.box(darker(STEEL, 0.2), -3.3, -0.4, -1.6, 3, edge=False)
    pen.box(BLACK, 0, -0.4, 3.3, 0.7, edge=False)


def _sword(pen: Pen) -> None:
    pen.shape(WHITE, (-0.9, -1.5), (-0.9, -10), (0, -11.8), (0.9, -10), (0.9, -1.5))
    pen.line(GOLD, 1, (-2, -1.5), (2, -1.5))


def _tunic(pen: Pen, colour: Colour) -> None:
    pen.shape(colour, (-3, -13), (3, -13), (3.8, -4.6), (-3.8, -4.6))
    pen.shape(darker(colour, 0.2), (-3, -13), (-1.4, -13), (-1.8, -4.6), (-3.8, -4.6), edge=False)
    pen.box(TIMBER, -3.5, -7.8, 3.5, -6.7, edge=False)


def _quiver(pen: Pen) -> None:
    pen.line(WHITE, 1.8, (-5.4, -13), (-6.2, -15.4))
    pen.line(TIMBER, 2.4, (-3.6, -7.5), (-5.2, -12.6))


def _bow(pen: Pen, colour: Colour, half: float, stance: Stance) -> None:
    stave = arc(0, 0, 4.6, half, -75, 75)
    nock = (-3.5 if stance is Stance.DRAWN else stave[0][0]), 0
    pen.line(WHITE, 0.45, stave[0], nock, stave[-1], edge=False)
    pen.line(_SKIN, 1.5, (-1.5, -0.8), (4, 0))
    pen.line(colour, 1.2, *stave)
    if stance is Stance.DRAWN:
        pen.line(WHITE, 0.7, nock, (8, 0))
