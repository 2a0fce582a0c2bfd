"""Which probes a benchmark runs, and how each gets a process and a core."""

import json
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from agents.common.workers import Job, Jobs, in_turn

OpenField = Callable[[int, int, int], str]  # a scenario's text, from its units, width and height
SCRIPTS = "random", "roles"
BATCHES = 32, 64
SHARED_BATCHES = 64, 128
MOBA_BATCHES = 64, 256
LEAK_STEPS = 1_000_000
# The size of each battle in the test of growth: units, width, height and batch.
SCALES = {
    "base": (24, 40, 25, 32),
    "units": (240, 40, 25, 32),
    "area": (24, 125, 80, 32),
    "batch": (24, 40, 25, 320),
}
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Benchmark:
    """What to measure. `report.report` makes the tables from what `run` returns."""

    env_id: str  # "MODULE:ID"
    scenario: str
    family: str  # a scenario that changes at each reset
    held_out: Sequence[int]  # of its battles
    families: Sequence[str]  # more that change, each of which has a split "larger"
    mappo_steps: int
    seconds: float
    seed: int
    smax_batches: Sequence[int]
    peer_python: str
    moba_python: str | None = None  # PufferLib's pins conflict with the others'

    def run(self, open_field: OpenField, run: Jobs = in_turn) -> Mapping[str, Mapping[str, Any]]:
        """Each probe's result. `run` must take the jobs in order, one at a time."""
        with TemporaryDirectory() as scratch:
            return run("probes", self.jobs(Path(scratch), open_field))

    def jobs(self, scratch: Path, open_field: OpenField) -> dict[str, Job]:
        timed: dict[str, Any] = {"seconds": self.seconds, "seed": self.seed}
        ours = partial(self._ours, scratch)
        peer = partial(self._peer, **timed)
        jobs: dict[str, Job] = {"start": partial(self._start, scratch)}
        for script in SCRIPTS:
            for batch in BATCHES:
                probe = partial(ours, "vector", batch=batch, script=script, **timed)
                jobs[f"vector-{script}-{batch}"] = probe
            for batch in SHARED_BATCHES:
                probe = partial(
                    ours, "vector", batch=batch, script=script, observation="shared", **timed
                )
                jobs[f"shared-{script}-{batch}"] = probe
                jobs[f"family-{script}-{batch}"] = partial(probe, scenario=self.family)
            jobs[f"parallel-{script}"] = partial(ours, "parallel", script=script, **timed)
        jobs["fog"] = partial(ours, "vector", batch=BATCHES[0], script="roles", fog=True, **timed)
        for name in self.families:
            shared = {"batch": SHARED_BATCHES[0], "observation": "shared", **timed}
            for script in "random", "expert":
                jobs[f"{script}-{name}"] = partial(
                    ours, "vector", scenario=name, script=script, **shared
                )
            for kind, scenario in ("usual", name), ("larger", f"{name}:larger"):
                jobs[f"{kind}-{name}"] = partial(
                    ours, "scale", scenario=scenario, script="expert", **shared
                )
        calls = max(round(200 * self.seconds), 2)
        jobs["olpomdp"] = partial(ours, "olpomdp", seconds=3 * self.seconds, seed=self.seed)
        if self.mappo_steps:
            learning = {"held_out": self.held_out, "steps": self.mappo_steps, "seed": self.seed}
            jobs["mappo"] = partial(ours, "mappo", scenario=self.family, **learning)
        jobs["threads"] = partial(ours, "threads", batch=512, calls=calls, seed=self.seed)
        for name, (*size, batch) in SCALES.items():
            (path := scratch / f"{name}.toml").write_text(open_field(*size), encoding="utf-8")
            jobs[f"scale-{name}"] = partial(ours, "scale", scenario=str(path), batch=batch, **timed)
        jobs["leak"] = partial(ours, "leak", steps=LEAK_STEPS, seed=self.seed)
        jobs["magent2"] = partial(peer, "magent2")
        for batch in MOBA_BATCHES:
            jobs[f"moba-{batch}"] = partial(peer, "moba", self.moba_python, batch=batch)
        return jobs | {
            f"smax-{size}": partial(peer, "smax", batch=size) for size in self.smax_batches
        }

    def _start(self, scratch: Path) -> dict[str, Any]:
        cold = self._ours(scratch, "start")
        warm = self._ours(scratch, "start")
        return {"cold": cold["start"], "warm": warm["start"], "announced": cold["compiled"]}

    def _ours(self, scratch: Path, probe: str, **arguments: Any) -> dict[str, Any]:
        program = sys.executable, "-P", "-m", "agents.benchmark.probes"
        cache = {"NUMBA_CACHE_DIR": str(scratch / "cache")}  # empty at first
        done = _run(
            program, probe, {"env_id": self.env_id, "scenario": self.scenario} | arguments, cache
        )
        if done.returncode:
            raise ChildProcessError(f"the {probe} probe failed: {_last_line(done.stderr)}")
        return json.loads(_last_line(done.stdout)) | {"compiled": "compiling" in done.stderr}

    def _peer(self, probe: str, python: str | None = None, **arguments: Any) -> dict[str, Any]:
        program = python or self.peer_python, "-P", str(Path(__file__).with_name("peers.py"))
        fair = {"JAX_PLATFORMS": "cpu", "JAX_ENABLE_COMPILATION_CACHE": "false"}
        done = _run(program, probe, arguments, fair)
        if done.returncode:
            return {"missing": f"{probe} failed: {_last_line(done.stderr)}"}
        return json.loads(_last_line(done.stdout))


def machine() -> dict[str, Any]:
    processor = platform.processor() or platform.machine()
    details = Path("/proc/cpuinfo")
    for line in details.read_text().splitlines() if details.exists() else ():
        if line.startswith("model name"):
            processor = line.partition(":")[2].strip()
    pinned = hasattr(os, "sched_setaffinity")
    return {"processor": processor, "cores": os.cpu_count(), "pinned": pinned}


def _run(
    program: Sequence[str], probe: str, arguments: dict[str, Any], variables: dict[str, str]
) -> subprocess.CompletedProcess[str]:
    pin = None
    if hasattr(os, "sched_setaffinity") and probe != "threads":
        pin = partial(os.sched_setaffinity, 0, {max(os.sched_getaffinity(0))})
    return subprocess.run(
        [*program, probe, json.dumps(arguments)],
        env=os.environ | _ONE_THREAD | variables,
        preexec_fn=pin,
        capture_output=True,
        text=True,
        check=False,
    )


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
