from pathlib import Path

import numpy as np
import pytest

from agents.evaluation import derive
from agents.offline import read_episodes
from wargus_lite.battle_v0 import gym_env

RECORD = "record", "nearest", "--scenario", "generated", "--fog", "--max-cycles", "50"
RECORD += "--episodes", "7", "--workers", "1", "--out", "data"


@pytest.fixture(autouse=True)
def small_files(monkeypatch):
    monkeypatch.setattr("agents.offline.recording._MOST_A_FILE", 3)


def test_each_episode_plays_again_as_recorded(command):
    assert command(*RECORD)[0] == 0
    first, second = read_episodes("data", batch_size=4)
    episodes = [
        {k: v[row] for k, v in b.items()} for b in (first, second) for row in range(len(b["won"]))
    ]
    env = gym_env("generated", fog=True, max_cycles=50, observation="flat")
    assert len(episodes) == 7
    for number, episode in enumerate(episodes):
        seen, info = env.reset(seed=derive(0, "episode", number))
        for step in range(episode["length"] + 1):
            assert np.array_equal(episode["observations"][step], seen)
            assert np.array_equal(episode["state"][step], env.state().ravel())
            assert np.array_equal(episode["action_masks"][step], info["action_mask"])
            if episode["filled"][step]:
                seen, _, *ended, info = env.step(episode["actions"][step])
                assert np.array_equal(episode["rewards"][step], info["unit_rewards"])
                assert ended == [episode["terminations"][step], episode["truncations"][step]]
        assert any(ended)
        assert (episode["won"], episode["battle"]) == (info["won"], info["battle"])
        assert not episode["observations"][step + 1 :].any()
    [mixed] = read_episodes("data", shuffle=1)
    battles = [episode["battle"] for episode in episodes]
    assert sorted(mixed["battle"]) == sorted(battles) != mixed["battle"].tolist() != battles


def test_a_lost_file_is_noticed_and_made_again(command):
    command(*RECORD)
    file = Path("data/episodes/00000003.npz")
    content = file.read_bytes()
    file.unlink()
    with pytest.warns(UserWarning, match="incomplete: it has 2 of its 3 files"):
        [batch] = read_episodes("data")
    assert len(batch["won"]) == 4
    command(*RECORD)
    assert file.read_bytes() == content
