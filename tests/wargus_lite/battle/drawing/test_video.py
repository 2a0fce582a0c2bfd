import weakref

import imageio.v3 as iio
import imageio_ffmpeg
import numpy as np
import pytest

from wargus_lite.battle.drawing import Viewer, battle_frames, side_by_side, write_video


def greys(*levels, shape=(31, 45, 3)):
    return (np.full(shape, level, np.uint8) for level in levels)


def test_a_gif_holds_the_battle_faithfully_and_is_small(replay, tmp_path):
    frames = list(battle_frames(replay.recording, speed=32, tile=18, hold=0.1))
    write_video(tmp_path / "a.gif", frames)
    read = iio.imread(tmp_path / "a.gif", mode="RGB")
    assert len(read) == len(frames)
    assert np.abs(read.astype(int) - frames).mean() < 4
    assert iio.immeta(tmp_path / "a.gif").items() >= {"duration": 50, "loop": 0}.items()
    assert (tmp_path / "a.gif").stat().st_size < frames[0].nbytes


def test_an_mp4_takes_odd_sizes_and_odd_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video("-a:b %d é.MP4", greys(20, 120, 220), fps=10)
    (path,) = tmp_path.iterdir()
    meta, *frames = imageio_ffmpeg.read_frames(str(path))
    assert (meta["size"], meta["fps"]) == ((46, 32), 10)
    assert [np.median(list(frame)) for frame in frames] == pytest.approx([20, 120, 220], abs=3)


def test_frames_are_not_kept(tmp_path):
    alive = []

    def frames():
        for frame in greys(*range(40)):
            alive.append(weakref.ref(frame))
            assert sum(reference() is not None for reference in alive) <= 3
            yield frame

    write_video(tmp_path / "a.gif", frames())
    assert len(alive) == 40


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, name):
    path = tmp_path / name
    path.write_text("mine")
    with pytest.raises(FileExistsError):
        write_video(path, greys(0))
    with pytest.raises(ValueError, match="frames must be"):
        write_video(path, [*greys(0), *greys(0, shape=(8, 8, 3))], overwrite=True)
    with pytest.raises(ValueError, match="no frames"):
        write_video(path, [], overwrite=True)
    with pytest.raises(OSError, match="FFmpeg failed"):
        write_video(path, greys(0), fps=-1, overwrite=True)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "mine"


def test_frames_run_at_the_given_speed_and_ask_for_changing_tints(replay):
    asked, steps = [], replay.recording.cycles // 30
    frames = list(battle_frames(replay.recording, asked.append, speed=10, fps=10, tile=4, hold=0.5))
    assert asked == [30 * step for step in range(steps + 2)] and len(frames) == len(asked) + 5
    assert np.array_equal(frames[3], Viewer(replay.recording, 4).frame(90))


@pytest.mark.parametrize("stacked", [False, True])
def test_the_shorter_of_two_films_stands_still(stacked):
    films = {"first": greys(1, 2, 3), "second": greys(7, shape=(20, 60, 3))}
    frames = list(side_by_side(films, stacked))
    assert len(frames) == 3 and (frames[0].shape[1] == 60) == stacked
    for level, frame in enumerate(frames, 1):
        assert ((frame == level).sum(), (frame == 7).sum()) == (31 * 45 * 3, 20 * 60 * 3)
        assert frame[:34].max() > 200  # a caption
