"""MAPPO in TorchRL on the PettingZoo view: one actor for all units, and a critic of state()."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from common import REWARD_LIMIT, Seed, Steps, TargetScorer, report, use_one_core
from tensordict import TensorDict, TensorDictBase
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.envs import EnvBase, ExplorationType, PettingZooWrapper, set_exploration_type
from torchrl.modules import MaskedCategorical, ProbabilisticActor
from torchrl.objectives.multiagent import MAPPOLoss
from torchrl.objectives.utils import ValueEstimators

from agents.common import Observation, Policy
from agents.evaluation import derive
from wargus_lite import battle_v0
from wargus_lite_scripts.terminal import run_command

STEPS = 30_720
BATCH, MINIBATCH, EPOCHS = 512, 128, 8


def make_env(seed: int, **options: Any) -> EnvBase:
    # With keep_dead a fallen unit stays on, able only to hold, so no death ends an episode.
    battle = battle_v0.parallel_env(keep_dead=True, **options)
    return PettingZooWrapper(
        battle,
        group_map={"team": battle.possible_agents},  # by default, one group for each unit type
        return_state=True,
        seed=derive(seed, "battle"),
    )


def make_actor(env: EnvBase) -> ProbabilisticActor:
    scorer = TensorDictModule(
        TargetScorer(env.metadata["observation_fields"]),
        in_keys=[("team", "observation", "observation")],
        out_keys=[("team", "logits")],
    )
    return ProbabilisticActor(
        scorer,
        in_keys={"logits": ("team", "logits"), "mask": ("team", "action_mask")},
        out_keys=[env.action_key],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )


def make_critic(env: EnvBase, width: int = 64) -> TensorDictModule:
    """Every unit's value, from state() alone."""
    inputs, agents = env.observation_spec["state"].shape.numel(), len(env.possible_agents)
    network = nn.Sequential(
        nn.Flatten(-2),
        nn.Linear(inputs, width),
        nn.Tanh(),
        nn.Linear(width, width),
        nn.Tanh(),
        nn.Linear(width, agents),
        nn.Unflatten(-1, (agents, 1)),
    )
    return TensorDictModule(network, in_keys=["state"], out_keys=[("team", "state_value")])


def train(
    env: EnvBase, actor: ProbabilisticActor, critic: TensorDictModule, steps: int = STEPS
) -> Iterator[TensorDictBase]:
    """Yield each batch of steps after learning from it."""
    loss = MAPPOLoss(actor, critic, entropy_coeff=0.003)
    # Each unit learns from its own reward. The endings keep their default keys, the battle's.
    loss.set_keys(action=env.action_key, reward=("team", "clipped"), value=("team", "state_value"))
    loss.make_value_estimator(ValueEstimators.MAGAE, gamma=0.95, lmbda=0.8)
    optimizer = torch.optim.Adam(loss.parameters(), 3e-3)
    collector = Collector(
        env,
        actor,
        frames_per_batch=BATCH,
        total_frames=steps,
        auto_register_policy_transforms=False,
    )
    for batch in collector:
        earned = batch["next", "team", "reward"]
        batch["next", "team", "clipped"] = earned.clamp(-REWARD_LIMIT, REWARD_LIMIT)
        with torch.no_grad():
            loss.value_estimator(batch)
        for _ in range(EPOCHS):
            for rows in torch.randperm(BATCH).split(MINIBATCH):
                terms = loss(batch[rows])
                optimizer.zero_grad()
                (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
                nn.utils.clip_grad_norm_(loss.parameters(), 0.5)
                optimizer.step()
        yield batch


def as_policy(actor: ProbabilisticActor) -> Policy:
    @torch.no_grad()
    @set_exploration_type(ExplorationType.RANDOM)
    def act(seen: Observation) -> np.ndarray:
        team = {
            "observation": {"observation": torch.as_tensor(seen["observation"])},
            "action_mask": torch.as_tensor(seen["action_mask"]).bool(),
        }
        return actor(TensorDict(team=team))["team", "action"].numpy()

    return act


def main(seed: Seed = 0, steps: Steps = STEPS) -> None:
    """Train MAPPO on the training map, then play fresh episodes."""
    use_one_core()
    torch.manual_seed(seed)
    env = make_env(seed)
    actor = make_actor(env)
    for number, batch in enumerate(train(env, actor, make_critic(env), steps), 1):
        won = batch["next", "team", "info", "won"][batch["next", "done"].squeeze(-1), 0]
        print(f"{number * BATCH:,} steps: won {won.sum():.0f} of {len(won)} episodes", flush=True)
    report(as_policy(actor), seed)


if __name__ == "__main__":
    run_command(main)
