"""People's steps as arrays, which is all that a fit knows of their files."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

MAX_ROWS = 2_000_000
Range = tuple[float, float]


def combined(*labels: np.ndarray) -> np.ndarray:
    """A number for each distinct combination of labels, counted in order of appearance."""
    numbers = np.zeros(len(labels[0]), np.int64)
    for label in labels:
        codes, distinct = pd.factorize(label)
        numbers = pd.factorize(numbers * len(distinct) + codes)[0]
    return numbers.astype(np.int64)


def starts_of(labels: np.ndarray) -> np.ndarray:
    """Whether each row begins a run of equal labels."""
    return np.concatenate([[True], labels[1:] != labels[:-1]])


def restarted(block: np.ndarray, restarts: np.ndarray) -> np.ndarray:
    """The blocks, split at these rows."""
    return combined(block, restarts.cumsum())


@dataclass(frozen=True)
class Steps:
    """One entry a row, with each participant's rows together. Labels are numbered from 0."""

    row: np.ndarray  # the position in the user's table
    participant: np.ndarray
    block: np.ndarray  # no two participants share a number, nor do two blocks an episode's
    episode: np.ndarray
    context: np.ndarray
    group: np.ndarray  # or the condition
    x: np.ndarray  # states that have no coordinates stand apart, so none is a neighbour
    y: np.ndarray
    chosen: np.ndarray  # False for a missed choice, whose x and y mean nothing
    reward: np.ndarray  # NaN where it is missing; such a step teaches nothing
    judgment: np.ndarray  # NaN where missed, and throughout when choices are fitted
    names: tuple[str, ...]  # of the participants
    groups: tuple[str, ...]  # their names; none without the role
    options: np.ndarray | None  # (options, 2) their cells, when choices are fitted
    labels: tuple[str, ...]  # of the options, when they are no cells
    reward_range: Range
    judged_after: bool
    timing_known: bool  # False if `judged_after` is only the default
    columns: dict[str, str]  # each role's column
    passed_over: int  # rows that are no trials, or that `where` left out
    notes: tuple[str, ...]  # whatever was assumed or passed over
    # (rows, slots) the options shown, or -1 in an empty slot; None if all always were
    offered: np.ndarray | None = None
    # The answers, and then the columns without a role; None once the task has been checked.
    unused: pd.DataFrame | None = None
    declined: frozenset[str] = frozenset()  # the roles that were given as none

    @property
    def scored(self) -> np.ndarray:
        """The rows that count in the error. The others still teach."""
        if self.options is None:
            return ~np.isnan(self.judgment)
        scored = self.chosen.copy()
        scored[self.chosen] = ~starts_of(self.block[self.chosen])[: self.chosen.sum()]
        return scored & (self.on_offer > 1)

    @property
    def on_offer(self) -> np.ndarray:
        """How many options each choice had."""
        assert self.options is not None
        if self.offered is None:
            return np.full(len(self.row), len(self.options))
        return (self.offered >= 0).sum(axis=1)

    @property
    def learner(self) -> np.ndarray:
        """A number for each set of values that is learned apart: a context within a block."""
        return combined(self.block, self.context)

    @property
    def episode_in_block(self) -> np.ndarray:
        """Counted from 1."""
        return pd.Series(self.episode).groupby(self.block).rank(method="dense").to_numpy()

    @property
    def missed(self) -> int:
        return int(np.sum(np.isnan(self.judgment) if self.options is None else ~self.chosen))

    def summary(self) -> dict[str, Any]:
        return {
            "fitted": "judgments" if self.options is None else "choices",
            "participants": len(np.unique(self.participant)),
            "rows": len(self.row),
            "scored_rows": int(self.scored.sum()),
            "missed_judgments": self.missed if self.options is None else 0,
            "missed_choices": int(np.sum(~self.chosen)),
            "passed_over_rows": self.passed_over,
            "options": None if self.options is None else len(self.options),
            "option_labels": self.labels,
            "reward_range": self.reward_range,
            "columns": self.columns,
        }

    def of(self, participant: int) -> "Steps":
        """One participant's steps, with the whole table's reward range and options."""
        return self.only(slice(*np.searchsorted(self.participant, [participant, participant + 1])))

    def only(self, rows: np.ndarray | slice) -> "Steps":
        arrays = [name for name, own in vars(self).items() if isinstance(own, np.ndarray)]
        return replace(self, **{n: getattr(self, n)[rows] for n in arrays if n != "options"})
