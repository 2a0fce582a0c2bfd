"""MaskablePPO from sb3-contrib commands the whole team through the Gymnasium view."""

from collections.abc import Sequence
from typing import Annotated, Any

import gymnasium
import numpy as np
import torch
import typer
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from agents.common import Policy
from agents.evaluation import Evaluation, derive, evaluate
from wargus_lite.battle_v0 import gym_env
from wargus_lite_scripts.terminal import percent, run_command

STEPS = 131_072
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="Decides the weights and the dice.")]
Steps = Annotated[int, typer.Option(min=1, help="Environment steps, rounded up to whole batches.")]
TEST_EPISODES = 200
REWARD_LIMIT = 5.0  # a win pays each living unit 20, which would drown every other reward
# Observations lie in [0, 1] and differ by little; stretched, they move the first layer sooner.
INPUT_GAIN = 3.0


class TargetScorer(nn.Module):
    """Scores every (unit, target) pair with the same weights, from their two rows."""

    def __init__(self, fields: Sequence[str], width: int = 32) -> None:
        super().__init__()
        self.own_column = fields.index("self")
        self.unit = nn.Linear(len(fields), width)
        self.target = nn.Linear(len(fields), width)
        self.score = nn.Linear(width, 1)

    def forward(self, tables: torch.Tensor) -> torch.Tensor:
        """Logits (..., agents, units) from observations (..., agents, units, fields)."""
        own_row = (tables * tables[..., self.own_column, None]).sum(-2, keepdim=True)
        hidden = self.unit(INPUT_GAIN * own_row) + self.target(INPUT_GAIN * tables)
        return self.score(hidden.relu()).squeeze(-1)


def use_one_core() -> None:
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)


def play_fresh(policy: Policy, seed: int) -> Evaluation:
    """Episodes whose seeds were not met in training, with the rewards unclipped."""
    env = gymnasium.make_vec("wargus_lite/Battle-v0", 100, scenario="training")
    return evaluate(policy, env, TEST_EPISODES, seed)


def report(policy: Policy, seed: int) -> None:
    outcomes = play_fresh(policy, seed)
    print(
        f"{TEST_EPISODES} fresh episodes: wins {percent(outcomes.win_rate._asdict())}, "
        f"return {outcomes.returns.mean():.1f}"
    )


class Tables(BaseFeaturesExtractor):
    """Hands on the observation as it is, (agents, units, fields), where the default flattens."""

    def __init__(self, space: gymnasium.spaces.Dict) -> None:
        super().__init__(space, features_dim=int(np.prod(space["observation"].shape)))

    def forward(self, observation: dict[str, torch.Tensor]) -> torch.Tensor:
        return observation["observation"]


class ActorAndCritic(nn.Module):
    def __init__(self, agents: int, units: int, width: int = 64) -> None:
        super().__init__()
        fields = gym_env.metadata["observation_fields"]
        self.latent_dim_pi, self.latent_dim_vf = agents * units, width
        self.actor = TargetScorer(fields)
        self.critic = nn.Sequential(
            nn.Linear(units * len(fields), width), nn.Tanh(), nn.Linear(width, width), nn.Tanh()
        )

    def forward_actor(self, tables: torch.Tensor) -> torch.Tensor:
        return self.actor(tables).flatten(1)

    def forward_critic(self, tables: torch.Tensor) -> torch.Tensor:
        return self.critic(tables.amax(1).flatten(1))  # what any living unit sees

    def forward(self, tables: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(tables), self.forward_critic(tables)


class TeamPolicy(MaskableActorCriticPolicy):
    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = ActorAndCritic(*self.observation_space["observation"].shape[:2])

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.action_net = nn.Identity()  # the scores are the logits already
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5)


def train(
    seed: int, steps: int = STEPS, callback: BaseCallback | None = None, verbose: int = 0
) -> MaskablePPO:
    env = make_vec_env(
        lambda: gymnasium.make("wargus_lite/Battle-v0", scenario="training"),
        n_envs=32,
        wrapper_class=lambda one: gymnasium.wrappers.ClipReward(one, -REWARD_LIMIT, REWARD_LIMIT),
    )
    model = MaskablePPO(
        TeamPolicy,
        env,
        policy_kwargs={"features_extractor_class": Tables, "ortho_init": False},
        n_steps=32,
        batch_size=256,
        n_epochs=4,
        learning_rate=3e-3,
        gamma=0.95,
        gae_lambda=0.8,
        ent_coef=0.003,
        seed=seed,
        device="cpu",
        verbose=verbose,
    )
    env.seed(derive(seed, "battle"))  # or else row 1 of seed 0 would be row 0 of seed 1
    return model.learn(steps, callback, log_interval=8)


def as_policy(model: MaskablePPO) -> Policy:
    return lambda seen: model.predict(seen, action_masks=seen["action_mask"].astype(bool))[0]


def main(seed: Seed = 0, steps: Steps = STEPS) -> None:
    """Train MaskablePPO on the training map, then play fresh episodes."""
    use_one_core()
    model = train(seed, steps, verbose=1)
    report(as_policy(model), seed)


if __name__ == "__main__":
    run_command(main)
