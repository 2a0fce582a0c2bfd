"""What the two examples share: the policy network, the options and the final test."""

from collections.abc import Sequence
from typing import Annotated

import gymnasium
import torch
import typer
from torch import nn

import wargus_lite  # noqa: F401  registers the battle
from agents.common import Policy
from agents.evaluation import Evaluation, evaluate
from wargus_lite_scripts.terminal import percent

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
