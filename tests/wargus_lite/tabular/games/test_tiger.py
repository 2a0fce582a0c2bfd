import itertools

import gymnasium
import numpy as np
import pytest

from tests.wargus_lite.tabular.reference import assert_frequencies
from wargus_lite import tiger_v0
from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.engine import Engine
from wargus_lite.tabular.files.reader import read_model
from wargus_lite.tabular.game import Seat

LISTEN, OPEN_LEFT, OPEN_RIGHT = range(3)
JOINT_ACTIONS = list(itertools.product(range(3), repeat=2))
# Gmytrasiewicz and Doshi's tables. Rewards are by the tiger's side, then the action.
REWARDS = [[-1, -100, 10], [-1, 10, -100]]
GROWLS = [[0.85, 0.15], [0.15, 0.85]]
CREAKS = {OPEN_LEFT: [0.9, 0.05, 0.05], OPEN_RIGHT: [0.05, 0.9, 0.05], LISTEN: [0.05, 0.05, 0.9]}


def heard(tiger, own, other):
    return np.outer(GROWLS[tiger], CREAKS[other]).ravel() if own == LISTEN else np.full(6, 1 / 6)


def sample(game, actions, rows=60_000):
    """The tiger before one step, and its outcomes."""
    engine = Engine(game, Seat(2, Controller.blind([1], 1)), rows)
    engine.rows.rng_states[:] = np.random.default_rng(actions).integers(2**63, size=rows)
    engine.reset(np.ones(rows, bool))
    before = engine.states()
    engine.step(np.full(rows, 3 * actions[0] + actions[1]))
    return before, game.model.outcomes.take(engine.rows.outcome)


@pytest.mark.parametrize("actions", JOINT_ACTIONS)
def test_sampled_frequencies_match_the_published_tables(actions):
    before, after = sample(tiger_v0.game(), actions)
    assert_frequencies(np.bincount(before), [0.5, 0.5])
    assert (after.rewards == np.array(REWARDS)[before][:, actions]).all()
    moves = np.eye(2) if actions == (LISTEN, LISTEN) else np.full((2, 2), 0.5)
    for tiger in range(2):
        assert_frequencies(np.bincount(after.state[before == tiger], minlength=2), moves[tiger])
        mine, theirs = after.observations[after.state == tiger].T
        independent = np.outer(heard(tiger, *actions), heard(tiger, *actions[::-1]))
        assert_frequencies(np.bincount(6 * mine + theirs, minlength=36), independent.ravel())


@pytest.mark.parametrize("actions", JOINT_ACTIONS)
def test_a_public_growl_is_shared_and_a_listener_hears_as_before(actions):
    before, after = sample(tiger_v0.game(public_growl=True, rivalry=0.5), actions)
    mine, theirs = after.observations.T
    assert (mine // 3 == theirs // 3).all()
    own = np.array(REWARDS)[before][:, actions]
    assert (after.rewards == own - 0.5 * own[:, ::-1]).all()
    if actions[0] == LISTEN:
        assert_frequencies(np.bincount(mine[after.state == 0]), heard(0, *actions))
    else:
        assert_frequencies(np.bincount(mine), np.full(6, 1 / 6))


def test_dec_tiger_has_the_published_rewards_and_hearing():
    model = tiger_v0.game(cooperative=True).model
    tiger_left = [[-2, -101, 9], [-101, -50, -100], [9, -100, 20]]
    for mine, theirs in JOINT_ACTIONS:
        assert set(model.after(0, (mine, theirs)).rewards.flat) == {tiger_left[mine][theirs]}
    assert model.after(0, (0, 0)).probability == pytest.approx([0.7225, 0.1275, 0.1275, 0.0225])
    assert model.after(0, (0, 1)).probability == pytest.approx(np.full(8, 1 / 8))


def test_dec_tiger_equals_the_public_file(shared):
    theirs = read_model(shared / "models/dpomdp/dectiger.dpomdp").model
    ours = tiger_v0.game(cooperative=True).model
    assert np.array_equal(ours.first, theirs.first)
    for column, expected in zip(ours.outcomes, theirs.outcomes, strict=True):
        np.testing.assert_allclose(column, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("opponent", "growls", "expected"),
    [
        ("listener", [0, 0, 0], [LISTEN] * 4),
        ("eager", [0, 0, 1], [LISTEN, OPEN_RIGHT, LISTEN, OPEN_LEFT]),
        ("patient", [0, 1, 1, 1], [LISTEN, LISTEN, LISTEN, OPEN_LEFT, LISTEN]),
    ],
)
def test_opponents_open_away_from_the_growls(opponent, growls, expected):
    for game, creaks in (tiger_v0.game(), 3), (tiger_v0.game(cooperative=True), 1):
        policy, nodes = game.opponents[opponent], [0]
        for growl in growls:
            nodes.append(policy.successor[nodes[-1], creaks * growl + creaks // 2])
        assert policy.actions[nodes].argmax(axis=1).tolist() == expected


def test_a_mixed_opponent_is_drawn_for_each_episode():
    env, opened = tiger_v0.gym_env("mixed"), []
    env.reset(seed=0)
    for _ in range(600):
        env.reset()
        env.step(LISTEN)
        env.step(LISTEN)
        opened.append(env.scene().actions[1] != LISTEN)  # only the eager one, by now
    assert_frequencies(np.bincount(opened), [2 / 3, 1 / 3])


def test_the_views_have_the_promised_spaces_and_blank_start():
    for settings, actions, observations in ({}, 3, 7), ({"cooperative": True}, 9, 5):
        env = gymnasium.make("wargus_lite/Tiger-v0", **settings)
        assert (env.action_space.n, env.observation_space.n) == (actions, observations)
        assert env.reset(seed=0)[0] == observations - 1


def test_text_shows_the_doors_and_what_each_agent_did():
    env = tiger_v0.parallel_env(render_mode="ansi")
    env.reset(seed=0)
    left, right = ("tiger", "gold ")[:: 1 - 2 * env.state()[0]]
    _, rewards, *_ = env.step({"agent_0": OPEN_LEFT, "agent_1": LISTEN})
    lines = env.render().splitlines()
    assert lines[:2] == ["step 1 of 3", f"/ {left} /  [ {right} ]"]
    assert lines[2].startswith(f"agent_0: open-left ({rewards['agent_0']:+g}), then growl-")


@pytest.mark.parametrize(
    "settings",
    [
        {"horizon": 0}, {"horizon": 2.5}, {"rivalry": 2}, {"rivalry": float("nan")},
        {"rivalry": "1"}, {"public_growl": "yes"}, {"cooperative": True, "rivalry": 0.5},
        {"render_mode": "video"},
    ],
)  # fmt: skip
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=list(settings)[-1]):
        tiger_v0.parallel_env(**settings)
