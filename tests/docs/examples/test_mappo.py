import numpy as np
import pytest

from wargus_lite import battle_v0

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested using"),
]


def first_batch(mappo, env):
    return next(mappo.train(env, mappo.make_actor(env), mappo.make_critic(env)))


@pytest.mark.parametrize("options", [{}, {"max_cycles": 20}, {"scenario": "generated"}])
def test_the_learner_sees_the_true_episodes(example, monkeypatch, options):
    """Each step is played again in a plain battle, whose dead leave. Every reset has one seed."""
    mappo, reset = example("mappo"), battle_v0.parallel_env.reset
    monkeypatch.setattr(battle_v0.parallel_env, "reset", lambda env, **_: reset(env, seed=0))
    env, battle = mappo.make_env(0, **options), battle_v0.parallel_env(**options)
    battle.reset()
    batch, endings_after_a_death, episode = first_batch(mappo, env), 0, 0
    for step in batch.unbind(0):
        assert np.array_equal(step["state"], battle.state())
        assert step["collector", "traj_ids"] == episode
        bereaved = len(battle.agents) < len(battle.possible_agents)
        actions = dict(zip(battle.possible_agents, step["team", "action"].tolist(), strict=True))
        _, rewards, _, truncations, _ = battle.step(actions)
        assert np.array_equal(step["next", "state"], battle.state())
        earned = [rewards.get(agent, 0) for agent in battle.possible_agents]
        assert np.allclose(step["next", "team", "clipped"][:, 0], np.clip(earned, -5, 5))
        over, timed_out = not battle.agents, any(truncations.values())
        assert step["next", "done"].item() == over
        assert step["next", "terminated"].item() == (over and not timed_out)
        if over:
            endings_after_a_death, episode = endings_after_a_death + bereaved, episode + 1
            battle.reset()
    assert endings_after_a_death >= 3
    assert "max_cycles" not in options or batch["next", "truncated"].any()


def test_the_critic_reads_the_state_and_nothing_else(example):
    mappo = example("mappo")
    env = mappo.make_env(0)
    critic, steps = mappo.make_critic(env), env.rollout(5, mappo.make_actor(env))
    values = critic(steps.select("state"))["team", "state_value"]
    assert values.shape == (5, 6, 1)
    assert len(values.unique()) == 5 * 6


def test_masked_actions_are_never_chosen(example):
    mappo = example("mappo")
    batch = first_batch(mappo, mappo.make_env(0, fog=True))
    masks = batch["team", "action_mask"]
    assert (~masks).float().mean() > 0.2
    assert masks.gather(-1, batch["team", "action"].unsqueeze(-1)).all()
    assert not batch["next", "team", "info", "masked_actions"].any()


@pytest.mark.parametrize("goes_on", [False, True])
def test_without_keep_dead_torchrl_needs_two_flags(example, goes_on):
    flags = {"use_mask": True, "done_on_any": False} if goes_on else {}
    battle = battle_v0.parallel_env()
    steps = example("mappo").PettingZooWrapper(battle, seed=0, **flags).rollout(200)
    assert steps["next", "done"][-1]
    assert bool(battle.agents) != goes_on


def test_the_return_improves(example):
    mappo, play_fresh = example("mappo"), example("common").play_fresh
    env = mappo.make_env(0)
    actor = mappo.make_actor(env)
    before = play_fresh(mappo.as_policy(actor), 0).returns
    for _ in mappo.train(env, actor, mappo.make_critic(env), steps=4096):
        pass
    after = play_fresh(mappo.as_policy(actor), 0).returns
    error = np.sqrt((before.var() + after.var()) / len(after))
    assert after.mean() > before.mean() + 4 * error
