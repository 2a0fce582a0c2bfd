"""Each look in each colour, pose and size, drawn once."""

from functools import lru_cache

from wargus_lite.battle.drawing import buildings, figures
from wargus_lite.battle.drawing.figures import Pose
from wargus_lite.battle.drawing.palette import Colour
from wargus_lite.battle.drawing.pen import Pen, Sprite

FEET = 5  # points below the middle of its tile, where a figure stands
FIGURES = {
    "footman": figures.footman,
    "archer": figures.archer,
    "ranger": figures.ranger,
    "knight": figures.knight,
    "paladin": figures.paladin,
    "ballista": figures.ballista,
    "fallen": figures.fallen,
}
BUILDINGS = {
    "tower": buildings.tower,
    "cannon_tower": buildings.cannon_tower,
    "lumbermill": buildings.lumbermill,
    "ruins": buildings.ruins,
}
# How far each reaches above the middle of its footprint, in footprints.
HEIGHTS = dict.fromkeys(FIGURES, 0.94) | {
    "knight": 1.14,
    "paladin": 1.2,
    "ballista": 0.72,
    "tower": 0.92,
    "cannon_tower": 0.6,
    "lumbermill": 0.58,
}
_FIGURE_SCALE = 0.92  # so that those in a file do not hide each other
_TURNING = ("ballista", "cannon_tower")
_TURN = 15  # degrees between their pictures


def unit_sprite(look: str, colour: Colour, pose: Pose, footprint: int) -> Sprite:
    """To be put at the middle of a footprint that is so many pixels wide."""
    if look in _TURNING:
        bearing = round(pose.bearing / _TURN) * _TURN % 360
        return _drawn(look, colour, pose._replace(bearing=bearing), footprint, False)
    westward = look in FIGURES and 90 < pose.bearing % 360 < 270
    return _drawn(look, colour, pose._replace(bearing=0), footprint, westward)


@lru_cache(maxsize=4096)
def _drawn(look: str, colour: Colour, pose: Pose, footprint: int, mirrored: bool) -> Sprite:
    if look in BUILDINGS:
        pen = Pen(footprint / 2, 30)
        BUILDINGS[look](pen, colour, pose)
    else:
        pen = Pen(footprint * _FIGURE_SCALE, 24)
        FIGURES[look](pen.at(0, FEET), colour, pose)
    return pen.sprite(mirrored)
