"""Short runs of outside libraries. Their pins conflict, so each skips where it is not installed."""

import gymnasium
import numpy as np
import pytest

from wargus_lite import battle_v0

pytestmark = pytest.mark.slow
BATTLE = "wargus_lite/Battle-v0"


def test_torchrls_own_wrappers_keep_the_masks():
    envs = pytest.importorskip("torchrl.envs")
    batch = gymnasium.make_vec(BATTLE, 4, autoreset_mode="Disabled")
    for env in (
        envs.GymEnv(BATTLE, categorical_action_encoding=True),
        envs.GymWrapper(batch, categorical_action_encoding=True),
    ):
        steps = env.rollout(100, break_when_any_done=False)
        assert steps["next", "done"].any()
        assert not steps["action_mask"].all()


def test_benchmarl_trains_within_the_masks(tmp_path):
    pytest.importorskip("benchmarl")
    from benchmarl.algorithms import MappoConfig
    from benchmarl.experiment import Callback, Experiment, ExperimentConfig
    from benchmarl.models import MlpConfig

    from wargus_lite.benchmarl import BattleTask

    config = ExperimentConfig.get_from_yaml()
    config.loggers, config.save_folder = [], str(tmp_path)
    config.max_n_frames = config.on_policy_collected_frames_per_batch = 1000
    config.on_policy_n_minibatch_iters = 1
    parts = BattleTask("generated:3"), MappoConfig.get_from_yaml(), MlpConfig.get_from_yaml()
    experiment, batches, callback = Experiment(*parts, 0, config), [], Callback()
    callback.on_batch_collected = batches.append
    experiment.callbacks.append(callback)
    experiment.run()
    agents = batches[0]["agents"]
    assert agents["action_mask"].gather(-1, agents["action"][..., None]).all()
    assert not agents["action_mask"].all()


@pytest.mark.parametrize("static", [False, True])
def test_benchmarls_tests_training_and_seeds_share_no_battle(static, tmp_path):
    pytest.importorskip("benchmarl")
    from benchmarl.algorithms import MappoConfig
    from benchmarl.experiment import Callback, Experiment, ExperimentConfig
    from benchmarl.models import MlpConfig

    from wargus_lite.benchmarl import BattleTask

    config = ExperimentConfig.get_from_yaml()
    config.loggers, config.save_folder, config.evaluation_static = ["csv"], str(tmp_path), static
    config.max_n_frames = config.on_policy_collected_frames_per_batch = 20
    config.evaluation_interval = config.on_policy_minibatch_size = 20
    config.on_policy_n_minibatch_iters = 1
    task = BattleTask("generated", max_cycles=2)

    def battles(seed):
        rows, callback = [], Callback()
        callback.on_batch_collected = callback.on_evaluation_end = rows.extend
        parts = task, MappoConfig.get_from_yaml(), MlpConfig.get_from_yaml()
        Experiment(*parts, seed, config, callbacks=[callback]).run()
        return [row["state"][0].numpy().tobytes() for row in rows]

    first = battles(4)
    assert len({*first, *battles(5)}) == 2 * (10 + 10)
    assert first == battles(4)


def test_supersuit_vectorises_through_deaths_and_keeps_the_masks():
    supersuit = pytest.importorskip("supersuit")
    env = battle_v0.parallel_env(observation="flat", keep_dead=True)
    for wrap in (
        supersuit.flatten_v0,
        supersuit.pad_observations_v0,
        supersuit.agent_indicator_v0,
        lambda env: supersuit.frame_skip_v0(env, 1),
        lambda env: supersuit.frame_stack_v1(env, 2),
        lambda env: supersuit.dtype_v0(env, np.float64),
        supersuit.black_death_v3,
    ):
        env = wrap(env)
    batch = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 2)
    (_, infos), random, endings = batch.reset(seed=0), np.random.default_rng(0), 0
    for _ in range(200):
        actions = [random.choice(np.flatnonzero(info["action_mask"])) for info in infos]
        _, _, terminated, _, infos = batch.step(np.array(actions))
        assert set(terminated.reshape(2, 6).sum(axis=1)) <= {0, 6}
        assert not any(info["masked_actions"] for info in infos)
        endings += terminated.any()
    assert endings


def test_tianshou_trains_through_deaths_within_the_masks():
    pytest.importorskip("tianshou")
    from tianshou.algorithm import DQN, MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv
    from tianshou.utils.net.common import Net
    from tianshou.utils.torch_utils import policy_within_training_step

    env = PettingZooEnv(battle_v0.env(keep_dead=True))
    network = Net(state_shape=(10, 19), action_shape=10, hidden_sizes=[32])
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=1)
    each = DQN(policy=policy, optim=AdamOptimizerFactory(), n_step_return_horizon=6)
    team = MultiAgentOffPolicyAlgorithm(algorithms=[each] * 6, env=env)
    buffer = VectorReplayBuffer(10_000, 1)
    collector = Collector(team, DummyVectorEnv([lambda: env]), buffer, exploration_noise=True)
    with policy_within_training_step(team.policy):
        collector.collect(n_episode=4, reset_before_collect=True)
        before = [weights.clone() for weights in network.parameters()]
        team.update(buffer, 64)
    steps = buffer[:]
    assert steps.obs.mask[range(len(steps)), steps.act].all()
    assert (steps.obs.mask.sum(axis=1) == 1).sum() > 20  # the dead have played on
    assert not before[0].equal(next(network.parameters()))


@pytest.mark.parametrize("scenario", ["training", "generated"])
def test_rllibs_checker_and_runner(scenario, monkeypatch):
    ray = pytest.importorskip("ray")
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("no cluster is to start"))
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
    from ray.rllib.env import ParallelPettingZooEnv
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
    from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
    from ray.rllib.utils.pre_checks.env import check_multiagent_environments
    from ray.tune import register_env

    from wargus_lite.rllib import RllibBattle

    check_multiagent_environments(ParallelPettingZooEnv(RllibBattle(scenario)))
    register_env("battle", lambda _: ParallelPettingZooEnv(RllibBattle(scenario)))
    masking = MultiRLModuleSpec(rl_module_specs={"unit": RLModuleSpec(ActionMaskingTorchRLModule)})
    config = PPOConfig().environment("battle").rl_module(rl_module_spec=masking)
    config.multi_agent(policies={"unit"}, policy_mapping_fn=lambda *_, **__: "unit")
    for episode in MultiAgentEnvRunner(config).sample(num_episodes=2):
        for agent in episode.agent_episodes.values():
            assert len(agent) == len(episode)
            assert not any(info["masked_actions"] for info in agent.get_infos())


def test_rllibs_runs_workers_and_environments_share_no_battle(monkeypatch):
    ray = pytest.importorskip("ray")
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("no cluster is to start"))
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
    from ray.rllib.env import ParallelPettingZooEnv
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
    from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
    from ray.tune import register_env

    from wargus_lite.rllib import RllibBattle

    def battles(seed, worker):
        def make(context):
            return ParallelPettingZooEnv(RllibBattle("siege", stream=(seed, context.worker_index)))

        register_env("battle", make)
        masking = {"unit": RLModuleSpec(ActionMaskingTorchRLModule)}
        config = PPOConfig().environment("battle").debugging(seed=seed)
        config.rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=masking))
        config.multi_agent(policies={"unit"}, policy_mapping_fn=lambda *_, **__: "unit")
        config.env_runners(num_envs_per_env_runner=2)
        episodes = MultiAgentEnvRunner(config, worker_index=worker).sample(num_timesteps=2)
        return [next(iter(episode.get_infos(0).values()))["battle"] for episode in episodes]

    played = [battles(seed, worker) for seed in (4, 5) for worker in (1, 2)]
    assert len(np.unique(played)) == 8
    assert played[0] == battles(4, 1)


def test_agilerl_trains_through_deaths_within_the_masks():
    pytest.importorskip("agilerl")
    from agilerl.algorithms import IPPO
    from agilerl.utils.utils import make_multi_agent_vect_envs

    env = make_multi_agent_vect_envs(battle_v0.parallel_env, 2, observation="flat", keep_dead=True)
    agents = env.possible_agents
    spaces = (
        [env.single_observation_space(a) for a in agents],
        [env.single_action_space(a) for a in agents],
    )
    team = IPPO(*spaces, agent_ids=agents)
    seen, infos = env.reset(seed=0)
    kept = [{agent: [] for agent in agents} for _ in range(6)]
    done, endings = dict.fromkeys(agents, np.zeros(2)), 0
    for _ in range(150):
        listed = {a: {"action_mask": infos[a]["action_mask"].ravel().tolist()} for a in agents}
        actions, log_chances, _, values = team.get_action(seen, listed)
        following, rewards, terminated, truncated, infos = env.step(actions)
        for store, part in zip(
            kept, (seen, actions, log_chances, rewards, done, values), strict=True
        ):
            for agent in agents:
                store[agent].append(part[agent])
        seen, done = following, {a: terminated[a] | truncated[a] for a in agents}
        assert not any(infos[agent]["masked_actions"].any() for agent in agents)
        assert set(np.sum(list(done.values()), axis=0)) <= {0, len(agents)}
        endings += done[agents[0]].sum()
    env.close()
    assert endings
    assert np.isfinite(list(team.learn((*kept, seen, done)).values())).all()
