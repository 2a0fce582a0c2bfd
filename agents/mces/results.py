"""What a search returns, and what it may claim in plain words."""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from agents.mces.problem import Problem, Settings
from agents.mces.pruning import Pruning
from agents.mces.sequences import Sequences

Ending = Literal["certified", "budget", "interrupted"]


class Move(NamedTuple):
    sequence: int
    action: int


class Stage(NamedTuple):
    """The search up to a move, or from the last move to the certificate."""

    samples: int  # of the neighbour moved to; in the last stage, the most that any neighbour had
    cap: float  # k_m, as the mean over the kept sequences


class Progress(NamedTuple):
    steps: int
    climb: int
    moves: int
    undecided: int  # sequences
    kept: int


@dataclass(frozen=True, eq=False)
class Result:
    """The policy that `search` found, what is certified of it, and what it cost.

    With restarts, all but `env_steps` belongs to the climb that won.
    """

    problem: Problem
    settings: Settings
    sequences: Sequences
    start: np.ndarray
    policy: np.ndarray  # the action after each of `sequences`
    moves: list[Move]
    stages: list[Stage]
    pruning: Pruning
    env_steps: int
    ending: Ending

    @property
    def certified(self) -> bool:
        return self.ending == "certified"

    @property
    def tolerance(self) -> float:
        """ε in the game's reward units."""
        return self.settings.epsilon * self.problem.span

    @property
    def regret_bound(self) -> float:
        """The most that the pruned sequences can cost, in the game's reward units."""
        return self.pruning.regret * self.problem.horizon * self.problem.span

    @property
    def samples_per_transform(self) -> float:
        return fmean([stage.samples for stage in self.stages] or [math.nan])

    @property
    def mean_k(self) -> float:
        return fmean([stage.cap for stage in self.stages] or [math.nan])

    def certificate(self) -> str:
        """What is and is not certified, in plain words."""
        if self.certified:
            return "\n".join([self._claim(), *self._exceptions()])
        cause = "It was interrupted"
        if self.ending == "budget":
            cause = f"Its budget of {self.settings.max_steps:,} steps ran out"
        return (
            f"NOT CERTIFIED: the search did not finish. {cause}. This is the best policy so far, "
            "and changing a single action may still improve it by any amount."
        )

    def _claim(self) -> str:
        kept = int(self.pruning.kept.sum())
        total = len(self.sequences)
        return (
            f"Certified, with probability at least {self._confidence()}: every move was a true "
            f"improvement, and after {kept:,} of the {total:,} observation sequences no other "
            f"action earns over {_rounded_up(self.tolerance)} reward units more on average. "
            "A policy that differs in several places may still be better."
        )

    def _exceptions(self) -> list[str]:
        if not (skipped := self.pruning.pruned):
            return []
        unseen = self.pruning.unseen
        return [
            f"Not certified: the other {skipped:,} ({skipped - unseen:,} pruned as rare, "
            f"{unseen:,} never seen). With probability at least {self._confidence()}, no choice "
            f"of actions there adds over {_rounded_up(self.regret_bound)} reward units to the "
            "policy's value."
        ]

    def _confidence(self) -> str:
        delta = self.settings.delta
        return f"{100 * (1 - delta):.10g}%" if delta >= 1e-6 else f"1 − {delta:g}"


def _rounded_up(bound: float) -> str:
    """Three digits, never below the bound."""
    if not bound:
        return "0"
    unit = 10.0 ** (math.floor(math.log10(bound)) - 2)
    return f"{math.ceil(round(bound / unit, 6)) * unit:g}"
