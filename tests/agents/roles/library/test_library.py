"""The library: its growth, its gate and its switches."""

from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pytest

from agents.evaluation.battles import evaluate
from agents.features.units import INNATE
from agents.roles import Library, LibraryPolicy, initializers
from agents.roles.library import growth
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.role_set import HALF_LIFE, RoleSet
from agents.roles.library.switch_search import learn_switches
from agents.roles.switching import (
    STAY,
    PolicyLayout,
    SwitchingFeatures,
    in_words,
    situation,
    stored_situations,
)
from agents.roles.units import NewUnits
from agents.scripted import Script
from tests.agents.roles.planted import CENTRES, make_env, new_units, units_of
from wargus_lite.battle import PAPER_MAPS


def test_a_new_kind_of_unit_founds_a_role_and_is_then_given_it(planted):
    grown = planted.grown(units_of([0, 0, 2, 2, 2], seed=1), met=1, seed=0)
    assert (planted.prior.count, grown.prior.count) == (2, 3)
    started = grown.initialize(new_units([2, 0, 1]), None)
    np.testing.assert_allclose(started, CENTRES[[2, 0, 1]], atol=0.25)


def test_recent_policies_count_most_for_the_library_and_the_baseline_alike():
    older, newer = units_of([0] * 8 + [1] * 4), units_of([0] * 8, seed=1)
    older.features[:8] = newer.features[:] = 0
    grown = RoleSet.learned(older, 0).grown(newer, met=int(HALF_LIFE), seed=0)
    expected = (older.weights[:8].mean(axis=0) + 2 * newer.weights.mean(axis=0)) / 3
    np.testing.assert_allclose(grown.initialize(new_units([0]), None)[0], expected, atol=1e-6)
    by_type = initializers.copy_by_type(grown.prior.units, new_units([0]), None, grown.recency)
    np.testing.assert_allclose(by_type[0], expected)


def test_a_starting_distance_never_decides_a_role_that_olpomdp_learned():
    units = units_of([0] * 12 + [1] * 4)
    units.features[:, :INNATE] = 0.3  # so the roles differ in their distances alone
    probabilities = RoleSet.learned(units, 0).probabilities(NewUnits(units.features, units.types))
    np.testing.assert_allclose(probabilities, [[0.75, 0.25]] * 16)


def test_equal_units_in_one_place_divide_as_earlier_teams_did():
    roles = np.tile([0, 1, 0, 1, 0], 8)
    units = replace(units_of(roles), scenarios=np.repeat(np.arange(8), 5).astype(str))
    units.features[:] = 0.3
    role_set, team = RoleSet.taught(units, roles), NewUnits(units.features[:10], units.types[:10])
    assert np.bincount(role_set.assign(team)).tolist() == [6, 4]
    random = np.random.default_rng(0)
    drawn = [role_set.initialize_by_lot(team, random) for _ in range(400)]
    counts = (np.linalg.norm(np.array(drawn) - CENTRES[1], axis=-1) < 2).sum(axis=1)
    assert np.mean(counts == 4) == pytest.approx(0.25, abs=0.07)  # the binomial's


def test_copy_by_type_gives_a_new_type_the_nearest_types_policy():
    past = units_of([0, 0, 1])
    found = initializers.copy_by_type(past, new_units([2, 0]), None)
    np.testing.assert_allclose(found, [past.weights[2], past.weights[:2].mean(axis=0)])


def test_only_teams_that_ended_up_winning_are_admitted():
    won = np.array([[1, 1, 1, 1, 0, 0], [0, 0, 0, 0, 1, 0], [0, 0, 0, 0, 0, 0]])
    assert growth.admitted(["faded", "learned", "failed"], won) == ["learned"]


def test_a_stored_library_comes_back_whole_and_a_damaged_one_is_refused(planted, tmp_path):
    role_set = planted.switching(situation({1: (-np.inf, 0)}), np.array([1, STAY]))
    library = Library([planted, role_set], np.eye(2, 4, dtype=bool))
    library.save(tmp_path / "library.npz")
    np.testing.assert_equal(Library.load(tmp_path / "library.npz").stored(), library.stored())
    damage = {"1/successors": np.full((1, 2), 2), "0/roles": np.arange(12) * 2, "1/base": None}
    damage |= {"1/situations": np.zeros((1, 2, 3)), "outlines": np.ones((3, 4), bool)}
    for key, value in damage.items():
        with pytest.raises(ValueError, match="damaged"):
            Library.from_stored(library.stored() | {key: value})
    with pytest.raises(ValueError, match="same kind"):
        Library.joined([library, library])


def test_a_unit_that_does_not_switch_keeps_its_own_weights(planted):
    role_set = planted.switching(situation({0: (2, np.inf), 1: (-np.inf, 0)}), np.array([1, STAY]))
    weights = planted.initialize(new_units([0, 1]), None)
    expected = np.hstack([weights, [planted.means[1], weights[1]]])
    np.testing.assert_array_equal(role_set.with_switches(weights), expected)
    assert in_words(role_set.situations[0]) == "walking enemies in sight >= 2 and towers = 0"


def test_the_four_situations_of_format_1_follow_from_who_is_alive():
    env = make_env(num_envs=16, scenario="generated")
    written, _ = stored_situations({"successors": np.zeros(4, int)}, "a library")
    features = SwitchingFeatures(env.metadata, PolicyLayout("targets", written))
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


@pytest.mark.slow
def test_switches_are_learned_and_win_other_battles_too():
    plain = Library.load().role_sets[0].without_switching()
    switching, _ = learn_switches(plain, BattleSet(make_env, range(50)), seed=0)
    battles = BattleSet(make_env, range(50, 130))
    weights = battles.first_weights(plain.initialize, 0)
    gain = (
        battles.play_switching(weights, 1, switching).won.mean()
        - battles.play(weights, 1).won.mean()
    )
    assert gain > 0.05


def test_no_switch_is_learned_between_roles_that_are_the_same():
    units = Library.load().role_sets[0].prior.units[-20:]
    units.weights[:] = units.weights.mean(axis=0)
    role_set = RoleSet.taught(units, np.arange(20) % 2)
    assert not len(learn_switches(role_set, BattleSet(make_env, range(20)), seed=0)[0].situations)


def test_the_shipped_library_names_the_roles_it_switches_to():
    single = gymnasium.make("wargus_lite/Battle-v0", scenario="training")
    policy, said, over = LibraryPolicy(Library.load(), single.metadata), [], False
    observation, _ = single.reset(seed=0)
    while not over:
        said.append(policy.roles(observation))
        observation, _, terminated, truncated, _ = single.step(policy(observation))
        over = terminated or truncated
    assert said[0][0] != said[0][5]
    assert said[-1][:5] != said[0][:5]


@pytest.mark.parametrize(
    ("scenario", "fog", "least"),
    [("generated", False, 0.75), ("generated", True, 0.65), ("siege", None, 0.55)]
    + [("skirmish", None, 0.35), ("two-fronts", None, 0.55)]
    + [(name, fog, 0.85) for name in PAPER_MAPS for fog in (False, True)],
)
def test_the_shipped_library_is_competent(scenario, fog, least):
    episodes = 20 if scenario in PAPER_MAPS else 60
    env = make_env(num_envs=episodes, scenario=scenario, fog=fog)
    assert evaluate(LibraryPolicy(Library.load(), env.metadata), env, episodes).won.mean() >= least


def test_in_a_pool_each_row_plays_from_its_own_shelf_without_being_told():
    pool = partial(make_env, scenario=["skirmish", "two-fronts"], difficulty="easy", fog=False)
    env = pool(num_envs=6)
    policy = LibraryPolicy(Library.load(), env.metadata)
    observation, _ = env.reset(seed=0)
    wins = []
    for _ in range(400):
        observation, _, terminated, truncated, infos = env.step(policy(observation))
        wins += infos["won"][terminated | truncated].tolist()
    assert len(wins) > 15
    assert np.mean(wins) > 0.75
