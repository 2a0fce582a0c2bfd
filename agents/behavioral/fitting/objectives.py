"""What a fit minimises: squared errors of judgments, or choices' negative log-likelihood."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Self

import numpy as np
import pandas as pd
from scipy import stats

from agents.behavioral.compiled import ChoiceRows, JudgmentRows, Values, compiled_model
from agents.behavioral.definition import Model
from agents.behavioral.files.offers import within_learners
from agents.behavioral.files.steps import Steps, combined, starts_of
from agents.behavioral.models import MODELS
from agents.behavioral.rule import NO_STATE, SIDES


class Objective(ABC):
    """Of the default model, with the same values for everyone; `of` gives any other."""

    measure: str  # the loss's name in results
    has_neighbours: bool

    def __init__(self, steps: Steps, spill_every_step: bool) -> None:
        self.scored = steps.scored
        self._options = {"spill_every_step": spill_every_step}
        self._compiled = compiled_model(MODELS["default"])
        self._who = np.zeros(len(steps.row), np.int64)

    def of(self, model: Model, who: np.ndarray | None = None) -> Self:
        """With `who`, a value may be an array, in which it has each row's place."""
        other = copy(self)
        other._compiled = compiled_model(model)
        other._who = self._who if who is None else who
        return other

    @abstractmethod
    def outputs(self, values: Values) -> np.ndarray:
        """What the model says of each row. Parameters are identified through these alone."""

    def losses(self, values: Values) -> np.ndarray:
        """Each row's loss. Only those of scored rows have a meaning."""
        return self.outputs(values)

    def predictions(self, values: Values) -> np.ndarray:
        """Each row's predicted judgment, or the probability of the choice that was made."""
        return self.outputs(values)


class Judgments(Objective):
    measure = "ssd"

    def __init__(self, steps: Steps, spill_every_step: bool = False) -> None:
        super().__init__(steps, spill_every_step)
        learner = steps.learner
        order = np.argsort(learner, kind="stable")
        state = np.empty_like(order)
        # A sector that a block never visits is never judged, so it needs no value.
        state[order] = combined(learner[order], steps.x[order], steps.y[order])
        first = np.unique(state, return_index=True)[1]
        owner = learner[first]
        stretch = np.column_stack([owner.searchsorted(owner), owner.searchsorted(owner, "right")])
        neighbours, sides = _neighbours(owner, steps.x[first], steps.y[first])
        low, high = steps.reward_range
        self._walk = JudgmentRows(
            state,
            np.where(np.roll(starts_of(steps.episode), -1), NO_STATE, np.roll(state, -1)),
            stretch,
            neighbours - stretch[:, :1],
            sides,
            ~pd.Index(learner).duplicated(),
            steps.reward / (high - low),
            steps.reward,
            low / (high - low),
            steps.judged_after,
        )
        self.has_neighbours = bool(sides.any())
        self._judgments = np.nan_to_num(steps.judgment)

    def outputs(self, values: Values) -> np.ndarray:
        return self._compiled.judgments(self._walk, {**self._options, **values}, self._who)

    def losses(self, values: Values) -> np.ndarray:
        errors = self.outputs(values)
        errors -= self._judgments
        return np.square(errors, out=errors)

    def clipping(self, values: Values) -> tuple[np.ndarray, np.ndarray]:
        """For each scored row, if errors are Gaussian: how far the scale's ends move its mean
        judgment, and the chance that it stays between them.
        """
        predicted, judged = self.outputs(values)[self.scored], self._judgments[self.scored]
        noise = seen = max(np.sqrt(np.mean((judged - predicted) ** 2)), 1e-12)
        for _ in range(4):  # the ends also hide some of the noise
            ends = np.array([predicted, 1 - predicted]) / noise
            density, beyond = stats.norm.pdf(ends), stats.norm.sf(ends)
            below, above = noise * (density - ends * beyond)
            noise = seen / np.sqrt(1 - 2 * np.mean((1 - ends**2) * beyond + ends * density))
        # People who keep clear of the ends were not stopped by them.
        stopped = min(np.isin(judged, (0, 1)).sum() / max(beyond.sum(), 1), 1)
        return stopped * (below - above), 1 - stopped * beyond.sum(axis=0)


class Choices(Objective):
    measure = "nll"

    def __init__(self, steps: Steps, spill_every_step: bool = False) -> None:
        super().__init__(steps, spill_every_step)
        assert steps.options is not None
        x, y = steps.options.T
        learner, option = steps.learner, _find((x, y), (steps.x, steps.y))
        offered, fresh = np.zeros((len(option), 0), np.int64), np.zeros((len(option), 0), bool)
        if steps.offered is not None:
            offered, fresh = within_learners(learner, steps.offered)
            option = offered[np.arange(len(option)), (steps.offered == option[:, None]).argmax(1)]
            x, y = steps.options[: offered.max() + 1].T
        low, high = steps.reward_range
        self.bandit = ChoiceRows(
            np.argsort(learner, kind="stable"),
            ~pd.Index(learner).duplicated(),
            np.where(steps.chosen, option, NO_STATE),
            # Rounded, so that a reward in the very middle is 0 in any units.
            np.round((steps.reward - (low + high) / 2) / (high - low), 12),
            steps.reward,
            *_neighbours(np.zeros_like(x), x, y),
            offered,
            fresh,
            (low + high) / 2,
            float(high - low),
        )
        self.has_neighbours = bool(self.bandit.sides.any())

    def outputs(self, values: Values) -> np.ndarray:
        return self._compiled.negative_log_likelihoods(
            self.bandit, {**self._options, **values}, self._who
        )

    def predictions(self, values: Values) -> np.ndarray:
        return np.where(self.bandit.option == NO_STATE, np.nan, np.exp(-self.outputs(values)))

    def drawn(self, values: Values, random: np.random.Generator) -> np.ndarray:
        """What the model would choose at each row, after the choices and rewards that were."""
        uniforms = random.random(len(self._who))
        return self._compiled.choices(self.bandit, {**self._options, **values}, self._who, uniforms)


def objective_for(steps: Steps, spill_every_step: bool = False) -> Objective:
    return (Judgments if steps.options is None else Choices)(steps, spill_every_step)


def _find(known: tuple[np.ndarray, ...], sought: tuple[np.ndarray, ...]) -> np.ndarray:
    """The position of each sought combination among the known ones, or NO_STATE."""
    found = pd.MultiIndex.from_arrays(known).get_indexer(pd.MultiIndex.from_arrays(sought))
    return np.where(found < 0, NO_STATE, found).astype(np.int64)


def _neighbours(learner: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each state's, with those that exist first; and how many do."""
    near = np.column_stack([_find((learner, x, y), (learner, x + dx, y + dy)) for dx, dy in SIDES])
    return np.ascontiguousarray(-np.sort(-near)), (near != NO_STATE).sum(axis=1)
