from dataclasses import replace

import numpy as np
import pytest

from agents.common import full_form, shared_form
from agents.evaluation import evaluate
from agents.scripted import Script
from wargus_lite import battle_v0
from wargus_lite.battle import FAMILIES, load_scenario
from wargus_lite.smac import SmacBattle


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("size", "sizes"), [(5, {5}), (32, {32}), ((7, 9), {7, 8, 9}), (range(7, 9), {7, 8})]
)
def test_team_size(family, size, sizes):
    infos = battle_v0.vector_env(30, family, team_size=size, observation="shared").reset(seed=0)[1]
    assert set(infos["unit_alive"].sum(axis=1).tolist()) == sizes


@pytest.mark.parametrize(
    ("scenario", "options", "message"),
    [
        ("siege", {"team_size": 33}, "a team of 33 is too large for the map"),
        ("siege:larger", {"team_size": 17}, "a team of 34, as larger has"),
        *(
            ("siege", {"team_size": size}, "team_size is")
            for size in (4, (9, 6), "7", 6.5, [], True)
        ),
        ("siege", {"difficulty": "insane"}, "difficulty"),
        ("siege", {"mirrored": True}, "only skirmish"),
        ("siege:heldout", {}, "did you mean 'held-out'"),
        ("siege:", {}, "unknown battle or split"),
        ("siege:99999999", {}, "a family's battle"),
        ("two_fronts", {}, "did you mean 'two-fronts'"),
        ("generated", {"difficulty": "easy"}, "only for the families"),
        (["siege", "training"], {}, "pay by attackers and shares; set reward"),
    ],
)
def test_the_impossible_is_refused(scenario, options, message):
    with pytest.raises(ValueError, match=message):
        battle_v0.vector_env(1, scenario, **options)


def test_a_battle_with_other_rows_cannot_be_picked():
    with pytest.raises(ValueError, match="it is one of siege:larger"):
        battle_v0.gym_env("siege").reset(options={"battle": 1_000_100})


@pytest.mark.parametrize("family", FAMILIES)
def test_the_forms_agree_and_keep_the_ground(family):
    envs = [
        battle_v0.vector_env(3, family, observation=form) for form in ("full", "shared", "flat")
    ]
    full, shared, flat = (env.reset(seed=0)[0] for env in envs)
    policy = Script("expert", envs[0].metadata)
    for _ in range(60):
        np.testing.assert_equal(full_form(shared, envs[1].metadata), full)
        np.testing.assert_equal(shared_form(full, envs[0].metadata), shared)
        assert np.array_equal(flat[..., :-81].ravel(), full["observation"].ravel())
        assert np.array_equal(flat[..., -81:].ravel(), full["terrain"].ravel())
        actions = policy(full)
        full, shared, flat = (env.step(actions)[0] for env in envs)


def test_in_a_pool_each_family_keeps_its_fog():
    env = battle_v0.vector_env(30, list(FAMILIES))
    observation, infos = env.reset(seed=0)
    seen = observation["observation"][..., 0].max(axis=1).sum(axis=1)
    living = env.state()[:, :-1040].reshape(30, -1, 19)[..., 0].sum(axis=1)
    assert np.array_equal(seen[infos["scenario"] == 1], living[infos["scenario"] == 1])
    assert (seen < living)[infos["scenario"] == 0].all()


def test_smacs_interface_counts_the_dead_beside_the_map():
    env, over = SmacBattle("skirmish:1", seed=0), False
    while not over:
        _, over, info = env.step(env.metadata["agent_rows"])
    assert env.get_state().shape == (env.get_state_size(),)
    assert info["dead_allies"] == (env._info["unit_present"] & ~env._info["unit_alive"]).sum() > 0


def test_a_mirrored_skirmish_is_fair():
    scenario = load_scenario("skirmish:4", mirrored=True)
    assert np.array_equal(scenario.ground, scenario.ground[:, ::-1])
    env = battle_v0.vector_env(300, "skirmish", mirrored=True, control="both")
    observation, _ = env.reset(seed=0)
    ours, theirs = np.split(observation["observation"], 2, axis=1)
    np.testing.assert_allclose(ours, np.roll(theirs, ours.shape[2] // 2, axis=2), atol=1e-6)
    assert np.array_equal(*np.split(observation["terrain"], 2, axis=1))
    nearest = Script("nearest", env.metadata)
    against = battle_v0.vector_env(300, "skirmish", mirrored=True, opponent=nearest)
    assert 0.41 < evaluate(nearest, against, 300).won.mean() < 0.59


@pytest.mark.parametrize("family", FAMILIES)
def test_every_win_earns_more_than_every_loss(family):
    env = battle_v0.vector_env(40, family)
    for name in "expert", "roles", "random":
        played = evaluate(Script(name, env.metadata), env, 40)
        assert (played.returns[played.won] >= 14).all()
        assert (played.returns[~played.won] <= 10).all()


def test_pointing_at_a_victim_earns_nothing():
    scenario = load_scenario("skirmish:3")
    units = scenario.units.copy()
    units["walk_cycles"][scenario.kinds.index("footman") : scenario.kinds.index("paladin")] = 9999
    env = battle_v0.gym_env(replace(scenario, units=units), defenders="stand")
    policy, (observation, _) = Script("weakest", env.metadata), env.reset(seed=0)
    earned, over = 0, False
    while not over:
        observation, _, *ended, info = env.step(policy(observation))
        earned, over = earned + info["unit_rewards"], any(ended)
    footmen = np.char.startswith(env.metadata["agent_names"], "footman")
    assert earned.max() > 0
    assert not info["won"]
    assert not earned[footmen].any()
