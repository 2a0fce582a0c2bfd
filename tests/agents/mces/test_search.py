import signal
from itertools import islice
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, VectorWrapper

from agents.mces import METHODS, OpponentModels, Problem, Settings, bounds, search, search_match
from wargus_lite import model_file_v0, tiger_v0, uav_pursuit_v0
from wargus_lite.finite_games import Match
from wargus_lite.tabular import Controller, FiniteVectorEnv, opponent_models
from wargus_lite.tabular.exact import Table, table_value

MODELS = Path(__file__).parents[2] / "wargus_lite/tabular/models"
TIGER = Match(tiger_v0.game(), "listener")
RIVALS = Match(tiger_v0.game(rivalry=0.5, public_growl=True), "listener")
PURSUIT = Match(uav_pursuit_v0.game(), "mixed")
TIGER_PROBLEM = Problem(3, -100, 10)


CLIMBING = Settings(explore=0)


def value(match, result):
    tables = [Table(agent.policy, agent.sequences.successors()) for agent in result.agents]
    return table_value(match.model, tables, match.horizon, result.problem.discount)


def held(match, result):
    """Also, its graphs and its tables are worth the same."""
    figures = dict(islice(match.exact_figures(result.claims()), 3))
    assert figures["value"] == pytest.approx(value(match, result))
    return figures["guarantee_held"]


def test_from_a_constant_policy_tiger_ends_near_the_best_response():
    for seed in range(3):
        result = search_match(TIGER, CLIMBING, seed)
        assert result.certified
        assert held(TIGER, result)
        assert value(TIGER, result) > 2.72 - 0.5
    assert result.certificate().startswith("Estimated value")
    assert "Local certificate only, with probability at least 90%" in result.certificate()
    assert "5.5 reward units" in result.certificate()
    assert "6.6 reward units" in result.certificate()


@pytest.mark.parametrize(("match", "epsilon", "prune"), [(RIVALS, 0.05, 0.15), (PURSUIT, 0.1, 0.2)])
def test_the_papers_settings_rank_the_methods(match, epsilon, prune):
    plain, aware, racing = results = [
        search_match(match, Settings(method, epsilon, 0.1, prune, explore=0), 0)
        for method in ("mces-p", "mces-ip", "racing")
    ]
    for result in results:
        assert result.certified
        assert held(match, result)
        assert np.array_equal(result.start, plain.start)
        assert dict(match.exact_figures(result.claims()))["regret"] <= result.regret_bound
    assert aware.samples_per_transform < 0.7 * plain.samples_per_transform
    assert aware.mean_k < 0.7 * plain.mean_k
    assert 20 * racing.env_steps < plain.env_steps  # one seed; pac-table measures the mean
    assert value(match, racing) >= value(match, plain) - 1e-9
    if match is RIVALS:
        assert [stage.cap for stage in plain.stages] == [228_897, 268_822, 292_177]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["relay.dpomdp", "machine.POMDP", "ladder.MDP"])
def test_every_method_runs_on_model_files(name, method):
    match = Match(model_file_v0.game(MODELS / name, horizon=2), centralized=method in METHODS[2:])
    result = search_match(match, Settings(method, epsilon=0.15, prune=0.1, explore=0), 0)
    assert result.certified
    assert held(match, result)


def test_racing_from_random_policies_keeps_its_guarantee_through_many_moves():
    rng, moves = np.random.default_rng(0), 0
    for seed in range(3):
        result = search(
            lambda rows: uav_pursuit_v0.vector_env(rows, "mixed"), Problem(3, -1, 1),
            Settings(epsilon=0.1, prune=0.1), seed=seed, start=rng.integers(4, size=157),
        )  # fmt: skip
        reach = PURSUIT.reach(result.graphs())
        assert held(PURSUIT, result)
        assert reach[result.pruning.kept].all()
        moves += len(result.moves)
    assert moves >= 10


def test_the_audit_fails_a_margin_fifty_times_too_small(monkeypatch):
    margin = bounds.margin
    monkeypatch.setattr(bounds, "margin", lambda *arguments: margin(*arguments) / 50)
    results = [search_match(TIGER, Settings("mces-p"), seed) for seed in range(5)]
    assert all(result.certified for result in results)
    assert sum(not held(TIGER, result) for result in results) >= 3  # where δ allows one in ten


def test_restarts_find_the_centralised_optimum_of_dec_tiger():
    match = Match(tiger_v0.game(cooperative=True), centralized=True)
    trapped = np.zeros(21, int)
    trapped[[1, 4]] = 8, 4  # open after one pair of agreeing growls: a local optimum
    make = lambda rows: tiger_v0.vector_env(rows, cooperative=True)  # noqa: E731
    values = [
        value(match, search(make, Problem(3, -101, 20), settings, start=trapped))
        for settings in (Settings(epsilon=0.1, prune=0, restarts=count) for count in (0, 2))
    ]
    assert values == pytest.approx([12.592825, 13.0154875])


@pytest.mark.slow
def test_mces_mp_finds_the_centralised_optimum_of_dec_tiger():
    match = Match(tiger_v0.game(cooperative=True), centralized=True)
    result = search_match(match, Settings("mces-mp", prune=0, restarts=3), 1)
    assert result.certified
    assert value(match, result) == pytest.approx(13.0154875)


def test_it_ends_without_pruning_although_sequences_cannot_occur():
    match = Match(uav_pursuit_v0.game(horizon=2), "high")
    result = search_match(match, Settings(prune=0, explore=0), 0)
    impossible = match.reach(result.graphs()) == 0
    assert result.certified
    assert np.array_equal(~result.pruning.kept, impossible)
    assert f"the other {impossible.sum()}," in result.certificate()
    assert 0 < result.regret_bound < 0.001


@pytest.mark.parametrize("budget", [0, 1000, 100_000])
def test_a_budget_is_never_passed_and_leaves_the_result_uncertified(budget):
    result = search_match(TIGER, Settings(max_steps=budget, explore=0), 0)
    assert budget - 2000 < result.env_steps <= budget
    assert result.ending == "budget"
    assert "NOT CERTIFIED" in result.certificate()
    assert (value(TIGER, result) > -2.9) == (budget == 100_000)


def test_ctrl_c_returns_the_moves_so_far():
    def interrupt(progress):
        if progress.moves:
            signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    result = search_match(TIGER, CLIMBING, 0, interrupt)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert (result.ending, result.certified) == ("interrupted", False)
    assert -3 < value(TIGER, result) < 2


def test_steps_are_counted_as_the_environment_takes_them_and_seeds_repeat():
    taken = []

    class Counting(VectorWrapper):
        def reset(self, **arguments):
            self.resetting = 0
            return self.env.reset(**arguments)

        def step(self, actions):
            taken.append(self.num_envs - self.resetting)
            result = self.env.step(actions)
            self.resetting = (result[2] | result[3]).sum()
            return result

    settings = Settings(epsilon=0.1, prune=0.2, explore=50_000)
    result = search(
        lambda rows: Counting(uav_pursuit_v0.vector_env(rows, "mixed")), Problem(3, -1, 1), settings
    )
    again = search_match(PURSUIT, settings, 0)
    assert result.env_steps == sum(taken) == again.env_steps
    assert result.moves == again.moves


def test_someone_elses_environment():
    def make(rows):
        return gymnasium.make_vec("FrozenLake-v1", rows, desc=["SF", "HG"], is_slippery=False)

    down, right = 1, 2
    problem, settings = Problem(2, 0, 1, blank_start=False), Settings(epsilon=0.3, prune=0.4)
    result = search(make, problem, settings, start=np.full(20, right))
    assert result.certified
    assert result.policy[[0, result.sequences.child(0, 1)]].tolist() == [right, down]


def test_a_game_in_which_nothing_matters_is_certified_at_once(tmp_path):
    (tmp_path / "flat").write_text(
        "states: 1 actions: 2 observations: 2 T: * identity O: * uniform"
    )
    result = search_match(Match(model_file_v0.game(tmp_path / "flat")), Settings("mces-ip"), 0)
    assert (result.certified, result.env_steps) == (True, (2 * 128 + 512) * 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"problem": Problem(3, -1, 10)}, "outside the stated range"),
        ({"problem": Problem(3, -1, -1)}, "outside the stated range"),
        ({"start": [0, 1]}, "each of the 43 sequences"),
        ({"start": np.full(43, 3)}, "from 0 to 2"),
        ({"settings": Settings("mces-ip")}, "candidate models"),
        ({"make_env": lambda rows: gymnasium.make_vec("CartPole-v1", rows)}, "must be Discrete"),
        ({"make_env": lambda rows: gymnasium.make_vec("FrozenLake-v1", rows)}, "blank_start=False"),
    ],
)
def test_what_would_void_the_guarantee_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        search(**{"make_env": tiger_v0.vector_env, "problem": TIGER_PROBLEM} | arguments)


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "x"},
        {"epsilon": 0},
        {"epsilon": np.nan},
        {"delta": 1},
        {"prune": 1},
        {"restarts": -1},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        Settings(**settings)


@pytest.mark.parametrize("raids", [0.1, 0.06])
def test_mces_ip_is_right_about_an_opponent_that_is_none_of_its_candidates(raids):
    """Guarding is better by over ε, though the only candidate never raids."""
    game = model_file_v0.game(Path(__file__).with_name("raid.dpomdp"), horizon=1)
    told = OpponentModels(**opponent_models(game, 1, [Controller.blind([1, 0], 1)]))
    opponent = Controller.blind([1 - raids, raids], 1)
    for seed in range(15):
        result = search(
            lambda rows: FiniteVectorEnv(game, rows, opponent),
            Problem(1, -100, 1),
            Settings("mces-ip"),
            seed=seed,
            start=[0],
            opponents=told,
        )
        assert result.certified
        assert result.policy.tolist() == [1]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_any_autoreset_mode_is_searched(mode):
    def make_env(rows):
        vector = {"autoreset_mode": mode}
        return gymnasium.make_vec(
            "wargus_lite/UavPursuit-v0", rows, "sync", vector, opponent="low", horizon=2
        )

    result = search(make_env, Problem(2, -1, 1), Settings(epsilon=0.3, prune=0.3, explore=5000))
    assert result.certified
    match = Match(uav_pursuit_v0.game(horizon=2), "low")
    assert held(match, result)
    assert value(match, result) > 0.9


def test_a_team_climbs_until_no_agent_can_gain_alone():
    match = Match(tiger_v0.game(cooperative=True))
    result = search_match(match, CLIMBING, 0)
    assert {move.agent for move in result.moves} == {0, 1}
    assert (result.certified, held(match, result)) == (True, True)
    assert value(match, result) == pytest.approx(5.1908125)


def test_mces_ip_does_not_depend_on_the_candidates_order_and_needs_its_belief():
    game = tiger_v0.game(rivalry=0.5, public_growl=True)
    known = list(game.opponents.values())

    def steps(candidates, frozen=False):
        settings = Settings("mces-ip", 0.2, prune=0.15, frozen_belief=frozen)
        told = OpponentModels(**opponent_models(game, 1, candidates))
        make = lambda rows: FiniteVectorEnv(game, rows, "listener")  # noqa: E731
        return search(make, Problem(3, -105, 60), settings, opponents=told).env_steps

    assert steps(known) == steps(known[::-1]) < steps(known, frozen=True) / 1.3
