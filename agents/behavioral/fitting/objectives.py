"""What a fit minimises: squared errors of judgments, or the surprise of choices."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
import pandas as pd

from agents.behavioral.files.ordering import combined, starts_of
from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.predict import Bandit, Walk, choice_surprises, predict_judgments
from agents.behavioral.models import make_rule
from agents.behavioral.rule import NO_STATE, SIDES

Values = Mapping[str, float]


class Objective(ABC):
    measure: str  # the loss's name in results
    neighbours: np.ndarray

    def __init__(self, steps: Steps, spill_every_step: bool) -> None:
        self.scored = steps.scored
        self._spill_every_step = spill_every_step

    @abstractmethod
    def outputs(self, values: Values) -> np.ndarray:
        """What the model says of each row. Parameters are identified through these alone."""

    @abstractmethod
    def losses(self, values: Values) -> np.ndarray:
        """Each row's loss. Only those of scored rows have a meaning."""

    @abstractmethod
    def predictions(self, values: Values) -> np.ndarray:
        """Each row's predicted judgment, or the probability of the choice that was made."""


class Judgments(Objective):
    measure = "ssd"

    def __init__(self, steps: Steps, spill_every_step: bool = False) -> None:
        super().__init__(steps, spill_every_step)
        learner = combined(steps.block, steps.context)
        state = combined(learner, steps.x, steps.y)
        first = np.unique(state, return_index=True)[1]
        # A sector that a block never visits is never judged, so it needs no value.
        self.neighbours = _neighbours(learner[first], steps.x[first], steps.y[first])
        following = np.where(np.roll(starts_of(steps.episode), -1), NO_STATE, np.roll(state, -1))
        self._walk = Walk(
            state, following, steps.reward, self.neighbours, *steps.reward_range, steps.judged_after
        )
        self._judgments = np.nan_to_num(steps.judgment)

    def outputs(self, values: Values) -> np.ndarray:
        return predict_judgments(self._walk, make_rule(values, self._spill_every_step))

    def losses(self, values: Values) -> np.ndarray:
        errors = self.outputs(values)
        errors -= self._judgments
        return np.square(errors, out=errors)

    def predictions(self, values: Values) -> np.ndarray:
        return self.outputs(values)


class Choices(Objective):
    measure = "nll"

    def __init__(self, steps: Steps, spill_every_step: bool = False) -> None:
        super().__init__(steps, spill_every_step)
        assert steps.options is not None
        x, y = steps.options.T
        self.neighbours = _neighbours(np.zeros_like(x), x, y)
        learner = combined(steps.block, steps.context)
        low, high = steps.reward_range
        self._bandit = Bandit(
            order=np.argsort(learner, kind="stable"),
            restarts=~pd.Index(learner).duplicated(),
            option=np.where(steps.chosen, _find((x, y), (steps.x, steps.y)), NO_STATE),
            # Rounded, so that a reward in the very middle is 0 in any units.
            reward=np.round((steps.reward - (low + high) / 2) / (high - low), 12),
            neighbours=self.neighbours,
        )

    def outputs(self, values: Values) -> np.ndarray:
        rule = make_rule(values, self._spill_every_step)
        return choice_surprises(self._bandit, rule, float(values["temperature"]))

    def losses(self, values: Values) -> np.ndarray:
        return self.outputs(values)

    def predictions(self, values: Values) -> np.ndarray:
        return np.where(self._bandit.option == NO_STATE, np.nan, np.exp(-self.outputs(values)))


def objective_for(steps: Steps, spill_every_step: bool = False) -> Objective:
    return (Judgments if steps.options is None else Choices)(steps, spill_every_step)


def _find(known: tuple[np.ndarray, ...], sought: tuple[np.ndarray, ...]) -> np.ndarray:
    """The position of each sought combination among the known ones, or NO_STATE."""
    found = pd.MultiIndex.from_arrays(known).get_indexer(pd.MultiIndex.from_arrays(sought))
    return np.where(found < 0, NO_STATE, found).astype(np.int64)


def _neighbours(learner: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    sides = [_find((learner, x, y), (learner, x + dx, y + dy)) for dx, dy in SIDES]
    return np.ascontiguousarray(np.column_stack(sides))
