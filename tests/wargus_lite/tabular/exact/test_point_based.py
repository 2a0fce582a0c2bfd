"""The point-based solver's bounds, against exact answers."""

import numpy as np
import pytest

from tests.wargus_lite.tabular.reference import random_model
from wargus_lite import InputError, tiger_v0
from wargus_lite.tabular.exact import centralized, joint_value, solve_endless, solve_within_limits
from wargus_lite.tabular.exact.approximate import upper_bound_on
from wargus_lite.tabular.exact.centralized import solve_centralized
from wargus_lite.tabular.exact.point_based import solver
from wargus_lite.tabular.exact.point_based.blocks import blocks_of
from wargus_lite.tabular.files.reader import read_model
from wargus_lite.tabular.model import Names, Outcome, from_rules


def alone(seed):
    return random_model(seed, (2,), (2,), states=3 + seed % 2, blank=seed % 3, ends=seed % 4 > 1)


@pytest.mark.parametrize("seed", range(12))
def test_the_bounds_hold_the_optimum_and_the_policy_earns_the_lower(seed):
    model, discount = alone(seed), (0, 0.1, 0.2)[seed // 4]
    found = solve_endless(model, discount, gap=1e-5)
    best, rest = solve_centralized(model, 8, discount).value, 7 * discount**8 + 1e-9
    assert found.ending == "gap"
    assert found.value - rest <= best <= found.upper_bound + rest <= found.value + 1e-5 + rest
    rough = solve_endless(model, 0.9, gap=1.0)
    assert (
        rough.value - 1e-6
        <= joint_value(model, rough.plans, 200, 0.9)[0]
        <= rough.upper_bound + 1e-6
    )


@pytest.mark.parametrize("seed", range(6))
def test_past_the_exact_limit_it_finds_the_same_optimum(seed, monkeypatch):
    model, discount = alone(seed), np.float64((1, 0.6)[seed % 2])
    best = solve_centralized(model, 6, discount).value
    monkeypatch.setattr(centralized, "MAX_TOTAL_BRANCHES", 0)
    found = solve_within_limits(model, 6, discount)
    assert found.optimal
    assert found.value == pytest.approx(best, abs=1e-5)
    assert upper_bound_on(model, 6, discount, effort=0) >= best - 1e-9


def test_what_the_agent_always_knows_parts_the_states():
    """It walks round five places, and never sees the coin."""
    names = Names(["walker"], list("abcdefghij"), [["on"]], [["nothing"]])
    start = [Outcome(0.5, coin) for coin in range(2)]
    model = from_rules(names, start, lambda state, _: [Outcome(1, (state + 2) % 10, [0], [1])])
    assert np.diff(blocks_of(model, 0.5).first_state).tolist() == [1] + [2] * 6
    assert solve_endless(model, 0.5, gap=1e-9).value == pytest.approx(2)


def test_it_says_which_limit_stopped_it(monkeypatch):
    model = random_model(0, (3,), (3,), states=8)
    assert solve_endless(model, 0.95, gap=0, seconds=0).ending == "time"
    monkeypatch.setattr(solver, "_MOST_BYTES", 1e5)
    found = solve_endless(model, 0.95, gap=0)
    assert found.ending == "memory"
    assert found.value - 1e-6 <= joint_value(model, found.plans, 400, 0.95)[0] <= found.upper_bound


def test_a_team_and_a_discount_of_1_are_refused():
    with pytest.raises(InputError, match="cannot talk"):
        solve_endless(tiger_v0.game(cooperative=True).model, 0.9)
    with pytest.raises(InputError, match="discount"):
        solve_endless(alone(0), 1)


def test_the_upper_bound_falls_where_play_never_reaches_a_certain_state(shared):
    model = read_model(shared / "cases/diagnosis.POMDP").model
    bounds = solver.Solver(model, 0.95, gap=0.01)
    bounds.advance(10**10)
    assert bounds.ending == "gap"
    assert bounds.upper >= 17.5164  # what a policy of SARSOP's earns
