"""What can be set in IPPO and MAPPO."""

from dataclasses import dataclass
from importlib.util import find_spec

from agents.common.errors import InputError


@dataclass(frozen=True)
class Settings:
    """The network's sizes, PPO's rates, and what the agents are paid. See docs/mappo.md.

    Attributes:
        central: The critic also sees the state, which makes it MAPPO, and otherwise IPPO.
        embedding: The width at which each unit in sight is embedded.
        context: The width of an agent's hidden layer.
        memory: The width of a recurrent state, which it then has under fog.
        horizon: Steps between updates.
        span: Steps through which the memory's gradient flows. It divides the horizon.
        learning_rate: Muon's, at the start.
        last_rate: The share of it that is left at the end.
        discount: γ.
        trace_decay: λ, of generalised advantage estimation.
        clip: PPO's ε.
        entropy: The weight of the entropy bonus, at the start.
        health_reward: Paid for each change in the team's lead in health. A win pays 1.
        own_reward: Paid times the unit's own reward, clipped to ±1.
        goal_reward: Paid for all the hit points of the enemy's objectives.
        home_cost: What all those of the team's own objectives cost.
        last_entropy: The share of the entropy bonus that is left at the end.
        weight_decay: The weights shrink by this times the learning rate in each step.
        sample_share: The share of the agents' decisions that are learned from. With a memory, all.
        minibatch: The least number of them in one step of the optimiser, if the update has so many.
    """

    central: bool = True
    embedding: int = 16
    context: int = 48
    memory: int = 0
    horizon: int = 16
    span: int = 8
    learning_rate: float = 0.01
    last_rate: float = 0.01
    discount: float = 0.99
    trace_decay: float = 0.85
    clip: float = 0.2
    entropy: float = 0.015
    health_reward: float = 0.3
    own_reward: float = 0.1
    goal_reward: float = 1.0
    home_cost: float = 0.5
    last_entropy: float = 0.1
    weight_decay: float = 0.02
    sample_share: float = 0.25
    minibatch: int = 600

    def __post_init__(self) -> None:
        if min(self.embedding, self.context, self.horizon, self.span) < 1 or self.memory < 0:
            raise InputError("the network's sizes, the horizon and the span must be at least 1")
        if self.horizon % self.span:
            raise InputError("the span must divide the horizon")
        if not 0 < self.learning_rate <= 1:
            raise InputError("the learning rate must lie above 0, and be at most 1")
        if not 0 < self.sample_share <= 1 or self.minibatch < 1:
            raise InputError("sample_share must lie above 0 and up to 1, and minibatch be positive")


def need(package: str) -> None:
    if find_spec(package) is None:
        raise InputError(
            f'this needs {package}, from the trainers extra: pip install ".[trainers]"'
        )
