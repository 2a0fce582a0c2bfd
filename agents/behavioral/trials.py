"""The study's trials and its file, for people and for simulated participants alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from agents.behavioral.agent import BehavioralAgent, Sector, Step
from agents.behavioral.models import Parameters
from agents.common.errors import InputError
from agents.evaluation.seeds import derive

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
FILE_NAME = "judgments.csv"
DECIMALS = 4


@dataclass(frozen=True)
class Protocol:
    """The design of a study: its mission, and how many trials each participant flies.

    `env` has the UAV mission's metadata. `exact` is the normative answer, copied to the file.
    """

    env: gymnasium.Env
    exact: Mapping[Sector, Sequence[float]]
    trials: int = 20

    @property
    def path(self) -> Sequence[int]:
        return list(self.env.metadata["path_actions"])

    def row(self, participant: str, episode: int, step: Step) -> Row:
        predator = self.env.metadata["observation_predators"][step.context]
        return {
            "participant": participant,
            "episode": episode,
            "step": step.step,
            "x": step.x,
            "y": step.y,
            "context": "x{}y{}".format(*predator),  # a spreadsheet would take 3,0 for a number
            "reward": step.reward,
            "judgment": round(step.judgment, 12),
            "exact": round(self.exact[predator][step.step], DECIMALS),
        }


def simulate(
    protocol: Protocol,
    parameters: Parameters,
    participants: int = 43,
    noise: float = 0.1,
    seed: int = 0,
) -> "pd.DataFrame":
    """Simulated participants' judgments, with Gaussian noise, kept within the scale of 0 to 1."""
    import pandas as pd

    if not 0 <= noise <= 1:
        raise InputError(f"noise must lie between 0 and 1, not {noise}")
    metadata = protocol.env.metadata
    rows = []
    for number in range(1, participants + 1):
        agent = BehavioralAgent(
            parameters, metadata["observation_sectors"], metadata["reward_range"]
        )
        errors = np.random.default_rng(derive(seed, "noise", number))
        for episode in range(1, protocol.trials + 1):
            first_seed = derive(seed, "trials", number) if episode == 1 else None
            for step in agent.judge(protocol.env, protocol.path, first_seed):
                stated = min(max(step.judgment + noise * errors.standard_normal(), 0.0), 1.0)
                noisy = step._replace(judgment=round(stated, DECIMALS))
                rows.append(protocol.row(f"simulated-{number}", episode, noisy))
    return pd.DataFrame(rows)
