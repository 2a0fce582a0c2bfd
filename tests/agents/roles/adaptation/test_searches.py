"""The searches that adapt a team in a few trials."""

import numpy as np

from agents.olpomdp import BattleFeatures
from agents.roles.adaptation.bayes_search import BayesSearch, gaussian_process
from agents.roles.adaptation.trials import run_trials
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.library import Library
from tests.agents.roles.planted import make_env, new_units


def search_until_done(search, wins, team_return=lambda team: 0.0, budget=50):
    for _ in range(budget):
        if (team := search.propose()) is None:
            break
        search.tell(wins(team), team_return(team))
    return search.best()


def test_returns_guide_the_bayesian_search_to_a_corner_that_it_otherwise_misses(planted):
    team = new_units([0, 0, 1])
    centre = planted.initialize(team, None)

    def offsets(weights):
        return (weights - centre)[1:, 0]

    def wins(weights):  # both roles must move further than a typical candidate does
        return min(offsets(weights)) > 0.4

    def successes(slope):
        searches = (BayesSearch(planted, team, np.random.default_rng(seed)) for seed in range(10))
        found = (search_until_done(s, wins, lambda w: slope * min(offsets(w))) for s in searches)
        return sum(map(wins, found))

    assert successes(slope=300) >= successes(slope=0) + 4


def test_the_gaussian_process_with_one_observation_by_hand():
    mean, deviation = gaussian_process(np.zeros((1, 1)), np.ones(1), np.array([[0.0], [2.0]]), 2)
    shared = 0.16 * np.exp([0, -0.5])
    np.testing.assert_allclose(mean, shared / 0.25)
    np.testing.assert_allclose(deviation**2, 0.16 - shared**2 / 0.25)


def test_every_trial_episode_is_counted():
    class Counting:
        def __init__(self, wanted, units):
            self.wanted, self.told, self.team = wanted, 0, np.zeros((units, BattleFeatures.size))

        def propose(self):
            return self.team if self.told < self.wanted else None

        def tell(self, won, team_return):
            self.told += 1

        def best(self):
            return self.team

    battles = BattleSet(make_env, range(3))
    searches = [
        Counting(n, len(own)) for n, (_, own) in zip((0, 2, 9), battles.new_units, strict=True)
    ]
    _, used = run_trials(battles, searches, 4, 0, Library.load().role_sets[0])
    assert used.tolist() == [search.told for search in searches] == [0, 2, 4]
