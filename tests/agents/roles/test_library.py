"""The library and the four ideas that build on it."""

from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pytest

from agents.evaluation.battles import evaluate
from agents.olpomdp import BattleFeatures
from agents.roles import growth, starts
from agents.roles.arena import Arena
from agents.roles.bayes_search import BayesSearch, gaussian_process
from agents.roles.joint import JointRoles
from agents.roles.library import HALF_LIFE, Library
from agents.roles.policies import LibraryPolicy
from agents.roles.prior import fit_prior
from agents.roles.switching import SITUATIONS, STAY, SwitchingFeatures
from agents.roles.team import Recruits, Units
from agents.roles.trials import run_trials
from agents.roles.unit_features import INNATE, UNIT_FEATURES
from agents.scripted import Script

make_env = partial(gymnasium.make_vec, "wargus_lite:wargus_lite/Battle-v0")
CENTRES = np.random.default_rng(0).normal(0, 0.5, (3, 180))


def units_of(kinds, seed=0):
    """Each kind has its own planted policy and features."""
    random, kinds = np.random.default_rng(seed), np.array(kinds)
    weights = CENTRES[kinds] + random.normal(0, 0.1, (len(kinds), 180))
    features = 0.3 * kinds[:, None] + random.normal(0, 0.02, (len(kinds), len(UNIT_FEATURES)))
    names = kinds.astype(str)
    return Units(weights, features, np.zeros((len(kinds), 2, 5)), names, names, names)


def recruits(kinds):
    units = units_of(kinds, seed=9)
    return Recruits(units.features, units.types)


@pytest.fixture(scope="module")
def planted():
    return Library.founded_on(fit_prior(units_of([0] * 8 + [1] * 4), sweeps=5))


def test_a_new_kind_of_unit_founds_a_role_and_is_then_given_it(planted):
    grown = planted.grown(units_of([0, 0, 2, 2, 2], seed=1), met=1, seed=0)
    assert (planted.prior.count, grown.prior.count) == (2, 3)
    started = grown.start(recruits([2, 0, 1]), None)
    np.testing.assert_allclose(started, CENTRES[[2, 0, 1]], atol=0.25)


def test_recent_policies_count_most_for_the_library_and_the_baseline_alike(planted):
    newer = units_of([0] * 8, seed=1)
    grown = planted.grown(newer, met=int(HALF_LIFE), seed=0)
    expected = (planted.prior.units.weights[:8].mean(axis=0) + 2 * newer.weights.mean(axis=0)) / 3
    np.testing.assert_allclose(grown.start(recruits([0]), None)[0], expected)
    by_type = starts.copy_by_type(grown.prior.units, recruits([0]), None, grown.standing)
    np.testing.assert_allclose(by_type[0], expected)


def test_a_starting_distance_never_decides_a_role_in_the_library():
    units = units_of([0] * 6 + [1] * 2)
    units.features[:, :INNATE] = 0.3  # so the roles differ in their distances alone
    library = Library.founded_on(fit_prior(units, sweeps=5))
    np.testing.assert_allclose(library.chances(units.features), [[0.75, 0.25]] * 8)


def test_copy_by_type_gives_a_new_type_the_nearest_types_policy():
    past = units_of([0, 0, 1])
    found = starts.copy_by_type(past, recruits([2, 0]), None)
    np.testing.assert_allclose(found, [past.weights[2], past.weights[:2].mean(axis=0)])


def test_only_teams_that_ended_up_winning_are_admitted():
    won = np.array([[1, 1, 1, 1, 0, 0], [0, 0, 0, 0, 1, 0], [0, 0, 0, 0, 0, 0]])
    assert growth.admitted(["faded", "learned", "failed"], won) == ["learned"]


def test_a_stored_library_comes_back_whole_and_a_damaged_one_is_refused(planted, tmp_path):
    library = replace(planted, successors=np.array([1, STAY, 0, STAY]))
    library.save(tmp_path / "library.npz")
    np.testing.assert_equal(Library.load(tmp_path / "library.npz").stored(), library.stored())
    for key, value in ("successors", np.full(4, 2)), ("roles", np.arange(12) * 2), ("base", None):
        with pytest.raises(ValueError, match="damaged"):
            Library.from_stored(library.stored() | {key: value})


def test_situations_follow_from_who_is_alive():
    env = make_env(num_envs=16, scenario="generated")
    features = SwitchingFeatures(env.metadata, np.zeros(len(SITUATIONS), int))
    names, script = np.array(env.metadata["unit_names"]), Script("nearest", env.metadata)
    kinds = [
        np.char.startswith(names, "ballista"),
        np.char.find(names, "tower") >= 0,
        np.isin(env.metadata["unit_types"], ["knight", "footman", "archer"])
        & np.char.startswith(names, "enemy"),
    ]
    observation, met = env.reset(seed=0)[0], set()
    for _ in range(150):
        observation, *_ = env.step(script(observation))
        blocks = features.blocks(observation).reshape(16, -1)
        for alive, found in zip(env.state()[..., 0] > 0, blocks, strict=True):
            ballista, towers, guards = (alive[kind].any() for kind in kinds)
            expected = (1 + guards) if not towers else 3 if not ballista else 0 if guards else 4
            assert set(found[alive[: len(found)]]) <= {expected}
            met.add(expected)
    assert met == {0, 1, 2, 3, 4}


def test_switches_are_learned_and_win_other_battles_too():
    plain = Library.load().without_switching()
    switching = growth.learn_switches(plain, Arena(make_env, range(40)), seed=0)
    arena = Arena(make_env, range(40, 100))
    weights = arena.first_weights(plain.start, 0)
    assert arena.play(weights, 1, switching).won.sum() > arena.play(weights, 1).won.sum()


def test_the_shipped_library_is_competent_and_names_the_roles_it_switches_to():
    env, library = make_env(num_envs=40, scenario="generated"), Library.load()
    assert evaluate(LibraryPolicy(library, env.metadata), env, 80).won.mean() > 0.75
    single = gymnasium.make("wargus_lite/Battle-v0", scenario="training")
    policy, said, over = LibraryPolicy(library, single.metadata), [], False
    observation, _ = single.reset(seed=0)
    while not over:
        said.append(policy.roles(observation))
        observation, _, terminated, truncated, _ = single.step(policy(observation))
        over = terminated or truncated
    assert said[0][0] != said[0][5]
    assert said[-1][:5] != said[0][:5]


def search_until_done(search, wins, team_return=lambda team: 0.0, budget=50):
    for _ in range(budget):
        if (team := search.propose()) is None:
            break
        search.tell(wins(team), team_return(team))
    return search.best()


def test_joint_assignment_finds_a_team_that_independent_draws_would_not(planted):
    def wins(team):  # it takes at least three of the six in the role that only the seventh favours
        return np.sum(np.linalg.norm(team - CENTRES[1], axis=1) < 2) >= 4

    team = recruits([0] * 6 + [1])
    assert not wins(planted.start(team, None))
    searches = (JointRoles(planted, team, np.random.default_rng(seed)) for seed in range(20))
    assert sum(wins(search_until_done(search, wins)) for search in searches) >= 18


def test_returns_guide_the_bayesian_search_to_a_corner_that_it_otherwise_misses(planted):
    team = recruits([0, 0, 1])
    centre = planted.start(team, None)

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

    arena = Arena(make_env, range(3))
    searches = [
        Counting(n, len(own)) for n, (_, own) in zip((0, 2, 9), arena.recruits, strict=True)
    ]
    _, used = run_trials(arena, searches, 4, 0, Library.load())
    assert used.tolist() == [search.told for search in searches] == [0, 2, 4]
