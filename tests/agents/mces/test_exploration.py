"""Exploring: what it finds, what it can prove, and the environments that it takes."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from agents.mces import AnyEnv, Problem, Settings, search, search_match
from agents.mces.exploration import Exploration
from agents.mces.rounds import Rounds
from agents.mces.space_index import SpaceIndex
from tests.agents.mces.test_search import held, value
from tests.wargus_lite.tabular.reference import random_model
from wargus_lite import model_file_v0, tiger_v0
from wargus_lite.finite_games import Match
from wargus_lite.tabular import FiniteVectorEnv, Game, plain_drawing, reward_range
from wargus_lite.tabular.exact import solve_centralized, solve_decentralized

QUICK = Settings(explore=400_000)
PREPARE = """states: idle ready
actions: wait prepare collect
observations: none
start: idle
T: * : * : idle 1
T: prepare
0 1
0 1
O: * : * : none 1
R: prepare : * : * : * -1
R: collect : idle : * : * -1
R: collect : ready : * : * 10
"""


def game_of(model, horizon):
    return Game("random", model, horizon, plain_drawing.draw, plain_drawing.describe, True)


@pytest.mark.parametrize(("discount", "best"), [(1, 9), (0.5, 4), (0.05, 0)])
def test_a_reward_that_needs_two_steps_is_found_and_proved_best(tmp_path, discount, best):
    (tmp_path / "model").write_text(PREPARE)
    match = Match(model_file_v0.game(tmp_path / "model", horizon=2), discount=discount)
    result = search_match(match, QUICK, 0)
    assert value(match, result) == pytest.approx(best)
    assert "Near the global optimum" in result.certificate()


@pytest.mark.parametrize("centralized", [False, True])
@pytest.mark.parametrize(
    "shape", [{"ends": True}, {"blank": False}, {"actions": (2, 2, 2), "observations": (2, 2, 2)}]
)
def test_random_teams_come_near_their_own_optimum_and_never_pass_it(shape, centralized):
    horizon = 3 if "ends" in shape else 2
    match = Match(game_of(random_model(4, **shape), horizon), centralized=centralized, discount=0.9)
    result = search_match(match, QUICK, 0)
    best = solve_decentralized(match.model, horizon, 0.9).value
    assert best - 0.02 * result.problem.span < value(match, result) <= best + 1e-9
    assert (result.certified, held(match, result)) == (True, True)
    assert len(result.agents) == (1 if centralized else len(match.game.model.names.agents))


def test_an_agent_cannot_use_what_only_its_teammate_sees(tmp_path):
    (tmp_path / "coin").write_text(
        "agents: 2\nstates: 2\nstart: uniform\nactions:\n1\n2\nobservations:\n2\n1\nT: * "
        ":\nidentity\n"
        "O: * : 0 : 0 0 : 1\nO: * : 1 : 1 0 : 1\nR: 0 0 : 0 : * : * : 1\nR: 0 1 : 1 : * : * : 1\n"
    )
    game = model_file_v0.game(tmp_path / "coin", horizon=2)
    matches = Match(game), Match(game, centralized=True)
    assert [value(match, search_match(match, QUICK, 0)) for match in matches] == pytest.approx(
        [1, 1.5]
    )


@pytest.mark.parametrize("shape", [{"blank": False}, {"ends": True}])
def test_the_upper_bound_is_rarely_below_the_optimum_and_yet_says_something(shape):
    model = random_model(1, (2,), (2,), 3, **shape)
    problem = Problem(2, *reward_range(model), model.blank_start, 0.8)
    best, upper_bounds = solve_centralized(model, 2, 0.8).value, []
    for seed in range(12):
        rounds = Rounds(partial(FiniteVectorEnv, game_of(model, 2)), problem, seed, 10**9)
        exploration = Exploration(rounds, 30_000, 0.5, seed)
        exploration.run()
        upper_bounds.append(exploration.upper_bound)
    assert best <= np.median(upper_bounds) < best + 0.3 * problem.span
    assert np.mean(np.less(upper_bounds, best)) <= 0.5


@pytest.mark.parametrize("settings", [Settings(explore=200_000), Settings("mces-p", 1, prune=0.95)])
def test_only_the_sequences_that_occur_are_stored(settings, tmp_path):
    lines = [
        f"T: 1 : {state} : {(state + 1) % 21} 1\nO: * : {state} : {state} 1" for state in range(21)
    ]
    head = "states: 21\nactions: 2\nobservations: 21\nstart: 0\nT: 0 identity\n"
    (tmp_path / "ring").write_text(head + "\n".join(lines) + "\nR: 0 : 4 : * : * 1")
    match = Match(model_file_v0.game(tmp_path / "ring", horizon=6))
    result = search_match(match, settings, 0)
    assert result.sequences.listed < 100
    assert (result.certified, held(match, result)) == (True, True)
    assert value(match, result) == (2 if settings.explore else 0)


def test_exploring_and_certifying_keep_to_their_steps_and_a_cut_off_search_keeps_its_find():
    match = Match(tiger_v0.game(horizon=5), "listener")
    result = search_match(match, Settings(max_steps=2_000_000), 0)
    assert (result.certified, held(match, result)) == (True, True)
    assert result.env_steps <= 2_000_000
    cut = search_match(match, Settings(prune=0, max_steps=2_000_000), 0)
    assert (cut.ending, value(match, cut) > 3) == ("budget", True)


@pytest.mark.parametrize(
    ("name", "horizon", "centralized", "constant", "best"),
    [
        ("pomdp/cheese.95.POMDP", 6, True, 0.244, 1.05),
        ("pomdp/light_maze.POMDP", 6, True, 0, 1),
        ("dpomdp/dectiger.dpomdp", 3, False, -6, 5.1908125),
        ("dpomdp/recycling.dpomdp", 4, False, 8.951, 13.38),
    ],
)
def test_public_problems_are_nearly_solved(shared, name, horizon, centralized, constant, best):
    match = Match(model_file_v0.game(shared / "models" / name, horizon), centralized=centralized)
    result = search_match(match, Settings(explore=2_000_000), 0)
    assert value(match, result) - constant >= 0.95 * (best - constant)


def test_every_discrete_space_is_numbered_one_to_one():
    space = spaces.Dict(
        a=spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiBinary(2)]),
        b=spaces.MultiDiscrete([2, 2], start=[5, 0]),
        c=spaces.Box(1, 2, (1, 1), np.int8),
    )
    index = SpaceIndex(space)
    values = [index.decode(number) for number in range(index.size)]
    assert index.size == len(set(index.names())) == 96
    assert all(map(space.contains, values))
    assert list(map(index.encode, values)) == list(range(96))


def test_a_gymnasium_environment_is_searched_and_its_player_wins():
    env = gymnasium.make("FrozenLake-v1", desc=["SFF", "HHF", "GFF"], is_slippery=False)
    [player] = search(env, Problem(6, 0, 1), Settings(epsilon=0.5, explore=40_000)).players()
    observation, _ = env.reset(seed=0)
    for _ in range(6):
        observation, reward, *_ = env.step(player(observation))
    assert reward == 1


@pytest.mark.slow
def test_a_pettingzoo_team_is_searched_apart_and_rivals_need_an_opponent():
    settings = Settings(epsilon=0.5, explore=8000)
    team = partial(tiger_v0.parallel_env, cooperative=True, horizon=2)
    first, second = search(team, Problem(2, -101, 20), settings).players()
    assert [player(seen) for player in (first, second) for seen in (2, 0)] == [0] * 4
    with pytest.raises(ValueError, match="rewards differ"):
        search(tiger_v0.parallel_env, Problem(3, -100, 10), settings)
    alone = search(AnyEnv(tiger_v0.parallel_env, "random"), Problem(1, -100, 10), settings)
    assert [player(6) for player in alone.players()] == [0]


def test_an_environment_that_ignores_its_seed_is_refused():
    class Bandit(gymnasium.Env):
        action_space = observation_space = spaces.Discrete(2)

        def __init__(self):
            self.luck = np.random.default_rng(0)

        def reset(self, seed=None, options=None):
            return 0, {}

        def step(self, action):
            return 0, float(self.luck.random() < 0.4 + 0.2 * action), True, False, {}

    with pytest.raises(ValueError, match="does not follow the seed"):
        search(Bandit(), Problem(1, 0, 1))


@pytest.mark.slow
def test_too_few_samples_for_a_long_horizon_leave_the_best_constant_policy():
    match = Match(tiger_v0.game(cooperative=True, horizon=30))
    result = search_match(match, Settings(explore=200_000, max_steps=340_000), 0)
    assert not any(agent.start.any() for agent in result.agents)
