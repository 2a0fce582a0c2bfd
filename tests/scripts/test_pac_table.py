import json
from pathlib import Path

import pandas as pd
import pytest

from agents.mces import pac_table

COLUMNS = (
    "game opponent method seed moves samples_per_transform mean_k env_steps value best_value "
    "guarantee_held"
)


def test_a_killed_run_continues_to_the_same_table(command, monkeypatch):
    coarse = {"tiger": (0.3, 0.1, 0.3), "uav-pursuit": (0.3, 0.1, 0.3)}
    for game, settings in coarse.items():
        monkeypatch.setitem(pac_table.PAPER_SETTINGS, game, settings)
    arguments = "pac-table", "--trials", 1, "--unpruned", 0, "--workers", 1, "--out"
    status, printed, _ = command(*arguments, "whole")
    trials = pd.read_csv("whole/trials.csv")
    assert status == 0
    assert "271,478" in printed
    assert list(trials.columns[:11]) == COLUMNS.split()
    assert len(trials.groupby(["game", "opponent", "method"])) == 12
    assert trials.guarantee_held.all()
    assert (trials.groupby(["game", "opponent"]).start_value.nunique() == 1).all()
    assert trials.value.between(trials.start_value - 1e-9, trials.best_value + 1e-9).all()
    assert len(json.loads(Path("whole/summary.json").read_text())["cells"]) == 12

    run_trial, calls = pac_table.run_trial, []

    def dying(*trial, **options):
        calls.append(trial)
        if len(calls) == 8:
            raise KeyboardInterrupt
        return run_trial(*trial, **options)

    monkeypatch.setattr(pac_table, "run_trial", dying)
    assert [command(*arguments, "broken")[0] for _ in range(2)] == [130, 0]
    assert len(calls) == 13 + 4
    assert Path("broken/trials.csv").read_bytes() == Path("whole/trials.csv").read_bytes()


def test_summaries_worked_by_hand():
    trials = pd.DataFrame({
        "game": "tiger", "opponent": "single", "seed": [0, 1] * 3,
        "method": ["mces-p"] * 2 + ["mces-ip"] * 2 + ["racing"] * 2,
        "samples_per_transform": [10, 30, 5, 5, 1, 1], "env_steps": [100, 300, 50, 150, 1, 3],
        "value": [1, 1, 1, 1, 1, 2], "policy": list("abaxab"),
        "guarantee_held": [True] * 5 + [False], "regret": [0, 0, 3, 0, 0, 0], "regret_bound": 2,
        "moves": 1, "mean_k": 9.0, "start_value": 0, "best_value": 4, "sequences_kept": 3,
    })  # fmt: skip
    compared = pac_table.comparisons(trials).iloc[0]
    assert compared.iloc[2:7].tolist() == [4, 2, 0.5, 100, 0.5]
    failed = pac_table.failures(trials)
    assert (failed.failures.tolist(), failed.regret_failures.tolist()) == ([0, 0, 1], [0, 1, 0])
    twins = trials.iloc[[4]].assign(env_steps=50, value=4)
    assert pac_table.summaries(trials, twins)["pruning"].iloc[0, 3:].tolist() == [1, 50, 1, 4, 1]


@pytest.mark.slow
def test_the_table_does_not_depend_on_the_workers(command):
    for workers in 1, 2:
        options = "--trials", 1, "--unpruned", workers - 1, "--workers", workers, "--out", workers
        assert command("pac-table", *options)[0] == 0
    assert Path("1/trials.csv").read_bytes() == Path("2/trials.csv").read_bytes()
    assert len(pd.read_csv("2/unpruned.csv")) == 4
