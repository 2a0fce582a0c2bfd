from functools import partial

import numpy as np
import pytest

from agents import ppo
from agents.common.description import BattleDescription
from agents.evaluation import evaluate
from agents.features.network import PLAIN, Packer
from agents.loading import load_policy
from agents.ppo.returns import estimate_advantages
from agents.ppo.sampling import sample
from agents.ppo.training import STEPS, TrainingConfig, check_episodes
from agents.scripted import Script
from tests.wargus_lite.battle.boards import board
from wargus_lite.battle_v0 import vector_env


def untrained(memory=0, moves=False):
    import torch

    from agents.ppo.network import Network

    torch.manual_seed(0)
    network = Network(PLAIN, 8, 16, memory, moves)
    weights = {name: 3 * each for name, each in network.arrays().items()}
    battle = BattleDescription("generated", "generated", {"fog": memory > 0, "moves": moves})
    return ppo.TrainedNetwork(weights, PLAIN.name, battle)


def observations(steps, rows=3, **options):
    env = vector_env(rows, "generated", **options)
    seen, script = [env.reset(seed=0)[0]], Script("nearest", env.metadata)
    for _ in range(steps):
        seen.append(env.step(script(seen[-1]))[0])
    return seen, env.metadata


def test_the_ragged_operations_have_the_true_gradients(torch):
    from agents.ppo.ragged import Pool, Score

    owner, firsts = torch.tensor([0, 0, 0, 2, 2]), torch.tensor([0, 3, 3, 5])  # two have no pair
    pairs, query = (torch.randn(n, 3, dtype=torch.double, requires_grad=True) for n in (5, 4))
    assert torch.allclose(Pool.apply(pairs, owner, firsts), (0 * query).index_add(0, owner, pairs))
    assert torch.autograd.gradcheck(Pool.apply, (pairs, owner, firsts))
    assert torch.autograd.gradcheck(Score.apply, (pairs, query, owner, firsts))


def test_advantages_by_hand():
    # Agent 1 dies in the first step, and the episode ends with the second.
    rewards = np.array([[[1.0, 2]], [[4, 0]]])
    values = np.array([[[10.0, 20]], [[3, 0]], [[99, 99]]])
    acting = np.array([[[1, 1]], [[1, 0]], [[1, 1]]], bool)
    gains = np.zeros_like(values)
    estimate_advantages(rewards, values, acting, np.array([[False], [True]]), 0.5, 0.8, gains)
    ahead = 0.5 * (3 + 0.8 * (4 - 3))
    assert gains[:2][acting[:2]] == pytest.approx([1 + ahead - 10, 2 + ahead - 20, 4 - 3])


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
    team = Packer(metadata, PLAIN)(seen)
    assert len({len(team.pairs[team.owner == index]) for index in range(len(team.own))}) > 1
    for index, agent in enumerate(team.place):
        alone = Packer(metadata, PLAIN)({key: each[:, [agent]] for key, each in seen.items()})
        assert np.array_equal(alone.own[0], team.own[index])
        assert np.array_equal(alone.pairs, team.pairs[team.owner == index])


def test_memory_counts_and_is_wiped_by_a_new_episode_untold():
    seen, metadata = observations(30, fog=True)

    def after(history):
        policy = untrained(memory=4).for_battle(metadata)
        for each in history:
            policy(each)
        return policy.probabilities(history[-1])

    assert not np.allclose(after(seen), after(seen[-1:]))
    assert np.array_equal(after([*seen, seen[0]]), after(seen[:1]))


@pytest.mark.parametrize("options", [{}, {"fog": True, "moves": True}])
def test_learning_sees_the_chances_that_were_played(torch, options):
    """Before any change of weights, a minibatch must repeat the rollout, memory and resets too."""
    from agents.ppo.learner import Learner

    env = vector_env(
        11, "generated", observation="shared", info_state=True, max_cycles=9, **options
    )
    network = untrained(4 * bool(options), bool(options)).network()
    learner, means = Learner(env, network, ppo.Settings(entropy=0), 0), []
    for _ in range(2):
        rollout, _ = learner._play()
        for steps, rows in learner._blocks():
            means.append(learner._learn(rollout, rollout.values, rollout.values, steps, rows)[1])
    assert max(means) < 1e-9  # the values' squared error, at a learning rate of 0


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
    other = untrained()
    other.weights["embed.weight"] = other.weights["embed.weight"][:, 1:]
    with pytest.raises(ValueError, match="do not fit"):
        other.for_battle(metadata)


def test_sampling_follows_the_probabilities():
    log_probs = np.tile(np.float32([np.log(0.25), -1e9, np.log(0.75), -1e9]), (1000, 1))
    actions, chosen = sample(log_probs, np.arange(1000) / 999 * (1 - 1e-12))
    assert np.bincount(actions).tolist() == [250, 0, 750]
    assert chosen == pytest.approx(log_probs[0, actions])


def test_a_single_acting_sample_leaves_the_weights_finite():
    from agents.ppo.learner import Learner

    alone = board("a....W. .......")
    env = vector_env(1, alone, observation="shared", info_state=True, max_cycles=1)
    learner = Learner(env, untrained().network(), ppo.Settings(horizon=1, span=1), 0)
    for _ in range(4):  # every other step only resets, so nobody acts in it
        assert np.isfinite(list(learner.update(0).values())).all()
    assert all(np.isfinite(each).all() for each in learner.network.arrays().values())


def test_the_check_is_a_small_share_of_a_short_run():
    metadata = vector_env(1, "transfer2").metadata
    counts = [check_episodes(TrainingConfig(None, steps), metadata) for steps in (1, 20_000, STEPS)]
    assert counts == [1, 20, 200]


@pytest.mark.parametrize("scenario", ["siege:1000000", "generated:held-out", [3, 1_000_001]])
def test_held_out_battles_are_not_trained_on(scenario):
    with pytest.raises(ValueError, match="is for testing"):
        ppo.train(partial(vector_env, scenario=scenario), 1)
