"""What a climb asks of a test, and what the test answers."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from agents.mces.climbing.sampler import Leads
from agents.mces.rounds import Round


class Verdict(NamedTuple):
    """Each is (sequences asked about, actions). The entry of the policy's own action is ignored."""

    better: np.ndarray  # shown to improve on the policy
    settled: np.ndarray  # shown not to improve on it by more than ε
    lead: np.ndarray  # the mean so far


class SequentialTest(Protocol):
    # Whether the loop settles the longest sequences first, drops each neighbour once it is settled,
    # keeps the samples that a move leaves valid, and spends idle episodes on pruned sequences.
    thrifty: bool
    predict: Callable[[Round], np.ndarray] | None  # each episode's range of returns, if used

    def begin(self, sequences: np.ndarray) -> None:
        """Forget all samples of these sequences, and grant their new tests a share of δ."""

    def record(self, leads: Leads) -> None: ...

    def verdict(self, sequences: np.ndarray) -> Verdict: ...

    def samples(self, sequences: np.ndarray) -> np.ndarray:
        """By sequence and action."""

    def mean_cap(self, sequences: np.ndarray) -> float:
        """The mean k_m, or NaN where there is none."""
