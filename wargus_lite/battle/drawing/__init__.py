"""Pictures and videos of recorded battles. Nothing here needs a display or runs the engine."""

from wargus_lite.battle.drawing.film import battle_frames, replay_frames, side_by_side
from wargus_lite.battle.drawing.palette import tints_for
from wargus_lite.battle.drawing.picture import replay_picture, write_picture
from wargus_lite.battle.drawing.video import write_video
from wargus_lite.battle.drawing.viewer import Viewer

__all__ = [
    "Viewer",
    "battle_frames",
    "replay_frames",
    "replay_picture",
    "side_by_side",
    "tints_for",
    "write_picture",
    "write_video",
]
