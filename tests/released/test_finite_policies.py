"""The `policy.json` files that a release wrote play as they did. It also wrote `expected.json`."""

import json
from pathlib import Path

import numpy as np
import pytest

from wargus_lite.tabular import SavedPolicy

FILES = Path(__file__).parent / "format-2/finite"
MODELS = Path(__file__).parents[1] / "wargus_lite/tabular/models"
EXPECTED = json.loads((FILES / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_it_takes_the_same_actions_also_where_it_was_never_meant_to_be(name, tmp_path):
    expected, stored = EXPECTED[name], SavedPolicy.load(FILES / f"{name}.json")
    (tmp_path / "again.json").write_text(stored.text())
    for policy in stored, SavedPolicy.load(tmp_path / "again.json"):
        taken = []
        for player, count in zip(policy.players(), expected["observations"], strict=True):
            taken.append("")
            shape = 40, policy.source["horizon"] + 2
            for episode in np.random.RandomState(0).randint(count, size=shape):
                player.reset()
                taken[-1] += "".join(str(player(observation)) for observation in episode)
        assert taken == expected["actions"]


@pytest.mark.parametrize("name", EXPECTED)
def test_it_has_the_same_value_and_plays_the_same_episodes(name, command):
    text = (FILES / f"{name}.json").read_text()
    Path("policy.json").write_text(text.replace("/tmp/models", MODELS.as_posix()))
    assert command("evaluate", "policy.json", "--episodes", 20, "--out", "out")[0] == 0
    [result] = json.loads(Path("out/summary.json").read_text())["results"]
    assert result["value"] == pytest.approx(EXPECTED[name]["value"], abs=1e-12)
    assert result["return"]["mean"] == pytest.approx(EXPECTED[name]["mean"], abs=1e-12)


def test_one_whose_model_file_has_moved_asks_for_it(command):
    text = (FILES / "solve-file.json").read_text()
    Path("policy.json").write_text(text.replace("/tmp/models", "gone"))
    assert "--scenario" in command("evaluate", "policy.json")[2]
    moved = "--scenario", MODELS / "relay.dpomdp"
    assert "0.77" in command("evaluate", "policy.json", "--episodes", 2, *moved)[1]
