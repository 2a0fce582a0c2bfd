import csv
import itertools

import numpy as np
import pytest

from tests.wargus_lite.tabular import reference
from tests.wargus_lite.tabular.reference import random_model
from wargus_lite import tiger_v0, uav_pursuit_v0
from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.exact import beliefs, decentralized, solve_within_limits, upper_bounds
from wargus_lite.tabular.exact.beliefs import TooLarge
from wargus_lite.tabular.exact.centralized import best_response, pooled, solve_centralized
from wargus_lite.tabular.exact.decentralized import solve_decentralized
from wargus_lite.tabular.exact.values import joint_value
from wargus_lite.tabular.files.reader import read_model
from wargus_lite.tabular.model import Names, Outcome, from_rules

PUBLISHED = {  # the MADP toolbox's optima at horizons 2, 3 and 4
    "dectiger.dpomdp": (-4, 5.1908125, 4.802755),
    "broadcastChannel.dpomdp": (2, 2.99, 3.89),
    "recycling.dpomdp": (7, 10.660125, 13.38),
    "GridSmall.dpomdp": (0.91, 1.550444, 2.241577),
    "Mars.dpomdp.gz": (5.8, 9.38, 10.1808),
    "Grid3x3corners.dpomdp.gz": (0, 0.1332, 0.4329),
}


def value_of(model, solution, horizon, discount=1.0):
    parts = zip(solution.plans, model.action_counts, model.observation_counts, strict=True)
    policies = [plan.controller(actions, observations) for plan, actions, observations in parts]
    return joint_value(model, policies, horizon, discount)[0]


@pytest.mark.parametrize(
    ("seed", "shape", "horizon"),
    [
        (0, {}, 2),
        (1, {"ends": True}, 2),
        (2, {"actions": (3, 2), "observations": (2, 3)}, 2),
        (3, {"actions": (2, 2, 2), "observations": (2, 2, 2)}, 2),
        (4, {"blank": False, "observations": (2, 1)}, 2),
        (5, {"observations": (1, 2), "ends": True, "states": 2}, 3),
    ],
)
def test_the_decentralised_optimum_is_the_best_of_all_joint_policies(seed, shape, horizon):
    model = random_model(seed, **shape)
    each = [
        reference.all_policies(range(observations), range(actions), horizon, model.blank_start)
        for actions, observations in zip(model.action_counts, model.observation_counts, strict=True)
    ]
    best = max(
        reference.value(model, reference.separately(joint), horizon, 0.9)[0]
        for joint in itertools.product(*each)
    )
    solution = solve_decentralized(model, horizon, 0.9)
    assert solution.value == pytest.approx(best)
    assert value_of(model, solution, horizon, 0.9) == pytest.approx(best)


@pytest.mark.parametrize(
    "shape", [{}, {"ends": True}, {"blank": False, "observations": (2, 1), "actions": (1, 2)}]
)
def test_the_centralised_optimum_is_the_best_of_all_pooled_policies(shape):
    model = random_model(7, **shape)
    symbols, actions = (
        list(itertools.product(*map(range, counts)))
        for counts in (model.observation_counts, model.action_counts)
    )
    policies = reference.all_policies(symbols, actions, 2, model.blank_start)
    best = max(reference.value(model, policy.__getitem__, 2, 0.8)[0] for policy in policies)
    solution = solve_centralized(model, 2, 0.8)
    assert solution.value == pytest.approx(best)
    assert value_of(pooled(model), solution, 2, 0.8) == pytest.approx(best)


@pytest.mark.parametrize("blank", [True, False])
def test_a_best_response_beats_every_other_reply(blank):
    model, horizon = random_model(8, blank=blank, ends=True, team=False), 2 + blank
    parity = Controller.from_rule(0, lambda odd: odd, lambda odd, seen: (odd + seen) % 2, 2, 2)
    theirs = {
        history: sum(history) % 2 for history in reference.histories(range(2), horizon, blank)
    }
    values = [
        reference.value(model, reference.separately([mine, theirs]), horizon)
        for mine in reference.all_policies(range(2), range(2), horizon, blank)
    ]
    assert best_response(model, parity, horizon).value == pytest.approx(max(v[0] for v in values))
    assert joint_value(model, [Controller.blind([1, 0], 2), parity], horizon) == pytest.approx(
        values[0]
    )


def test_a_mixture_is_worth_the_weighted_mean_of_its_parts():
    game = uav_pursuit_v0.game()
    predator, parts = Controller.blind([0.1, 0.2, 0.3, 0.4], 12), list(game.opponents.values())
    each = [joint_value(game.model, [predator, prey], 3) for prey in parts]
    mixed = joint_value(game.model, [predator, Controller.mixture(parts, [1, 2, 3, 4])], 3)
    assert mixed == pytest.approx(np.average(each, axis=0, weights=[1, 2, 3, 4]))


def test_known_tiger_values():
    game, team = tiger_v0.game(), tiger_v0.game(cooperative=True).model
    assert best_response(game.model, game.opponents["listener"], 3).value == pytest.approx(2.72)
    assert solve_centralized(team, 3).value == pytest.approx(13.0154875)
    found = [solve_decentralized(team, horizon).value for horizon in (2, 3, 4)]
    assert found == pytest.approx(PUBLISHED["dectiger.dpomdp"], abs=1e-6)


def test_equal_beliefs_are_shared_so_a_long_horizon_is_solved():
    game = tiger_v0.game()
    value = best_response(game.model, game.opponents["listener"], 300, 0.95).value
    assert value == pytest.approx(19.3714, abs=1e-3)  # Kaelbling et al.'s Tiger, without an end


def test_a_game_that_always_ends_early():
    names = Names(["a", "b"], ["on", "off"], [["x", "y"]] * 2, [["o"]] * 2)
    model = from_rules(
        names, [Outcome(1, 0)], lambda _, actions: [Outcome(1, 1, (0, 0), [sum(actions)] * 2)], [1]
    )
    for solve in solve_centralized, solve_decentralized:
        assert solve(model, 5).value == 2
    assert value_of(model, solve_decentralized(model, 5), 5) == 2


@pytest.mark.parametrize("name", PUBLISHED)
def test_public_team_problems_give_their_published_optima(shared, name):
    model = read_model(shared / "models/dpomdp" / name).model
    for horizon, expected in zip((2, 3, 4), PUBLISHED[name], strict=True):
        solution = solve_decentralized(model, horizon)
        assert solution.value == pytest.approx(expected, abs=1e-6)
        assert value_of(model, solution, horizon) == pytest.approx(expected, abs=1e-6)
    check_expected(shared, f"dpomdp/{name}")


def test_public_pomdps_give_their_expected_values(shared):
    files = [path for path in (shared / "models/pomdp").iterdir() if path.stem != "ejs7"]
    assert len(files) == 9
    for path in files:
        check_expected(shared, f"pomdp/{path.name}")


def check_expected(shared, name):
    rows = csv.DictReader((shared / "models/expected.csv").read_text().splitlines())
    row, model = (
        next(r for r in rows if r["file"] == name),
        read_model(shared / "models" / name).model,
    )
    counts = zip(model.action_counts, model.observation_counts, strict=True)
    blind = [Controller.blind(np.full(actions, 1 / actions), seen) for actions, seen in counts]
    assert model.states == int(row["states"])
    assert joint_value(model, blind, 5)[0] == pytest.approx(
        float(row["random_return_h5"]), abs=2e-6
    )
    for horizon in 2, 3:
        if expected := row[f"centralized_optimum_h{horizon}"]:
            assert solve_centralized(model, horizon).value == pytest.approx(
                float(expected), abs=2e-6
            )


def test_what_cannot_be_finished_is_refused_with_the_limit(monkeypatch):
    team = tiger_v0.game(cooperative=True).model
    with pytest.raises(TooLarge, match="limit of 5,000 search nodes"):
        solve_decentralized(team, 9, effort=0.01)
    with pytest.raises(TooLarge, match="limit is 1,000"):
        solve_decentralized(team, 10**9)
    with pytest.raises(TooLarge, match="limit is 1,000"):
        solve_centralized(team, 10**9)
    monkeypatch.setattr(beliefs, "MAX_BRANCHES", 10_000)
    with pytest.raises(TooLarge, match="limit is 10,000"):
        solve_centralized(random_model(0, states=6), 30)


@pytest.mark.parametrize("seed", range(6))
def test_every_bound_and_cut_leads_to_the_same_optimum(seed, monkeypatch):
    shapes = {"ends": True}, {"blank": False}, {"actions": (2, 2, 2), "observations": (2, 1, 2)}
    model, horizon = random_model(seed, **shapes[seed % 3]), 3 if seed % 3 == 1 else 4
    monkeypatch.setattr(decentralized, "_MANY_TYPES", 10**6)
    plain = solve_decentralized(model, horizon, 0.9).value
    monkeypatch.setattr(decentralized, "_MANY_TYPES", 1)
    monkeypatch.setattr(upper_bounds, "_MOST_WORK", 0)
    solution = solve_decentralized(model, horizon, 0.9)
    assert solution.value == pytest.approx(plain)
    assert value_of(model, solution, horizon, 0.9) == pytest.approx(plain)


@pytest.mark.parametrize(
    ("name", "horizon", "expected"),
    [
        ("dectiger.dpomdp", 7, 9.993568),
        ("dectiger.dpomdp", 8, 12.217263),
        ("broadcastChannel.dpomdp", 100, 90.760423),
        ("recycling.dpomdp", 15, 47.248521),
        ("GridSmall.dpomdp", 6, 3.717168),
        ("Grid3x3corners.dpomdp.gz", 5, 0.895656),
        pytest.param("broadcastChannel.dpomdp", 900, 814.709393, marks=pytest.mark.slow),
        pytest.param("recycling.dpomdp", 70, 216.479290, marks=pytest.mark.slow),
    ],
)
def test_long_horizons_give_their_published_optima(shared, name, horizon, expected):
    model = read_model(shared / "models/dpomdp" / name).model
    solution = solve_decentralized(model, horizon)
    assert solution.value == pytest.approx(expected, abs=1e-6)
    assert value_of(model, solution, horizon) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "shape", [{"ends": True}, {"blank": False}, {"actions": (3,), "observations": (3,)}]
)
def test_past_the_limit_the_optimum_lies_between_the_policy_and_the_bound(shape, monkeypatch):
    model, horizon = random_model(3, states=4, **shape), 3 + ("blank" not in shape)
    best = solve_decentralized(model, horizon, 0.9).value
    with monkeypatch.context() as patch:
        patch.setattr("wargus_lite.tabular.exact.centralized.MAX_TOTAL_BRANCHES", 0)
        found = solve_within_limits(model, horizon, 0.9, effort=1e-6)
    assert found.value - 1e-9 <= best <= found.upper_bound + 1e-9
    assert found.optimal == (found.upper_bound - found.value < 1e-9)
    assert value_of(model, found, horizon, 0.9) == pytest.approx(found.value)


def test_questions_without_an_answer_are_refused():
    model = tiger_v0.game().model
    with pytest.raises(ValueError, match="same reward"):
        solve_decentralized(model, 2)
    with pytest.raises(ValueError, match="discount"):
        solve_centralized(model, 2, float("nan"))
    with pytest.raises(ValueError, match="1 policies for 2 agents"):
        joint_value(model, [Controller.blind([1, 0, 0], 6)], 2)


def test_a_forbidding_penalty_hides_no_difference():
    model = random_model(2, (3, 3))
    forbidden = np.append(model.step_rows() % 9 == 8, [False] * len(model.start.state))
    values = []
    for penalty in 1e3, 1e9:
        model.outcomes.rewards[forbidden] = -penalty
        values.append(solve_decentralized(model, 3).value)
    assert values[0] == pytest.approx(values[1], abs=1e-5)


def test_occupancies_that_rounding_parts_are_still_followed():
    team = tiger_v0.game(cooperative=True).model
    found = solve_within_limits(team, 12, 0.1, effort=0.01)
    assert value_of(team, found, 12, 0.1) == pytest.approx(found.value)
