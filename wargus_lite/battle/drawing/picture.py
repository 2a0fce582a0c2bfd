"""One moment of a battle, large enough to print, and its PNG file."""

import io
from os import PathLike
from pathlib import Path

import numpy as np
import pygame

from wargus_lite.battle.drawing.film import label_tints
from wargus_lite.battle.drawing.viewer import MAX_PIXELS, Viewer
from wargus_lite.battle.replay import Replay
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.types import CYCLES_PER_STEP, Event
from wargus_lite.common.arguments import whole_number
from wargus_lite.common.errors import InputError
from wargus_lite.common.files import new_file

SUFFIX = ".png"
_PIXELS = 2100  # along the longer side: seven inches at 300 dpi
_PIXELS_A_TEXT_SCALE = 700


def busiest_step(recording: Recording) -> int:
    """The first step in which most attacks begin, or the middle one if there are none."""
    attacks = recording.events["cycle"][recording.events["kind"] == Event.SWING]
    if not len(attacks):
        return recording.cycles // CYCLES_PER_STEP // 2
    busiest = int(np.bincount(attacks // CYCLES_PER_STEP).argmax()) + 1
    return min(busiest, _steps(recording))


def replay_picture(
    replay: Replay, step: int | None = None, tinted: bool = False, tile: int | None = None
) -> np.ndarray:
    """Draw one moment of a replay for print, under its own fog.

    Args:
        replay: The replay.
        step: How many steps have been played; by default the one with the most attacks.
        tinted: Colour the units by their labels.
        tile: A tile's side in pixels; by default the longer side has about 2100.

    Returns:
        The picture, as (height, width, 3) uint8.
    """
    recording = replay.recording
    step = busiest_step(recording) if step is None else step
    cycle = whole_number("step", step, 0, _steps(recording)) * CYCLES_PER_STEP
    rows, columns = recording.scenario.ground.shape
    longer = max(rows, columns)
    tile = min(-(-_PIXELS // longer), 128) if tile is None else tile
    tile = whole_number("tile", tile, 2, min(MAX_PIXELS // longer, 128))
    viewer = Viewer(recording, tile, max(round(columns * tile / _PIXELS_A_TEXT_SCALE), 1))
    if tinted:
        return viewer.frame(cycle, label_tints(replay, cycle), replay.labels_at(cycle), replay.fog)
    return viewer.frame(cycle, fog=replay.fog)


def write_picture(path: str | PathLike[str], frame: np.ndarray, overwrite: bool = False) -> None:
    """Write a PNG file, whole or not at all.

    Args:
        path: The file, whose name ends in .png.
        frame: A uint8 array of shape (height, width, 3), such as any environment renders.
        overwrite: Replace a file that exists.
    """
    path, frame = Path(path), np.asarray(frame)
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"{path}: a picture's name must end in {SUFFIX}")
    if frame.shape[2:] != (3,) or frame.dtype != np.uint8 or not frame.size:
        raise InputError(f"a picture is uint8 (height, width, 3), not {frame.dtype} {frame.shape}")
    encoded = io.BytesIO()  # so that a full disk raises Python's usual error
    pygame.image.save(pygame.surfarray.make_surface(frame.swapaxes(0, 1)), encoded, SUFFIX)
    with new_file(path, overwrite) as scratch:
        scratch.write_bytes(encoded.getvalue())


def _steps(recording: Recording) -> int:
    return -(-recording.cycles // CYCLES_PER_STEP)
