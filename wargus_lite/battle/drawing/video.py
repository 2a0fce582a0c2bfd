"""Frames to GIF or MP4, streamed through the FFmpeg that imageio-ffmpeg brings."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from os import PathLike
from pathlib import Path

import imageio_ffmpeg
import numpy as np

from wargus_lite.battle.drawing.film import FPS
from wargus_lite.common.errors import InputError
from wargus_lite.common.files import check_new, new_file

# H.264 needs even sides, and most players need yuv420p.
_MP4 = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -c:v libx264 -preset veryfast -crf 20 -pix_fmt yuv420p"
_LOSSLESS = "-c:v qtrle -g 100000"
_PALETTE = "-vf palettegen=stats_mode=diff"
_GIF = "-lavfi paletteuse=dither=none:diff_mode=rectangle -f gif"


def write_video(
    path: str | PathLike[str],
    frames: Iterable[np.ndarray],
    fps: float = FPS,
    overwrite: bool = False,
) -> None:
    """Write uint8 RGB frames of one size, whole or not at all, holding one at a time.

    Args:
        path: The file, whose name ends in .gif or .mp4.
        frames: Arrays of shape (height, width, 3).
        fps: Frames a second.
        overwrite: Replace a file that exists.
    """
    path = Path(path)
    if path.suffix.lower() not in (".gif", ".mp4"):
        raise InputError(f"{path}: a video's name must end in .gif or .mp4")
    check_new(path, overwrite)
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        raise InputError("there are no frames to write")
    pixels = _pixels(chain([first], frames), (*first.shape[:2], 3))
    piped = f"-f rawvideo -pix_fmt rgb24 -s {first.shape[1]}x{first.shape[0]} -r {fps} -i -".split()
    with new_file(path, overwrite) as scratch, tempfile.TemporaryDirectory() as folder:
        if path.suffix.lower() == ".mp4":
            _ffmpeg(
                [*piped, *_MP4.split(), "-movflags", "+faststart", "-f", "mp4"], scratch, pixels
            )
            return
        # One palette for all frames lets each store only what changed. It takes two passes.
        film = Path(folder, "film.mov")
        palette = Path(folder, "palette.png")
        _ffmpeg([*piped, *_LOSSLESS.split()], film, pixels)
        _ffmpeg(["-i", str(film), *_PALETTE.split()], palette)
        _ffmpeg(["-i", str(film), "-i", str(palette), *_GIF.split()], scratch)


def _pixels(frames: Iterable[np.ndarray], shape: tuple[int, ...]) -> Iterator[bytes]:
    for frame in frames:
        if frame.shape != shape or frame.dtype != np.uint8:
            raise InputError(f"frames must be uint8 {shape}, not {frame.dtype} {frame.shape}")
        yield frame.tobytes()


def _ffmpeg(arguments: list[str], output: Path, pixels: Iterable[bytes] = ()) -> None:
    # imageio's own writer would not tell us that FFmpeg failed, as on a full disk.
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-v", "error", *arguments, f"file:{output}"]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        assert process.stdin is not None
        try:
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.writelines(pixels)
        finally:
            status = process.wait()
        if status:
            log.seek(0)
            raise OSError(f"FFmpeg failed: {log.read(300).decode(errors='replace').strip()}")
