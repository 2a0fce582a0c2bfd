"""Whole battles as streams of frames."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import repeat, zip_longest
from typing import Any

import numpy as np
import pygame

from wargus_lite.battle.drawing.lettering import to_array, write
from wargus_lite.battle.drawing.palette import GOLD, PANEL, Colour, tints_for
from wargus_lite.battle.drawing.viewer import Labels, Tints, Viewer
from wargus_lite.battle.replay import Replay
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.types import CYCLES_PER_STEP
from wargus_lite.common.errors import InputError

FPS = 20
_CAPTION_HEIGHT, _GAP = 34, 6


def frame_cycles(cycles: int, speed: float = 4, fps: float = FPS) -> list[float]:
    """The cycle of each frame, with a step after the end for the last blows to play out."""
    if not (0 < speed < math.inf and 0 < fps < math.inf):
        raise InputError(f"speed and fps must be above 0, not {speed} and {fps}")
    stride = CYCLES_PER_STEP * speed / fps
    return [n * stride for n in range(math.ceil((cycles + CYCLES_PER_STEP) / stride) + 1)]


def battle_frames(
    recording: Recording,
    tints: Tints | Callable[[float], Tints] | None = None,
    labels: Labels | Callable[[float], Labels] | None = None,
    *,
    speed: float = 4,
    fps: float = FPS,
    tile: int | None = None,
    fog: bool = False,
    hold: float = 1.5,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[np.ndarray]:
    """Draw a whole battle.

    Args:
        recording: The battle.
        tints: As for `Viewer.frame`, or a function from a cycle to those.
        labels: Likewise.
        speed: The battle's steps a second.
        fps: Frames a second.
        tile: A tile's side in pixels, as for `Viewer`.
        fog: Show only what the team sees.
        hold: Seconds for which the last frame stays.
        progress: Called with the frames drawn and their total.

    Returns:
        An iterator of (height, width, 3) uint8 frames.
    """
    viewer = Viewer(recording, tile)
    cycles = frame_cycles(recording.cycles, speed, fps)
    for done, cycle in enumerate(cycles, 1):
        colours = tints(cycle) if callable(tints) else tints
        frame = viewer.frame(cycle, colours, labels(cycle) if callable(labels) else labels, fog)
        yield frame
        if progress:
            progress(done, len(cycles))
    yield from repeat(frame, round(hold * fps))


def replay_frames(replay: Replay, tinted: bool = False, **options: Any) -> Iterator[np.ndarray]:
    """Draw a whole replay, under its own fog.

    Args:
        replay: The replay.
        tinted: Colour the units by their labels.
        **options: Those of `battle_frames`.

    Returns:
        An iterator of frames.
    """
    if tinted:
        options = {"tints": partial(label_tints, replay), "labels": replay.labels_at} | options
    options.setdefault("fog", replay.fog)
    return battle_frames(replay.recording, **options)


def label_tints(replay: Replay, cycle: float) -> dict[str, Colour]:
    """A label keeps its tint for the whole replay, whoever bears it."""
    return tints_for(replay.labels_at(cycle), replay.label_names)


def side_by_side(
    films: Mapping[str, Iterable[np.ndarray]], stacked: bool = False
) -> Iterator[np.ndarray]:
    """Join several videos into one. One that ends early stands still.

    Args:
        films: Each one's frames, by its caption.
        stacked: Put them in a column, and not a row.

    Returns:
        An iterator of frames.
    """
    latest: list[np.ndarray] = []
    places: list[pygame.Rect] = []
    sheet = None
    for frames in zip_longest(*films.values()):
        if not latest and any(frame is None for frame in frames):
            raise InputError("one of the films has no frames")
        latest = [latest[n] if frame is None else frame for n, frame in enumerate(frames)]
        if sheet is None:
            sheet, places = _captioned(dict(zip(films, latest, strict=True)), stacked)
        picture = sheet.copy()
        for frame, place in zip(latest, places, strict=True):
            picture[place.top : place.bottom, place.left : place.right] = frame
        yield picture


def _captioned(
    frames: Mapping[str, np.ndarray], stacked: bool
) -> tuple[np.ndarray, list[pygame.Rect]]:
    places = []
    x = 0
    y = _CAPTION_HEIGHT
    for frame in frames.values():
        places.append(place := pygame.Rect((x, y), frame.shape[1::-1]))
        x, y = (0, place.bottom + _CAPTION_HEIGHT) if stacked else (place.right + _GAP, y)
    sheet = pygame.Surface(places[0].unionall(places).bottomright, depth=32)
    sheet.fill(PANEL)
    for caption, place in zip(frames, places, strict=True):
        write(sheet, caption, GOLD, 28, place.width, midbottom=(place.centerx, place.top - 2))
    return to_array(sheet), places
