"""What can be set in IPPO and MAPPO."""

from dataclasses import dataclass
from importlib.util import find_spec

from agents.common.errors import InputError


@dataclass(frozen=True)
class Settings:
    """The network's sizes, PPO's rates, and what the agents are paid. See docs/mappo.md."""

    central: bool = True  # the critic also sees the state: MAPPO, and otherwise IPPO
    embedding: int = 24
    context: int = 48
    memory: int = 16  # used under fog only
    horizon: int = 16  # steps between updates
    span: int = 8  # steps through which the memory's gradient flows; it divides the horizon
    learning_rate: float = 0.004
    last_rate: float = 0.01  # the share of it that is left at the end
    discount: float = 0.99
    trace_decay: float = 0.85
    clip: float = 0.2
    entropy: float = 0.006
    health_reward: float = 0.3  # for each change in the team's lead in health; a win pays 1
    own_reward: float = 0.1  # times the unit's own reward, clipped to ±1

    def __post_init__(self) -> None:
        if min(self.embedding, self.context, self.horizon, self.span) < 1 or self.memory < 0:
            raise InputError("the network's sizes, the horizon and the span must be at least 1")
        if self.horizon % self.span:
            raise InputError("the span must divide the horizon")
        if not 0 < self.learning_rate <= 1:
            raise InputError("the learning rate must lie above 0, and be at most 1")


def need(package: str) -> None:
    if find_spec(package) is None:
        raise InputError(
            f'this needs {package}, from the trainers extra: pip install ".[trainers]"'
        )
