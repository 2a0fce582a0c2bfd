import itertools

import numpy as np
import pytest

from tests.wargus_lite.tabular import reference
from wargus_lite import tiger_v0
from wargus_lite.tabular.exact import audit as auditing
from wargus_lite.tabular.exact import values as exact
from wargus_lite.tabular.exact.single_agent import single_agent_model

LISTEN, OPEN_LEFT, OPEN_RIGHT = range(3)
LEFT_TWICE = 1 + 3 * 6 + 2  # a left growl and silence, twice
RIGHT_TWICE = 1 + 6 * 6 + 5
GAIN = (0.7225 * 10 - 0.0225 * 100) / 0.745 + 1  # of opening then, over listening
EVERYWHERE, LISTENING = np.ones(43, bool), np.zeros(43, int)


def tables(model, actions):
    return [exact.Table.of_all(model, actions, 3).controller(model)]


def table_value(model, table, horizon):
    return exact.table_value(model, [exact.Table.of_all(model, table, 3)], horizon)


def audit(model, horizon, start, moves, kept, tolerance):
    moves = [(*move, 0) for move in moves]
    return auditing.audit(model, horizon, tables(model, start), moves, [kept], tolerance)


@pytest.fixture(scope="module")
def tiger():
    game = tiger_v0.game()
    return single_agent_model(game.model, game.seat("listener"))


def plain_value(model, table):
    keys = reference.histories([(0,), (1,)], 3, model.blank_start)
    return reference.value(model, lambda history: [table[keys.index(history)]], 3)[0]


@pytest.mark.parametrize("blank", [True, False])
def test_a_neighbour_differs_in_value_by_its_reach_times_its_gain_in_q(blank):
    model = reference.random_model(3, (3,), (2,), 4, blank, ends=True)
    table = np.random.default_rng(0).integers(3, size=7 * (2 - blank))
    reach, values = exact.action_values(model, tables(model, table), 3)
    assert table_value(model, table, 3) == pytest.approx(plain_value(model, table))
    for sequence, action in itertools.product(range(len(table)), range(3)):
        neighbour = np.where(np.arange(len(table)) == sequence, action, table)
        gain = reach[sequence] * (values[sequence, action] - values[sequence, table[sequence]])
        difference = plain_value(model, neighbour) - plain_value(model, table)
        assert np.nan_to_num(gain) == pytest.approx(difference, abs=1e-12)


def test_regret_is_the_best_gain_from_the_pruned_sequences_alone():
    model, rng = reference.random_model(5, (2,), (2,), 4), np.random.default_rng(0)
    table, kept = rng.integers(2, size=7), np.array([1, 1, 0, 0, 1, 0, 0], bool)
    others = [np.where(kept, table, free) for free in itertools.product(range(2), repeat=7)]
    best = max(table_value(model, other, 3) for other in others) - table_value(model, table, 3)
    assert auditing.pruning_regret(model, 3, *tables(model, table), kept) == pytest.approx(best)
    assert best > 0


def test_a_neighbour_better_by_more_than_the_tolerance_fails_unless_pruned(tiger):
    assert audit(tiger, 3, LISTENING, [], EVERYWHERE, 8.25) == (0, pytest.approx(GAIN), True)
    assert not audit(tiger, 3, LISTENING, [], EVERYWHERE, 5.5).held
    assert audit(tiger, 3, LISTENING, [], np.arange(43) < 7, 5.5).held


def test_a_move_that_is_no_improvement_fails_even_if_it_is_undone(tiger):
    assert audit(tiger, 3, LISTENING, [(LEFT_TWICE, OPEN_RIGHT)], EVERYWHERE, 8.25).held
    moves = [(RIGHT_TWICE, OPEN_RIGHT), (RIGHT_TWICE, LISTEN)]
    assert audit(tiger, 3, LISTENING, moves, EVERYWHERE, 8.25)[::2] == (1, False)
    opening = np.full(43, OPEN_LEFT)
    assert audit(tiger, 3, opening, [(0, OPEN_RIGHT)], EVERYWHERE, 1000).false_moves == 1  # a tie


@pytest.mark.parametrize("agent", range(2))
def test_in_a_team_each_agents_q_explains_its_neighbours_values(agent):
    model, rng = reference.random_model(2, ends=True), np.random.default_rng(0)
    keys = reference.histories(range(2), 3, True)
    successors = (1 + np.arange(14)).reshape(7, 2).clip(max=6)
    actions = rng.integers(2, size=(2, 7))

    def plain(chosen):
        policies = [dict(zip(keys, own, strict=True)) for own in chosen]
        return reference.value(model, reference.separately(policies), 3, 0.7)[0]

    team = [exact.Table(own, successors).controller(model) for own in actions]
    reach, values = exact.action_values(model, team, 3, 0.7, agent)
    gains = np.diff(values)[:7, 0] * (1 - 2 * actions[agent])
    for sequence, key in enumerate(keys):
        changed = actions.copy()
        changed[agent, sequence] ^= 1
        gain = np.nan_to_num(0.7 ** len(key) * reach[sequence] * gains[sequence])
        assert gain == pytest.approx(plain(changed) - plain(actions), abs=1e-12)
    kept = [np.full(7, own == agent) for own in range(2)]
    found = auditing.audit(model, 3, team, [], kept, 0, 0.7).greatest_gain
    assert found == pytest.approx(np.nanmax([0, *gains]))
