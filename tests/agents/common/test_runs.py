"""Stored files and output folders: nothing is lost, mixed or half written."""

import errno
import json
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pytest

from agents.common import storage
from agents.common.runs import Run
from wargus_lite.common import archive


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_truncation_and_flipped_byte_is_refused_or_harmless(tmp_path):
    path = tmp_path / "file.npz"
    storage.save(path, "thing", 1, {"array": np.arange(5.0), "value": [1, "a"]})
    whole, refused = path.read_bytes(), 0
    for position in range(len(whole)):
        flipped = whole[:position] + bytes([whole[position] ^ 0xFF]) + whole[position + 1 :]
        for damaged in whole[:position], flipped:
            path.write_bytes(damaged)
            try:
                content = storage.load(path, "thing", 1)
            except ValueError as error:
                refused += "damaged" in str(error)
            else:
                assert (content["array"].tolist(), content["value"]) == ([0, 1, 2, 3, 4], [1, "a"])
    assert refused > len(whole)


@pytest.mark.parametrize("load", [storage.load, partial(archive.load, build=dict)])
def test_no_flipped_bit_of_a_long_arrays_header_passes(tmp_path, load):
    """A reader that trusts a shortened shape stops early, and never reaches the checksum."""
    path = tmp_path / "file.npz"
    storage.save(path, "thing", 1, {"array": np.arange(3000.0)})
    with zipfile.ZipFile(path) as packed:
        members = {name: packed.read(name) for name in packed.namelist()}
    with zipfile.ZipFile(path, "w") as unpacked:
        for name, content in members.items():
            unpacked.writestr(name, content)
    whole = path.read_bytes()
    for bit in range(8 * 80):
        damaged = bytearray(whole)
        damaged[whole.index(members["array.npy"]) + bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            load(path, "thing", 1)
        assert not storage.is_whole(path)


def test_a_finished_run_restores_its_damaged_record(tmp_path):
    with Run(tmp_path, {"seed": 0}) as run:
        run.finish({})
    record = tmp_path / ".checkpoints/run.json"
    whole = record.read_bytes()
    for damaged in b"", whole.replace(b"0", b"1"):
        record.write_bytes(damaged)
        with Run(tmp_path, {"seed": 0}):
            assert record.read_bytes() == whole


def test_another_kind_a_newer_format_and_a_pickle_are_refused(tmp_path):
    path = tmp_path / "file.npz"
    storage.save(path, "thing", 2, {})
    with pytest.raises(ValueError, match="holds a thing, not a prior"):
        storage.load(path, "prior", 2)
    with pytest.raises(ValueError, match="upgrade"):
        storage.load(path, "thing", 1)
    np.savez(path, _header=np.array([{}], object))
    with pytest.raises(ValueError, match="damaged"):
        storage.kind_of(path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "file.txt"
    path.write_text("old")
    with pytest.raises(OSError, match="space"), storage.atomic(path) as scratch:
        scratch.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(tmp_path) == {path: b"old"}


def test_a_broken_run_continues_without_repeating_finished_jobs(tmp_path):
    calls = []

    def job(number):
        calls.append(number)
        if calls == [0, 1, 2]:
            raise KeyboardInterrupt
        return {"square": number**2}

    jobs = {str(number): partial(job, number) for number in range(4)}
    with pytest.raises(KeyboardInterrupt), Run(tmp_path, {"seed": 0}) as run:
        run.map("stage", jobs)
    with Run(tmp_path, {"seed": 0}) as run:
        assert [result["square"] for result in run.map("stage", jobs).values()] == [0, 1, 4, 9]
    assert calls == [0, 1, 2, 2, 3]


def test_other_settings_other_files_and_a_second_process_are_refused(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    theirs.mkdir()
    (theirs / "summary.json").write_text("precious")
    with Run(ours, {"settings": {"seed": 0}}) as run:
        run.finish({})
        with pytest.raises(ValueError, match="another process"):
            Run(ours, {"settings": {"seed": 0}}).__enter__()
    before = contents(tmp_path)
    for folder, message in [
        (ours, "seed is 0 there and 1 here"),
        (theirs, "holds other files"),
        (theirs / "summary.json", "is a file"),
    ]:
        with pytest.raises(ValueError, match=message):
            Run(folder, {"settings": {"seed": 1}}).__enter__()
    assert contents(tmp_path) == before


def test_a_finished_run_keeps_its_files_and_regains_lost_ones(tmp_path):
    def go():
        with Run(tmp_path, {}) as run:
            run.write_table("edited.csv", pd.DataFrame({"x": [1]}))
            run.write_table("lost.csv", pd.DataFrame({"name": ["=1+1", "ok"], "x": [-1, 2]}))
            run.finish({"value": np.float64("nan")})

    go()
    (tmp_path / "edited.csv").write_text("my notes")
    (tmp_path / "lost.csv").unlink()
    go()
    assert (tmp_path / "edited.csv").read_text() == "my notes"
    assert (tmp_path / "lost.csv").read_text().split() == ["name,x", "'=1+1,-1", "ok,2"]
    assert json.loads((tmp_path / "summary.json").read_text())["value"] is None


def test_a_damaged_checkpoint_is_computed_again_and_a_users_hidden_file_is_kept(tmp_path):
    (tmp_path / ".partial-notes").write_text("mine")
    for _ in range(2):
        with Run(tmp_path, {}) as run:
            assert run.map("stage", {"job": lambda: {"value": 3}}) == {"job": {"value": 3}}
        (tmp_path / ".checkpoints/stage/job.npz").write_bytes(b"PK")
    assert (tmp_path / ".partial-notes").read_text() == "mine"
