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
    """The battle at `speed` steps a second, then its last frame for `hold` seconds.

    `tints` and `labels` are as for `Viewer.frame`, or functions from a cycle to those.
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
    """`battle_frames` of a replay, under its fog, and `tinted` by its labels on request."""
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
    """Streams of frames under their captions, in a row or `stacked`. One that ends stands still."""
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
