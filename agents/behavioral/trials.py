"""The designs of a study, and simulated participants in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from agents.behavioral.agent import BehavioralAgent, Sector, Step
from agents.behavioral.compiled import ChoiceRows, compiled_model
from agents.behavioral.models import Parameters, model_named, models_for
from agents.behavioral.population import Population
from agents.common.errors import InputError
from agents.evaluation.seeds import derive

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
MAX_ARMS = MAX_CUES = 20
_CHANCES, _FAVOURED = (0.1, 0.9), 0.8
DECIMALS = 4


@dataclass(frozen=True)
class Protocol:
    """The design of a study: its mission, and how many trials each participant flies.

    Attributes:
        env: The UAV mission, or an environment with its metadata.
        exact: The true chance of success at each step, by the predator's start.
        trials: For each participant.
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


@dataclass(frozen=True)
class BanditTask:
    """A study of choices. Each arm pays 1 or 0, by a chance drawn anew for each block.

    Attributes:
        arms: From 2 to 20.
        trials: In a block.
        blocks: For each participant. Learning restarts with each.
        offered: How many of the arms a trial shows, drawn at random; by default all. Each block
            then has new arms.
        cues: Each trial shows one of so many, and each has chances of its own.
        go_no_go: The two arms are to go and not to. The cues take turns to favour each, four times
            in five. Half of them pay 1 or 0, and half 0 or -1.
    """

    arms: int = 2
    trials: int = 20
    blocks: int = 5
    offered: int | None = None
    cues: int = 1
    go_no_go: bool = False

    def __post_init__(self) -> None:
        if not (2 <= self.arms <= MAX_ARMS and self.trials >= 2 and self.blocks >= 1):
            raise InputError(f"a bandit needs 2 to {MAX_ARMS} arms, and a block of two trials")
        if self.offered is not None and not 2 <= self.offered <= self.arms:
            raise InputError(f"a trial offers from 2 to all {self.arms} arms, not {self.offered}")
        if not 1 <= self.cues <= MAX_CUES:
            raise InputError(f"a bandit has 1 to {MAX_CUES} cues, not {self.cues}")
        if self.go_no_go and (self.arms > 2 or self.offered or self.cues < 2):
            raise InputError("go/no-go has two arms, both always on offer, and two cues or more")

    @property
    def reward_range(self) -> tuple[float, float]:
        return -1.0 if self.go_no_go and self.cues > 2 else 0.0, 1.0


def simulate(
    protocol: Protocol | BanditTask,
    parameters: Parameters | Population,
    participants: int = 43,
    noise: float = 0.1,
    seed: int = 0,
) -> "pd.DataFrame":
    """Simulate participants' judgments in a mission, or their choices in a bandit.

    Args:
        protocol: The study's design.
        parameters: The paper's learner, or a `Population`, which can follow any model.
        participants: How many.
        noise: The standard deviation of each judgment's noise. Judgments stay within 0 to 1.
        seed: Decides the people and what happens to them.

    Returns:
        A table with one row a step, which the fits take.
    """
    import pandas as pd

    if not 0 <= noise <= 1:
        raise InputError(f"noise must lie between 0 and 1, not {noise}")
    if isinstance(protocol, BanditTask):
        if isinstance(parameters, Parameters):
            raise InputError("a bandit is played by a Population, which has a temperature")
        return pd.DataFrame(_choices(protocol, parameters, participants, seed))
    metadata = protocol.env.metadata
    learner = parameters if isinstance(parameters, Parameters) else Parameters()
    rows, errors = [], []
    for number in range(1, participants + 1):
        agent = BehavioralAgent(learner, metadata["observation_sectors"], metadata["reward_range"])
        random = np.random.default_rng(derive(seed, "noise", number))
        for episode in range(1, protocol.trials + 1):
            first_seed = derive(seed, "trials", number) if episode == 1 else None
            for step in agent.judge(protocol.env, protocol.path, first_seed):
                rows.append(protocol.row(f"simulated-{number}", episode, step))
                errors.append(random.standard_normal())
    table = pd.DataFrame(rows)
    if isinstance(parameters, Population):
        table["judgment"] = _judgments(table, parameters, metadata["reward_range"], seed)
    return table.assign(
        judgment=(table["judgment"] + noise * np.array(errors)).clip(0, 1).round(DECIMALS)
    )


def _judgments(
    table: "pd.DataFrame", population: Population, reward_range: tuple[float, float], seed: int
) -> np.ndarray:
    """Nobody's judgment changes what happens, so any model can be run over the missions flown."""
    from agents.behavioral.files.preparing import prepare
    from agents.behavioral.fitting.objectives import objective_for

    steps = prepare(table, judged="before", reward_range=reward_range)
    model = models_for([population.model], choices=False, only=True)[0]
    objective = objective_for(steps, population.spill_every_step).of(model, steps.participant)
    found = objective.predictions(population.people(len(steps.names), seed))
    if not np.isfinite(found).all():
        raise InputError(f"{model.name} gives NaN at these values")
    return found


def _choices(task: BanditTask, population: Population, people: int, seed: int) -> dict[str, Any]:
    from agents.behavioral.files.offers import within_learners
    from agents.behavioral.files.steps import combined

    random = np.random.default_rng(derive(seed, "bandit"))
    design = np.random.default_rng(derive(seed, "design"))
    who, block, trial = np.indices((people, task.blocks, task.trials)).reshape(3, -1)
    rows, cue = np.arange(len(who)), design.integers(task.cues, size=len(who))
    chances = random.uniform(*_CHANCES, (people, task.blocks, task.cues, task.arms))[
        who, block, cue
    ]
    if task.go_no_go:
        chances = np.where(cue[:, None] % 2 == np.arange(2), _FAVOURED, 1 - _FAVOURED)
    payoffs = (random.random(chances.shape) < chances).astype(float)
    payoffs -= task.go_no_go * (cue[:, None] // 2 % 2)
    shown = np.ascontiguousarray(design.random(chances.shape).argsort()[:, : task.offered or 0])
    learner, (low, high) = combined(who, block, cue), task.reward_range
    firsts = np.isin(rows, np.unique(learner, return_index=True)[1])
    bandit = ChoiceRows(
        np.argsort(learner, kind="stable"),
        firsts,
        0 * rows,
        np.zeros(len(rows)),
        np.zeros(len(rows)),
        np.zeros((task.arms, 4), np.int64),
        np.zeros(task.arms, np.int64),
        shown,
        within_learners(learner, shown)[1] if task.offered else shown.astype(bool),
        (low + high) / 2,
        high - low,
    )
    values = population.people(people, seed, choices=True)
    compiled = compiled_model(model_named(population.model))
    arms = compiled.choices(bandit, values, who, random.random(len(rows)), payoffs)
    first_label = 1 + block * task.arms * bool(task.offered)
    return {
        "participant": [f"simulated-{number}" for number in who + 1],
        "block": block + 1,
        "episode": trial + 1,
        **({"context": cue + 1} if task.cues > 1 else {}),
        **{f"offered_{slot + 1}": own + first_label for slot, own in enumerate(shown.T)},
        "state": np.array(["go", "no-go"])[arms] if task.go_no_go else arms + first_label,
        "reward": payoffs[rows, arms].astype(int),
    }
