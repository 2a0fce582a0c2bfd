"""Sequences, the sampler's leads, and the belief over opponents."""

import itertools

import numpy as np
import pytest

from agents.mces import OpponentModels, Problem
from agents.mces.opponents import beliefs, lead_widths
from agents.mces.sampler import Lineup, Sampler
from agents.mces.sequences import Sequences
from wargus_lite import tiger_v0, uav_pursuit_v0
from wargus_lite.tabular.disclosure import opponent_models
from wargus_lite.tabular.exact.single_agent import single_agent_model
from wargus_lite.tabular.exact.values import action_values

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


def test_tiger_has_86_neighbours_and_a_longest_horizon():
    assert TIGER.neighbours == 86
    with pytest.raises(ValueError, match=r"limit is 2,000,000 .* longest horizon is 8"):
        Sequences(6, 3, 1000, True)


@pytest.mark.parametrize("from_depth", range(3))
def test_leads_and_visits_are_unbiased_although_episodes_end_early(from_depth):
    game, policy = uav_pursuit_v0.game(), np.random.default_rng(1).integers(4, size=157)
    reach, values = action_values(single_agent_model(game.model, game.seat("mixed")), policy, 3)
    sampler = Sampler(
        lambda rows: uav_pursuit_v0.vector_env(rows, "mixed"), Problem(3, -1, 1), 0, 10**9
    )
    lineup = Lineup.empty(sampler.tree)
    lineup.explored[:], lineup.racing[:], lineup.turn[:] = True, True, policy
    rounds = [sampler.explore(policy, lineup, from_depth) for _ in range(90)]
    sequence, action, lead = map(np.concatenate, zip(*rounds, strict=True))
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


def test_the_belief_follows_bayes_rule_on_the_creaks(models):
    sequence = TIGER.child(TIGER.child(0, LEFT_SILENT), LEFT_CREAKING)
    belief = beliefs(models, TIGER, np.zeros(43, int), np.arange(43))[sequence]
    # Only the eager one opens at the second step, and on the right, which creaks so with 0.9.
    assert np.bincount(models.candidate, belief.weights) == pytest.approx([0.05, 0.05, 0.9])


def test_the_sure_range_suits_any_opponent_and_the_predicted_one_the_favourite(models):
    sure, predicted = lead_widths(models, TIGER, np.zeros(43, int), np.arange(43)) / (2 * 3 * 165)
    after_left = TIGER.child(0, LEFT_SILENT)
    mixed, creaked = (TIGER.child(after_left, heard) for heard in (RIGHT_SILENT, LEFT_CREAKING))
    assert sure == pytest.approx(1)
    opening_at_0_and_1_steps = pytest.approx([0.44, 0.60], abs=0.006)
    assert np.square(predicted[[mixed, creaked]]) == opening_at_0_and_1_steps
