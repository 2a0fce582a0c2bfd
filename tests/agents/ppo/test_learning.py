"""Rewards, advantages and minibatches."""

import numpy as np
import pytest

from agents import ppo
from agents.ppo.returns import StateReader, estimate_advantages
from agents.ppo.training import TrainingConfig, _rows
from tests.agents.ppo.networks import untrained
from tests.wargus_lite.battle.boards import board
from wargus_lite.battle_v0 import vector_env


def learning(env, network, **settings):
    from agents.ppo.learner import Learner
    from agents.ppo.rollout import Collector

    network, settings = network.network(), ppo.Settings(**settings)
    return Learner(network, settings, 0), Collector(env, network, settings, 0), settings


def battles(rows, scenario="generated", **options):
    return vector_env(rows, scenario, observation="shared", info_state=True, **options)


def test_advantages_by_hand():
    # Agent 1 dies in the first step, and the episode ends with the second.
    rewards = np.array([[[1.0, 2]], [[4, 0]]])
    values = np.array([[[10.0, 20]], [[3, 0]], [[99, 99]]])
    acting = np.array([[[1, 1]], [[1, 0]], [[1, 1]]], bool)
    gains = np.zeros_like(values)
    estimate_advantages(rewards, values, acting, np.array([[False], [True]]), 0.5, 0.8, gains)
    ahead = 0.5 * (3 + 0.8 * (4 - 3))
    assert gains[:2][acting[:2]] == pytest.approx([1 + ahead - 10, 2 + ahead - 20, 4 - 3])


def test_the_objectives_pay_by_their_share_of_hit_points():
    metadata = battles(1).metadata
    fields = metadata["state_fields"]
    read = StateReader(metadata, 1, ppo.Settings(health_reward=0, goal_reward=2, home_cost=0.5))

    def score(elapsed, *objectives):
        state = np.zeros((1, len(metadata["unit_names"]), len(fields)), np.float32)
        for row, (enemy, size, health) in enumerate(objectives):
            columns = map(fields.index, ["objective", "enemy", "max_hit_points", "hit_points"])
            state[0, row, list(columns)] = [1, enemy, size / (size + 100), health] if health else 0
        state[..., fields.index("elapsed")] = elapsed
        return read(state)[1].item()

    assert score(0, (0, 50, 1), (1, 100, 1), (1, 300, 1)) == pytest.approx(0, abs=1e-6)
    assert score(0.1, (0, 50, 0.8), (1, 100, 0), (1, 300, 0.5)) == pytest.approx(1.25 - 0.1)
    assert score(0, (0, 50, 1), (1, 100, 0), (1, 300, 1)) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("limit", [90, 3])
def test_a_defeat_or_time_out_costs_the_whole_team_however_many_survive(limit):
    rewards = {"health_reward": 1, "own_reward": 0, "goal_reward": 0, "home_cost": 0}
    whole = {"horizon": 96, "discount": 1, "trace_decay": 1}
    env = battles(1, "convoy", max_cycles=limit)
    _, collector, _ = learning(env, untrained(moves=True), **rewards, **whole)
    rollout = collector.collect()
    end = rollout.acting[:, 0].any(axis=1).argmin()
    (own, enemy), (survivors, left) = rollout.states[[0, end], 0, 1:20:5].reshape(2, 2, 2).sum(2)
    assert end < 90 and survivors > 0.2 * own
    paid = rollout.returns[0, 0, rollout.acting[0, 0]]
    assert paid == pytest.approx(enemy - left - own, abs=1e-3)


@pytest.mark.parametrize(("memory", "moves"), [(0, False), (0, True), (4, True)])
def test_learning_sees_the_probabilities_and_values_that_were_played(memory, moves):
    """Before any change of weights, a minibatch must repeat the rollout, memory and resets too."""
    from agents.ppo.distribution import Distribution
    from agents.ppo.minibatches import minibatches

    env = battles(11, max_cycles=9, fog=memory > 0, moves=moves)
    learner, collector, settings = learning(env, untrained(memory, moves), minibatch=50)
    for _ in range(2):
        rollout = collector.collect()
        rollout = rollout._replace(returns=rollout.returns - rollout.advantages)
        batches = minibatches(rollout, settings, np.random.default_rng(0))
        assert len(batches) > 2
        for batch in batches:
            logits, *_ = learner.network(batch.seen, batch.memory)
            log_probs, _ = Distribution(logits, batch.seen).log_prob_and_entropy(batch.choices)
            assert log_probs.detach().numpy() == pytest.approx(batch.log_probs, abs=1e-3)
            assert learner.loss(batch, 0)[1][1] < 1e-8  # the values' squared error
        collector.restart(np.arange(11) % 3 == 0)


def test_the_sampled_decisions_stand_for_all():
    from agents.ppo.minibatches import minibatches

    _, collector, settings = learning(battles(32), untrained(), minibatch=10**6)
    rollout = collector.collect()
    rollout = rollout._replace(returns=np.abs(rollout.advantages))  # what the draw favours
    random = np.random.default_rng(0)
    drawn = [minibatches(rollout, settings, random)[0] for _ in range(60)]
    truth = rollout.returns[rollout.acting].mean()
    assert np.mean([each.weights @ each.returns for each in drawn]) == pytest.approx(truth, 0.02)
    assert np.mean([each.returns.mean() for each in drawn]) > 1.1 * truth
    share = np.mean([len(each.weights) for each in drawn]) / rollout.acting.sum()
    assert share == pytest.approx(settings.sample_share, 0.1)


def test_a_restart_leaves_the_other_rows():
    rollouts = []
    for rows in [False, False], [True, False]:
        _, collector, _ = learning(battles(2, "training"), untrained())
        collector.collect()
        if any(rows):
            collector.restart(np.array(rows))
        rollouts.append(collector.collect())
    times = [each.states[0, :, -3] for each in rollouts]
    assert times[1].tolist() == [-1, times[0][1]]
    assert np.array_equal(rollouts[0].states[0, 1], rollouts[1].states[0, 1])


def test_a_single_acting_sample_leaves_the_weights_finite():
    env = battles(1, board("a....W. ......."), max_cycles=1)
    learner, collector, _ = learning(env, untrained(), horizon=1, span=1, sample_share=1)
    for _ in range(4):  # every other step only resets, so nobody acts in it
        assert np.isfinite(list(learner.update([collector.collect()], 0).values())).all()
    assert all(np.isfinite(each).all() for each in learner.network.arrays().values())


@pytest.mark.parametrize(
    "wrong",
    [
        {"entropy": np.nan},
        {"discount": 1.5},
        {"home_cost": np.inf},
        {"context": 16.0},
        {"minibatch": 0},
        {"sample_share": 0},
        {"clip": "0.2"},
    ],
)
def test_impossible_settings_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong)).replace("_", " ")):
        ppo.Settings(**wrong)


@pytest.mark.parametrize("self_play", [False, True])
def test_a_long_battle_is_played_to_its_end(self_play):
    config = TrainingConfig(None, self_play=self_play)
    steps_a_row = config.steps / config.stretches / (1 + self_play) / _rows(config, 4, 5000)
    assert steps_a_row >= 3 * 5000
