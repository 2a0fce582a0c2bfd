import numpy as np
import pytest

from tests.wargus_lite.tabular.reference import assert_frequencies, random_model
from wargus_lite.tabular import plain_drawing
from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.engine import Engine
from wargus_lite.tabular.exact.values import joint_value
from wargus_lite.tabular.game import Game
from wargus_lite.tabular.gym_views import FiniteEnv, FiniteVectorEnv
from wargus_lite.tabular.model import Names, Outcome, from_rules
from wargus_lite.tabular.parallel_view import FiniteParallelEnv

NAMES = Names(["a"], ["here", "there"], [["go"]], [["x", "y"]])


def game_of(model, horizon=3, **more):
    return Game("test", model, horizon, plain_drawing.draw, plain_drawing.describe, **more)


@pytest.mark.parametrize("seed", range(4))
def test_outcomes_are_drawn_with_their_probabilities(seed):
    rng, count = np.random.default_rng(seed), 3 + 12 * seed
    chances = rng.dirichlet(np.full(count, 1.5))
    outcomes = [Outcome(chance, 0, [0], [index]) for index, chance in enumerate(chances)]
    model = from_rules(NAMES, [Outcome(1, 0)], lambda *_: outcomes)
    env = FiniteVectorEnv(game_of(model, 50), 4000)
    env.reset(seed=seed)
    rewards = np.concatenate([env.step(np.zeros(4000, int))[1] for _ in range(50)])
    assert_frequencies(np.bincount(rewards.astype(int), minlength=count), chances)


@pytest.mark.parametrize("blank", [True, False])
def test_sampled_returns_against_a_random_controller_match_the_exact_value(blank):
    model, rng = (
        random_model(1, (2, 3), (2, 3), 4, blank, ends=True, team=False),
        np.random.default_rng(0),
    )
    opponent = Controller(
        rng.dirichlet([1] * 4), rng.dirichlet([0.3] * 3, 4), rng.integers(4, size=(4, 3))
    )
    env, rows = FiniteVectorEnv(game_of(model, 4), 40_000, opponent), 40_000
    env.reset(seed=0)
    returns, going = np.zeros(rows), np.ones(rows, bool)
    for _ in range(4):
        _, rewards, terminated, _, _ = env.step(np.ones(rows, int))
        returns += rewards * going
        going &= ~terminated
    exact = joint_value(model, [Controller.blind([0, 1], 2), opponent], 4)[0]
    assert not going.any()
    assert abs(returns.mean() - exact) < 4 * returns.std() / np.sqrt(rows)


@pytest.mark.parametrize(
    ("truncates", "end", "expected"),
    [(False, 0, (True, False)), (True, 0, (False, True)), (True, 1, (True, False))],
)
def test_a_time_limit_truncates_but_a_horizon_or_an_ending_terminates(truncates, end, expected):
    model = from_rules(NAMES, [Outcome(1, 0)], lambda *_: [Outcome(1, end, [0])], terminal=[1])
    env = FiniteEnv(game_of(model, 1, truncates=truncates))
    env.reset()
    assert env.step(0)[2:4] == expected
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)


def test_a_reset_can_show_the_start_state():
    start = [Outcome(0.5, state, [state]) for state in range(2)]
    env = FiniteParallelEnv(game_of(from_rules(NAMES, start, lambda *_: [Outcome(1, 0, [0])])))
    assert env.observation_space("a").n == 2
    assert {(env.reset(seed=seed)[0]["a"], env.state()[0]) for seed in range(20)} == {
        (0, 0),
        (1, 1),
    }


def test_the_scene_tells_the_last_step():
    model = from_rules(NAMES, [Outcome(1, 0)], lambda state, _: [Outcome(1, 1 - state, [1], [7])])
    game = game_of(model)
    engine = Engine(game, game.seat(), 1)
    engine.reset(np.ones(1, bool))
    assert engine.scene(0) == (0, 0, 0, 0, None, (2,), (0.0,), 1)
    engine.step(np.zeros(1, np.int64))
    assert engine.scene(0) == (1, 1, 0, 0, (0,), (1,), (7.0,), 1)


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        (Outcome(0.9, 0, [0]), "sum to 0.9"),
        (Outcome(-1, 0, [0]), "negative"),
        (Outcome(1, 2, [0]), "state that does not exist"),
        (Outcome(1, 0, [2]), "observation that does not exist"),
        (Outcome(1, 0), "observation that does not exist"),
        (Outcome(1, 0, [0], [np.nan]), "finite"),
    ],
)
def test_a_faulty_model_never_reaches_compiled_code(outcome, message):
    with pytest.raises(ValueError, match=message):
        from_rules(NAMES, [Outcome(1, 0)], lambda *_: [outcome])


def test_a_faulty_opponent_never_reaches_compiled_code():
    game = game_of(random_model(0))
    with pytest.raises(ValueError, match="successors"):
        Controller(np.ones(1), np.eye(1, 2), np.array([[0, 1]]))
    with pytest.raises(ValueError, match="sum to 1"):
        Controller.blind([0.5, 0.4], 2)
    with pytest.raises(ValueError, match="has 3 actions and 2 observations"):
        FiniteEnv(game, Controller.blind([1, 0, 0], 2))
    with pytest.raises(ValueError, match="opponent must be one of 'random'"):
        FiniteEnv(game, "sly")
