import json

import numpy as np
import pandas as pd
import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested using"),
]


def test_a_short_comparison_writes_its_results(example, tmp_path):
    example("compare").main(seeds=1, share=0.02, out=tmp_path)
    runs = json.loads((tmp_path / "summary.json").read_text())["runs"]
    episodes = pd.read_csv(tmp_path / "episodes.csv").groupby("method")
    assert [run["method"] for run in runs] == ["OLPOMDP", "MaskablePPO", "MAPPO"]
    assert episodes["steps"].last().to_dict() == {run["method"]: run["steps"] for run in runs}
    assert episodes["steps"].is_monotonic_increasing.all()
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_measures_of_a_known_run(example):
    compare, episode = example("compare"), np.arange(1, 201)
    run = {"steps": 10 * episode, "seconds": episode / 2, "won": episode > 100}
    summary = compare.summarise(run | {"fresh_wins": 1, "fresh_return": 0})
    assert (summary["steps_to_learn"], summary["seconds_to_learn"]) == (1450, 72.5)
    rates = compare.win_rates([run], "steps", np.array([0, 1009, 1010, 1250, 2000, 2001]))
    assert rates.tolist() == [[0, 0, 0.02, 0.5, 1]]


@pytest.mark.parametrize("name", ["maskable_ppo", "mappo"])
def test_an_example_runs_to_its_report(example, name, capsys):
    example(name).main(steps=1)
    assert "200 fresh episodes: wins 0%" in capsys.readouterr().out
