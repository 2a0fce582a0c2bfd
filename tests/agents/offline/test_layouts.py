"""Two episodes of two agents, written by hand: a win in one step, and a time-out after two."""

import numpy as np
import pytest

from agents.offline import to_odis, to_og_marl

SEEN = np.array([[1, 2, 0], [3, 4, 5]], np.float32)
BATCH = {
    "observations": SEEN[..., None, None].repeat(2, 2),
    "state": SEEN[..., None],
    "action_masks": (SEEN > 0)[..., None, None] & np.ones((2, 3), bool),
    "actions": np.array([[[2, 1], [0, 0], [0, 0]], [[0, 1], [1, 2], [0, 0]]]),
    "rewards": np.array([[[20, 21], [0, 0], [0, 0]], [[1, 0], [0, -3], [0, 0]]], np.float32),
    "terminations": np.array([[1, 0, 0], [0, 0, 0]], bool),
    "truncations": np.array([[0, 0, 0], [0, 1, 0]], bool),
    "filled": np.array([[1, 0, 0], [1, 1, 0]], bool),
    "length": np.array([1, 2]),
}


def test_pymarls_mask_keeps_exactly_the_steps_that_were_played():
    data = to_odis(BATCH, episode_limit=3)
    assert data["filled"][..., 0].tolist() == [[1, 1, 0, 0], [1, 1, 1, 0]]
    mask = data["filled"][:, :-1, 0].copy()
    mask[:, 1:] *= 1 - data["terminated"][:, :-2, 0]
    assert np.array_equal(mask, BATCH["filled"])
    assert data["reward"][..., 0].tolist() == [[41, 0, 0, 0], [1, -3, 0, 0]]
    assert data["actions"].shape == (2, 4, 2, 1)
    assert data["actions_onehot"][0, 0].tolist() == [[0, 0, 1], [0, 1, 0]]
    assert {array.shape[:2] for array in data.values()} == {(2, 4)}
    with pytest.raises(ValueError, match="an episode has 2 steps"):
        to_odis(BATCH, episode_limit=1)


def test_og_marl_finds_the_teams_reward_and_every_ending_at_each_agent():
    data = to_og_marl(BATCH)
    assert data["rewards"].tolist() == [[[41, 41], [1, 1], [-3, -3]]]
    assert data["terminals"].tolist() == [[[1, 1], [0, 0], [1, 1]]]
    assert data["actions"].tolist() == [[[2, 1], [0, 1], [1, 2]]]
    assert data["infos"]["state"].tolist() == [[[1], [3], [4]]]
    assert data["infos"]["legals"].shape == (1, 3, 2, 3)
