"""A run that is interrupted, killed, starved of disk or spread out ends as an unbroken one does."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agents.common import storage
from agents.common.workers import Workers

TRAIN = ["train", "training", "--seeds", "6", "--episodes", "260"]
SMALL = {
    "train": ["train", "training", "--seeds", "6", "--episodes", "5"],
    "transfer": ["transfer", "--seeds", "1", "--source-episodes", "5", "--episodes", "2"],
    "lifelong": [
        *("lifelong", "--seeds", "1", "--battles", "4", "--battle-episodes", "4"),
        *("--switch-battles", "2"),
        *("--source-episodes", "5", "--held-out", "2", "--budget", "3", "--scratch-episodes", "3"),
    ],
}


def results(folder):
    files = [path for path in Path(folder).rglob("*") if path.suffix in (".csv", ".json")]
    return {path.name: path.read_bytes() for path in files}


def start(*arguments, **options):
    command = [sys.executable, "-m", "wargus_lite_scripts", *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


@pytest.mark.parametrize("name", SMALL)
def test_a_full_disk_costs_one_line_and_no_result(command, monkeypatch, name):
    arguments = [*SMALL[name], "--workers", 1]
    monkeypatch.setattr(
        "wargus_lite.battle.drawing.write_video", lambda path, *_, **__: path.touch()
    )
    assert command(*arguments, "--out", "unbroken")[0] == 0
    real, calls = os.fsync, iter(range(1000))

    def fsync(descriptor):
        if next(calls) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(descriptor)

    monkeypatch.setattr(os, "fsync", fsync)
    status, _, error = command(*arguments, "--out", "broken")
    assert (status, error.splitlines()[-1]) == (1, "error: [Errno 28] No space left on device")
    assert command(*arguments, "--out", "broken")[0] == 0
    assert results("broken") == results("unbroken")
    assert not list(Path("broken").rglob(f"{storage.PARTIAL_PREFIX}*"))


def test_ctrl_c_then_kill_then_other_workers_give_the_unbroken_result(command):
    assert command(*TRAIN, "--workers", 1, "--out", "unbroken")[0] == 0
    kept = lambda: len(list(Path("broken").rglob("[0-9]*.npz")))  # noqa: E731
    process = start(*TRAIN, "--workers", "1", "--out", "broken")
    wait_for(kept, process)
    assert "another process" in command(*TRAIN, "--out", "broken")[2]
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    before = kept()
    process = start(*TRAIN, "--workers", "1", "--out", "broken")
    wait_for(lambda: kept() > before or process.poll() == 0, process)
    process.kill()
    process.communicate()
    assert command(*TRAIN, "--workers", 2, "--out", "broken")[0] == 0
    assert results("broken") == results("unbroken")


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker_gives_the_local_result(command, tmp_path):
    distributed = pytest.importorskip("distributed")
    example = Path(__file__).parents[2] / "assets" / "example-battle.toml"
    Path("mine.toml").write_bytes(example.read_bytes())  # which no worker can see
    arguments = ["train", "mine.toml", "--seeds", "30", "--episodes", "60"]
    assert command(*arguments, "--workers", 1, "--out", "local")[0] == 0
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **loopback) as cluster:
        address, workers = cluster.scheduler_address, []
        for home in tmp_path / "first", tmp_path / "second":
            home.mkdir()
            flags = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
            worker = [sys.executable, "-m", "dask", "worker", address, *flags]
            workers.append(subprocess.Popen(worker, cwd=home))
        try:
            cluster.wait_for_workers(2, timeout=120)
            process = start(*arguments, "--cluster", address, "--out", "cluster")
            wait_for(lambda: list(Path("cluster").rglob("[0-9]*.npz")), process)
            workers[0].kill()
            assert process.wait(600) == 0, process.stderr.read()
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert results("cluster") == results("local")
    assert not any(tmp_path.glob("second/*"))


@pytest.mark.slow
def test_a_cluster_with_one_thread_gets_the_jobs():
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster:
        workers = Workers(cluster=cluster.scheduler_address)
        [(_, result)] = workers.run({"job": lambda: {"process": os.getpid()}})
    assert result["process"] != os.getpid()
