import collections

import numpy as np
import pytest

from tests.wargus_lite.tabular.reference import assert_frequencies
from wargus_lite import uav_pursuit_v0
from wargus_lite.tabular.games.pursuit.rules import Grid

UP, DOWN, LEFT, RIGHT = range(4)
GRID = Grid(3, 2)


def outcomes(predator, prey, moves):
    """The chance of each pair of sectors and the predator's reward."""
    found = collections.Counter()
    after = uav_pursuit_v0.game().model.after(GRID.state(predator, prey), moves)
    for chance, state, _, rewards in zip(*after, strict=True):
        assert rewards.sum() == 0
        found[*GRID.positions(state), rewards[0]] += chance
    return dict(found)


@pytest.mark.parametrize(
    ("predator", "prey", "moves", "expected"),
    [
        ((0, 1), (2, 1), (RIGHT, LEFT), {((1, 1), (1, 1), 1): 0.8, ((0, 1), (1, 1), 0): 0.2}),
        ((0, 1), (2, 1), (LEFT, DOWN), {((0, 1), (2, 1), 0): 1}),  # both against a wall
        ((0, 1), (1, 1), (RIGHT, LEFT), {((1, 1), (1, 1), 1): 0.8, ((0, 1), (0, 1), 1): 0.2}),
        ((0, 1), (1, 0), (UP, LEFT), {((0, 0), (0, 0), -1): 0.8, ((0, 1), (0, 0), -1): 0.2}),
        ((0, 0), (1, 0), (RIGHT, LEFT), {((1, 0), (1, 0), 1): 0.8, ((0, 0), (0, 0), -1): 0.2}),
    ],
)
def test_flights_worked_by_hand(predator, prey, moves, expected):
    assert outcomes(predator, prey, moves) == pytest.approx(expected)


def test_sampled_bearings_and_signals_match_the_documented_chances():
    env = uav_pursuit_v0.vector_env(30_000, "high")
    env.reset(seed=0)
    seen = env.step(np.full(30_000, UP))[
        0
    ]  # the prey climbs too, so only a stall leaves them apart
    expected = np.outer([0.8, 0, 0.2], [0.85, 0.05, 0.05, 0.05])
    assert_frequencies(np.bincount(seen, minlength=12), expected.ravel())


def test_the_bearing_is_public_and_the_outcome_is_in_the_info():
    env, rng, endings = uav_pursuit_v0.parallel_env(horizon=8), np.random.default_rng(0), set()
    for seed in range(150):
        env.reset(seed=seed)
        while env.agents:
            seen, rewards, ended, _, infos = env.step({a: rng.integers(4) for a in env.agents})
            (x, y), prey = GRID.positions(env.state()[0])
            bearing = 0 if y == prey[1] else 1 if x == prey[0] else 2
            assert seen["predator_0"] // 4 == seen["prey_0"] // 4 == bearing
            escaped = prey == (0, 0)
            caught = prey == (x, y) and not escaped
            assert infos["prey_0"] == {"caught": caught, "escaped": escaped}
            assert rewards == {"predator_0": caught - escaped, "prey_0": escaped - caught}
            assert ended["prey_0"] == (caught or escaped or env.state()[1] == 8)
        endings.add(rewards["predator_0"])
    assert endings == {-1, 0, 1}


@pytest.mark.parametrize(
    ("prey", "bearing", "route"),
    [
        ("high", 0, [UP, LEFT, LEFT]),
        ("low", 0, [LEFT, LEFT, UP]),
        ("zigzag", 2, [LEFT, UP, LEFT]),
        ("evasive", 0, [LEFT, UP, LEFT]),
        ("evasive", 2, [LEFT, LEFT, UP]),
    ],
)
def test_routes(prey, bearing, route):
    policy, nodes = uav_pursuit_v0.game().opponents[prey], [0]
    for _ in range(2):
        nodes.append(policy.successor[nodes[-1], 4 * bearing])
    assert policy.actions[nodes].argmax(axis=1).tolist() == route


def test_on_another_grid_every_prey_arrives_by_the_default_horizon_unless_caught():
    env = uav_pursuit_v0.vector_env(500, "mixed", width=2, height=4)
    env.reset(seed=0)
    decided = np.zeros(500, bool)
    for _ in range(env.metadata["horizon"]):
        infos = env.step(np.full(500, DOWN))[-1]
        decided |= infos["caught"] | infos["escaped"]
    assert decided.all()


def test_text():
    env = uav_pursuit_v0.parallel_env(render_mode="ansi")
    env.reset(seed=0)
    assert env.render().splitlines()[:3] == ["step 0 of 3", "G . .", "P . p"]


@pytest.mark.parametrize("settings", [{"width": 1}, {"height": 9}, {"horizon": 0}, {"width": 3.0}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        uav_pursuit_v0.game(**settings)
