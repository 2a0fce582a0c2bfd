from functools import partial

import numpy as np
import pytest

from agents import ppo
from agents.evaluation import evaluate
from agents.features.network import FULL, OWN, Packer
from agents.loading import load_policy
from agents.ppo.training import STEPS, TrainingConfig, check_episodes
from agents.scripted import Script
from tests.agents.ppo.networks import untrained
from wargus_lite.battle_v0 import vector_env


def observations(steps, rows=3, **options):
    env = vector_env(rows, "generated", **options)
    seen, script = [env.reset(seed=0)[0]], Script("nearest", env.metadata)
    for _ in range(steps):
        seen.append(env.step(script(seen[-1]))[0])
    return seen, env.metadata


@pytest.mark.parametrize("fog", [False, True])
def test_it_chooses_among_legal_actions_alike_in_both_forms(fog):
    chances = []
    for form in "full", "shared":
        seen, metadata = observations(40, observation=form, fog=fog, moves=True)
        policy = untrained(4 * fog, moves=True).for_battle(metadata)
        for each in seen:
            assert np.take_along_axis(each["action_mask"], policy(each)[..., None], -1).all()
        chances.append(policy.probabilities(seen[-1]))
    assert np.array_equal(*chances)
    assert chances[0].sum(-1) == pytest.approx(1)
    assert not (chances[0] * (1 - seen[-1]["action_mask"])).any()


def test_under_fog_an_agents_inputs_come_from_its_own_sight_alone():
    [*_, seen], metadata = observations(14, rows=1, fog=True)
    team = Packer(metadata, FULL)(seen)
    assert len(set(np.diff(team.bounds))) > 1
    for index, agent in enumerate(team.place):
        alone = Packer(metadata, FULL)({key: each[:, [agent]] for key, each in seen.items()})
        assert np.array_equal(alone.own[0], team.own[index])
        assert np.array_equal(alone.pairs, team.take(np.array([index])).pairs)


def test_equal_units_know_their_places_and_the_time():
    env = vector_env(1, "mirror", control="both", max_cycles=10)
    seen, _ = env.reset(seed=0)
    for _ in range(5):
        seen, *_ = env.step([env.metadata["agent_rows"]])
    own = Packer(env.metadata, FULL)(seen).own.view(OWN)[:, 0]
    team, enemy = np.split(own["place"], 2)
    assert (np.diff(team) > 0).all()
    assert np.array_equal(team, enemy)
    assert own["elapsed"] == pytest.approx(0.5)


def test_an_agent_sees_the_damage_to_objectives_that_move():
    env = vector_env(1, "convoy:3")
    seen, _ = env.reset(seed=0)
    for _ in range(10):
        seen, *_ = env.step([env.metadata["agent_rows"]])
    health = seen["observation"][0, 0, np.equal(env.metadata["unit_types"], "wagon"), 5]
    own = Packer(env.metadata, FULL)(seen).own.view(OWN)[:, 0]
    assert 0 < health.min() < 1
    assert own["home_damage"][0] == pytest.approx(2 * (1 - health.min()))


def test_memory_counts_and_is_wiped_by_a_new_episode_untold():
    seen, metadata = observations(30, fog=True)

    def after(history):
        policy = untrained(memory=4).for_battle(metadata)
        for each in history:
            policy(each)
        return policy.probabilities(history[-1])

    assert not np.allclose(after(seen), after(seen[-1:]))
    assert np.array_equal(after([*seen, seen[0]]), after(seen[:1]))


@pytest.mark.parametrize("central", [True, False])
def test_it_learns_the_training_map(central, tmp_path):
    make_env = partial(vector_env, scenario="training", reward="killer")
    ppo.train(make_env, 100_000, 0, ppo.Settings(central=central)).save(tmp_path / "team.npz")
    policy = load_policy(tmp_path / "team.npz")
    assert evaluate(policy, make_env(50), 50).won.mean() > 0.7
    assert evaluate(policy, vector_env(2, "transfer2"), 2).steps.all()  # any size of team


def test_misfits_are_refused(tmp_path):
    metadata = vector_env().metadata
    with pytest.raises(ValueError, match="trained with move actions"):
        untrained(moves=True).for_battle(metadata)
    moving = untrained(moves=True).for_battle(vector_env(moves=True).metadata)
    with pytest.raises(ValueError, match="trained with move actions"):
        moving(vector_env().reset(seed=0)[0])
    other = untrained()
    other.weights["embed.weight"] = other.weights["embed.weight"][:, 1:]
    with pytest.raises(ValueError, match="do not fit"):
        other.for_battle(metadata)


def test_the_check_is_a_small_share_of_a_short_run():
    metadata = vector_env(1, "transfer2").metadata
    counts = [check_episodes(TrainingConfig(None, steps), metadata) for steps in (1, 20_000, STEPS)]
    assert counts == [1, 20, 200]


@pytest.mark.parametrize("scenario", ["siege:1000000", "generated:held-out", [3, 1_000_001]])
def test_held_out_battles_are_not_trained_on(scenario):
    with pytest.raises(ValueError, match="is for testing"):
        ppo.train(partial(vector_env, scenario=scenario), 1)
