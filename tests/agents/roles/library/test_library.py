"""The library: its growth, its gate and its switches."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from agents.evaluation.battles import evaluate
from agents.roles import initializers
from agents.roles.library import growth
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.library import HALF_LIFE, Library
from agents.roles.library.switching import SITUATIONS, STAY, SwitchingFeatures
from agents.roles.policies import LibraryPolicy
from agents.roles.prior.prior import fit_prior
from agents.roles.unit_features import INNATE
from agents.scripted import Script
from tests.agents.roles.planted import CENTRES, make_env, new_units, units_of


def test_a_new_kind_of_unit_founds_a_role_and_is_then_given_it(planted):
    grown = planted.grown(units_of([0, 0, 2, 2, 2], seed=1), met=1, seed=0)
    assert (planted.prior.count, grown.prior.count) == (2, 3)
    started = grown.initialize(new_units([2, 0, 1]), None)
    np.testing.assert_allclose(started, CENTRES[[2, 0, 1]], atol=0.25)


def test_recent_policies_count_most_for_the_library_and_the_baseline_alike(planted):
    newer = units_of([0] * 8, seed=1)
    grown = planted.grown(newer, met=int(HALF_LIFE), seed=0)
    expected = (planted.prior.units.weights[:8].mean(axis=0) + 2 * newer.weights.mean(axis=0)) / 3
    np.testing.assert_allclose(grown.initialize(new_units([0]), None)[0], expected)
    by_type = initializers.copy_by_type(grown.prior.units, new_units([0]), None, grown.recency)
    np.testing.assert_allclose(by_type[0], expected)


def test_a_starting_distance_never_decides_a_role_in_the_library():
    units = units_of([0] * 6 + [1] * 2)
    units.features[:, :INNATE] = 0.3  # so the roles differ in their distances alone
    library = Library.founded_on(fit_prior(units, sweeps=5))
    np.testing.assert_allclose(library.chances(units.features), [[0.75, 0.25]] * 8)


def test_copy_by_type_gives_a_new_type_the_nearest_types_policy():
    past = units_of([0, 0, 1])
    found = initializers.copy_by_type(past, new_units([2, 0]), None)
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
    switching = growth.learn_switches(plain, BattleSet(make_env, range(40)), seed=0)
    battles = BattleSet(make_env, range(40, 100))
    weights = battles.first_weights(plain.initialize, 0)
    assert (
        battles.play_switching(weights, 1, switching).won.sum() > battles.play(weights, 1).won.sum()
    )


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
