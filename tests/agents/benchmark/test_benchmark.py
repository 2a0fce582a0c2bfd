"""What the probes count and what the tables say. Nothing here asserts a speed."""

import json
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import gymnasium
import pytest

from agents.benchmark import probes, suite
from agents.benchmark.report import report
from agents.evaluation.tables import markdown
from wargus_lite.battle.scenarios.reader import parse_scenario
from wargus_lite_scripts.benchmark import open_field

ENV_ID = "wargus_lite:wargus_lite/Battle-v0"
MAP = "transfer2"
OURS = {"rate": 200_000.0, "with_policy": 150_000.0}
RESULTS = {
    "start": {"cold": 10.0, "warm": 1.0, "announced": True},
    **{f"vector-{script}-32": OURS for script in suite.SCRIPTS},
    **{f"{form}-{script}-64": OURS for form in ("shared", "family") for script in suite.SCRIPTS},
    "mappo": {"rate": 30_000.0, "passed": 20.0, "seconds": 100.0, "level": 0.89, "final": 0.95},
    "vector-roles-64": {"rate": 250_000.0, "with_policy": 160_000.0},
    **dict.fromkeys(("parallel-random", "parallel-roles", "fog", "olpomdp"), OURS),
    "threads": {"gain": 1.5, "identical": True, "control": 1.6},
    **{f"scale-{name}": {"time": 1, "memory": 2, "observations": 4} for name in suite.SCALES},
    "leak": {"growth": 0},
    **{
        f"{kind}-siege": OURS | {"time": n, "memory": n, "observations": n * n}
        for n, kind in enumerate(("usual", "larger", "random", "expert"), 1)
    },
}
BENCHMARK = suite.Benchmark(
    ENV_ID, MAP, "generated", [0], ["siege"], 0, 0.01, 0, [4], sys.executable
)


def test_resets_are_not_counted_as_steps():
    env = gymnasium.make_vec(ENV_ID, 3, max_cycles=2)
    counts = [count for count, _ in islice(probes._vector_steps(env, "roles", 0), 6)]
    assert counts == [3, 3, 0, 3, 3, 0]


def test_only_living_agents_are_counted():
    counts = [count for count, _ in islice(probes._parallel_steps(ENV_ID, MAP, "mill", 0), 150)]
    assert counts[0] == max(counts) == 15
    assert min(counts) < 5
    assert 15 in counts[counts.index(min(counts)) :]  # it went on into another episode


def test_the_probes_run(tmp_path):
    (field := tmp_path / "field.toml").write_text(open_field(24, 40, 25))
    scale = probes.scale(ENV_ID, 4, 0.001, 0, scenario=str(field))
    assert scale["memory"] > scale["observations"] == 4 * 16 * (24 * (19 * 4 + 1) + 3 * 4)
    assert probes.threads(ENV_ID, MAP, 4, 20, 0)["identical"]
    assert probes.olpomdp(ENV_ID, MAP, 0.001, 0)["rate"] > 0


def test_each_scale_is_ten_times_the_base_in_one_way():
    sizes = {}
    for name, (*size, batch) in suite.SCALES.items():
        scenario = parse_scenario(open_field(*size))
        sizes[name] = len(scenario.units), scenario.ground.size, batch
    units, area, batch = sizes["base"]
    assert sizes["units"] == (10 * units, area, batch)
    assert sizes["area"] == (units, 10 * area, batch)
    assert sizes["batch"] == (units, area, 10 * batch)


def test_ratios_are_to_the_peers_best_batch():
    smax = {"with_policy": 5_000.0, "start": 20.0, "version": "jaxmarl"}
    peers = {"smax-16": smax | {"rate": 10_000.0}, "smax-64": smax | {"rate": 8_000.0}}
    peers["magent2"] = {"rate": 80_000.0, "version": "magent2"}
    peers["moba-64"] = {"rate": 80_000.0, "version": "pufferlib"}
    text = markdown(report(RESULTS | peers, replace(BENCHMARK, smax_batches=[16, 64])))
    assert "| 200,000 (20 × SMAX, 2.5 × moba) | 0.3 × | 2.0 × | 2.0 × | 4.0 × |" in text
    assert (
        "role script, batch 64: steps a second | 250,000 | 10,000 (SMAX, batch 16) | 25.0 ×" in text
    )
    assert "| 200,000 | 80,000 (MAgent2) | 2.5 × |" in text
    assert "89% on held-out battles | 20 s | 200,000 steps of SMAX" in text
    assert "| 1.0 s | 20.0 s (SMAX) | 0.05 × |" in text


def test_missing_peers_are_reported_and_not_fatal(tmp_path):
    (bare := tmp_path / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S -E "$@"\n')
    bare.chmod(0o755)
    jobs = replace(BENCHMARK, peer_python=str(bare)).jobs(tmp_path, open_field)
    results = RESULTS | {name: jobs[name]() for name in ("smax-4", "magent2")}
    assert "Not measured: jax is not installed" in markdown(report(results, BENCHMARK))
    assert report(results, BENCHMARK)[1].rows[0][2] == "not measured"


def test_an_absent_interpreter_is_refused(command):
    status, _, error = command("benchmark", "--peer-python", "nowhere")
    assert (status, error) == (1, "error: there is no interpreter nowhere\n")


@pytest.mark.slow
def test_the_whole_command_and_a_million_steps_without_a_leak(command):
    status, printed, _ = command(
        "benchmark", "--seconds", 0.05, "--smax-batch", 4, "--mappo-steps", 1000, "--out", "run"
    )
    results = json.loads(Path("run/summary.json").read_text())["probes"]
    assert status == 0
    assert "OLPOMDP" in printed
    assert results["start"]["announced"]
    assert results["threads"]["identical"]
    assert results["leak"]["growth"] < 2**20
