import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from agents.common import storage
from tests.wargus_lite.battle.support import skirmish
from wargus_lite.battle.drawing import Viewer, replay_frames
from wargus_lite.battle.replay import Replay, load_replay, record_battle, save_replay
from wargus_lite.common import archive


@pytest.fixture
def path(replay, tmp_path):
    save_replay(tmp_path / "a.replay", replay)
    return tmp_path / "a.replay"


def rewrite(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(str(arrays["_header"]))
    change(arrays, header)
    with path.open("wb") as file:
        np.savez(file, **arrays | {"_header": np.array(json.dumps(header))})


def test_a_replay_comes_back_exactly_and_is_small(replay, path):
    loaded = load_replay(path)
    assert np.array_equal(loaded.recording.events, replay.recording.events)
    assert np.array_equal(loaded.recording.scenario.units, replay.recording.scenario.units)
    assert np.array_equal(loaded.probabilities, replay.probabilities)
    assert loaded.about == replay.about and path.stat().st_size < 8000
    films = (replay_frames(each, True, speed=32, fps=5, hold=0) for each in (loaded, replay))
    assert all(np.array_equal(*pair) for pair in zip(*films, strict=True))


def test_a_replay_of_format_1_still_opens():
    old = load_replay(Path(__file__).with_name("format-1.replay"))
    assert old.recording.scenario.unit_names[3] == "enemy_knight_0"
    assert old.label_names == ["escort", "scout", "siege"]
    assert 5 not in Viewer(old.recording).living(old.recording.cycles)


def test_notes_belong_to_the_step_that_is_being_played_out(replay):
    roles = [replay.labels_at(cycle)["archer_0"] for cycle in (0, 90, 90.5, 1e9)]
    assert roles == ["scout", "scout", "escort", "escort"]
    assert replay.probabilities_at(10, "archer_0").tolist() == [0.25, 0, 0, 0.75, 0, 0]
    assert replay.probabilities_at(10, "enemy_knight_0") is None


def test_a_policy_without_roles_leaves_no_labels():
    replay = record_battle(skirmish(max_cycles=2), lambda _: [0, 1, 2], labels=lambda _: None)
    assert replay.labels is None and replay.labels_at(0) == {} and replay.recording.cycles == 60


def test_notes_of_the_wrong_shape_are_refused(replay):
    with pytest.raises(ValueError, match="labels must be"):
        Replay(replay.recording, labels=replay.labels[1:])
    with pytest.raises(ValueError, match="probabilities must have"):
        Replay(replay.recording, probabilities=replay.probabilities[..., 1:])


def test_a_file_is_replaced_only_when_asked(replay, path):
    with pytest.raises(FileExistsError):
        save_replay(path, replace(replay, about="new"))
    assert load_replay(path).about == replay.about
    save_replay(path, replace(replay, about="new"), overwrite=True)
    assert load_replay(path).about == "new" and list(path.parent.iterdir()) == [path]


def test_a_cut_or_flipped_file_is_refused_or_unharmed(replay, path):
    whole, refused = path.read_bytes(), 0
    for place in range(0, len(whole), 37):
        flipped = whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
        for content in (whole[:place], flipped):
            path.write_bytes(content)
            try:
                loaded = load_replay(path)
            except ValueError as error:
                assert str(error).startswith(str(path)) and "\n" not in str(error)
                refused += 1
            else:
                assert np.array_equal(loaded.recording.events, replay.recording.events)
                assert np.array_equal(loaded.labels, replay.labels)
                assert np.array_equal(loaded.probabilities, replay.probabilities)
    assert refused > len(whole) / 37


@pytest.mark.parametrize("table", ["events", "units"])
@pytest.mark.parametrize("value", [-7, 0, 999])
def test_impossible_figures_are_refused_or_drawn(path, table, value):
    whole = path.read_bytes()
    with np.load(path) as stored:
        fields = len(stored[table])
    for field in range(fields):
        path.write_bytes(whole)
        rewrite(path, lambda arrays, _, field=field: arrays[table][field].fill(value))
        try:
            loaded = load_replay(path)
        except ValueError as error:
            assert "damaged" in str(error)
        else:
            assert list(replay_frames(loaded, speed=12, fps=1, tile=10, fog=True, hold=0))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, header: header.update(version=3), "format 3: upgrade"),
        (lambda _, header: header.update(kind="policy"), "holds a policy, not a replay"),
        (lambda _, header: header["values"].update(looks=["dragon"] * 6), "damaged"),
        (lambda arrays, _: arrays.update(ground=np.array([print], object)), "damaged"),
        (lambda arrays, _: arrays.pop("events"), "damaged"),
    ],
)
def test_other_contents_are_named(path, change, message):
    rewrite(path, change)
    with pytest.raises(ValueError, match=message):
        load_replay(path)


def test_the_reader_of_policies_can_tell_a_replay(path):
    with pytest.raises(ValueError, match="holds a replay, not a policy"):
        storage.load(path, "policy", 1)


def test_the_size_limit_holds_both_ways(replay, path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="limit"):
        load_replay(path)
    with pytest.raises(ValueError, match="at most"):
        save_replay(path, replay, overwrite=True)
