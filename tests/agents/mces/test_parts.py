"""Sequences, the sampler's leads, and the belief over opponents."""

import itertools
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import VectorWrapper

from agents.mces import OpponentModels, Problem
from agents.mces.climbing.sampler import Sampler, Schedule
from agents.mces.rounds import Round, Rounds
from agents.mces.sequences import Sequences
from agents.mces.sequential_tests.opponents import Predictor
from wargus_lite import tiger_v0, uav_pursuit_v0
from wargus_lite.tabular.controller import Controller, Player
from wargus_lite.tabular.disclosure import opponent_models
from wargus_lite.tabular.exact.single_agent import single_agent_model
from wargus_lite.tabular.exact.values import Table, action_values

TIGER = Sequences(6, 3, 3, blank_start=True)
LEFT_CREAKING, LEFT_SILENT, RIGHT_SILENT = 1, 2, 5


@pytest.mark.parametrize("blank", [True, False])
def test_sequences_are_numbered_shortest_first_and_know_their_line(blank):
    tree = Sequences(3, 2, 3, blank)
    lengths = range(not blank, 3 + (not blank))
    spelled = [heard for n in lengths for heard in itertools.product(range(3), repeat=n)]
    assert [tree.spell(sequence) for sequence in range(len(tree))] == spelled
    for sequence, own in enumerate(spelled):
        related = [n for n, other in enumerate(spelled) if other[: len(own)] == own[: len(other)]]
        assert sorted(tree.line(sequence)) == related


def test_sequences_that_were_not_seen_go_by_their_depth_and_last_observation():
    heard = np.array([[0, 0, 0], [2, 2, 1], [0, 3, -1]])
    tree = Sequences.occurring(4, 2, True, heard)
    assert [tree.spell(each) for each in range(tree.listed)] == [(), (1,), (2,), (2, 0), (2, 3)]
    assert (tree.child(2, 3), sorted(tree.line(2))) == (4, [0, 2, 3, 4])
    unseen = tree.child(0, 3)
    assert tree.listed <= unseen < tree.child(unseen, 1) == tree.child(1, 1) == tree.child(2, 1)
    assert tree.depth[[unseen, tree.child(1, 1)]].tolist() == [1, 2]


@pytest.mark.parametrize("blank", [True, False])
def test_a_graph_takes_the_actions_of_its_sequences_seen_or_not(blank):
    tree = Sequences.occurring(4, 9, blank, np.array([[0, 0, 3], [2, 2, 1], [0, 3, -1]]))
    policy = np.random.default_rng(0).integers(9, size=len(tree))
    player = Player(Controller.from_graph(tree.graph(policy), 9, 4), blank)
    for first, second, third in itertools.product(range(4), repeat=3):
        nodes = [
            tree.first(first),
            at := tree.child(tree.first(first), second),
            tree.child(at, third),
        ]
        player.reset()
        assert list(map(player, (first, second, third))) == policy[nodes].tolist()


def test_an_environment_says_whether_it_is_batched_also_through_a_wrapper():
    for mode, slow in ("vector_entry_point", False), ("sync", True):
        make = partial(gymnasium.make_vec, "wargus_lite/Tiger-v0", vectorization_mode=mode)
        rounds = Rounds(
            lambda rows, make=make: VectorWrapper(make(rows)), Problem(3, -100, 10), 0, 0
        )
        assert rounds.slow == slow


def test_tiger_has_86_neighbours_and_a_longest_horizon():
    assert TIGER.neighbours == 86
    with pytest.raises(ValueError, match=r"limit is 2,000,000"):
        Sequences(6, 3, 1000, True)


@pytest.mark.parametrize("from_depth", range(3))
def test_leads_and_visits_are_unbiased_although_episodes_end_early(from_depth):
    game, policy = uav_pursuit_v0.game(), np.random.default_rng(1).integers(4, size=157)
    model = single_agent_model(game.model, game.seat("mixed"))
    reach, values = action_values(model, [Table.of_all(model, policy, 3).controller(model)], 3, 0.8)
    reach = reach[:157]
    problem = Problem(3, -1, 1, discount=0.8)
    rounds = Rounds(lambda rows: uav_pursuit_v0.vector_env(rows, "mixed"), problem, 0, 10**9)
    sampler = Sampler(rounds, Sequences(12, 4, 3, True))
    schedule = Schedule.empty(sampler.tree)
    schedule.explored[:], schedule.racing[:], schedule.turn[:] = True, True, policy
    rounds = [sampler.explore(policy, schedule, from_depth) for _ in range(90)]
    sequence, action, lead, _ = map(np.concatenate, zip(*rounds, strict=True))
    assert set(sampler.tree.depth[sequence]) == {from_depth}
    checked = 0
    for at, tried in set(zip(sequence.tolist(), action.tolist(), strict=True)):
        if len(own := lead[(sequence == at) & (action == tried)]) >= 200:
            gap = values[at, tried] - values[at, policy[at]]
            assert abs(own.mean() - gap) <= 4.5 * (own.std() + 0.05) / np.sqrt(len(own))
            checked += 1
    assert checked >= 3
    visits, _ = sampler.follow(policy, 20_001)
    assert visits[0] == 20_001
    assert (abs(visits - 20_001 * reach) <= 5 * np.sqrt(20_001 * reach) + 2 * (reach > 0)).all()


@pytest.fixture
def models():
    game = tiger_v0.game(rivalry=0.5, public_growl=True)
    return OpponentModels(**opponent_models(game, 1, list(game.opponents.values())))


def listened_to(*heard):
    return Round(np.array([[0, *heard]]).T, *np.zeros((2, len(heard), 1), np.int64))


def test_the_belief_follows_bayes_rule_on_the_creaks(models):
    predict = Predictor(models, True)
    predict(listened_to(LEFT_SILENT, LEFT_CREAKING, -1))
    # Only the eager one opens at the second step, and on the right, which creaks so with 0.9.
    assert predict.prior == pytest.approx(0.99 * np.array([0.05, 0.05, 0.9]) + 0.01 / 3)


@pytest.mark.parametrize(
    ("second", "frozen", "opening"),
    [(RIGHT_SILENT, False, 0), (1 + 3, False, 1), (RIGHT_SILENT, True, 1)],
)
def test_an_episodes_range_is_wide_at_the_steps_where_opening_is_likely(
    models, second, frozen, opening
):
    predict = Predictor(models, True, frozen)
    assert predict.sure_range == 3 * 165
    assert predict(listened_to(LEFT_SILENT, second, RIGHT_SILENT)) == 3 * 110 + opening * 55
