"""The paper's tests: MCES-P+PAC and MCES-MP with one range, and MCES-IP+PAC with one an episode."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from agents.common.errors import InputError
from agents.common.jit import kernel
from agents.mces import bounds
from agents.mces.climbing.sampler import Leads
from agents.mces.rounds import Round
from agents.mces.sequences import Sequences
from agents.mces.sequential_tests.opponents import Predictor
from agents.mces.sequential_tests.verdicts import Verdict


class _Sums(NamedTuple):
    cap: np.ndarray  # (sequences,) k_m: later leads are ignored
    samples: np.ndarray  # (sequences, actions)
    total: np.ndarray
    squares: np.ndarray  # of each lead's predicted reach, or of the lead where that is more


class HoeffdingTest:
    """One range, Λ = 2T(R_max − R_min), for all leads. Each stage m has δ_m/N for a neighbour."""

    def __init__(
        self, tree: Sequences, span: float, epsilon: float, delta: float, thrifty: bool = False
    ) -> None:
        self.thrifty = thrifty
        self.predict: Callable[[Round], np.ndarray] | None = None
        self._tree = tree
        self._width = 2 * tree.horizon * span
        self._epsilon = epsilon
        self._delta = delta
        self._stage = 0
        self._risk = np.ones(len(tree))
        shape = len(tree), tree.actions
        self._sums = _Sums(
            np.zeros(len(tree), np.int64), np.zeros(shape, np.int64), *np.zeros((2, *shape))
        )

    def begin(self, sequences: np.ndarray) -> None:
        self._stage += 1
        risk = bounds.nth_share(self._delta, self._stage) / self._tree.neighbours
        self._risk[sequences] = risk
        cap, *sums = self._sums
        cap[sequences] = bounds.sample_cap(self._width, self._epsilon, risk)
        for each in sums:
            each[sequences] = 0

    def record(self, leads: Leads) -> None:
        _add(self._sums, leads)

    def verdict(self, sequences: np.ndarray) -> Verdict:
        lead = self._sums.total[sequences] / np.maximum(self.samples(sequences), 1)
        margin = self._margin(sequences)
        return Verdict(lead > margin, lead <= self._epsilon - margin, lead)

    def samples(self, sequences: np.ndarray) -> np.ndarray:
        return self._sums.samples[sequences]

    def mean_cap(self, sequences: np.ndarray) -> float:
        return float(self._sums.cap[sequences].mean())

    def _margin(self, sequences: np.ndarray) -> np.ndarray:
        known = self._risk[sequences, None], self._sums.cap[sequences, None]
        return bounds.margin(self._width, self._epsilon, *known, self.samples(sequences))


class OpponentAwareTest(HoeffdingTest):
    """Before the cap, each lead counts with the range that its episodes' predictions allow."""

    def __init__(
        self, tree: Sequences, span: float, epsilon: float, delta: float, predictor: Predictor
    ) -> None:
        super().__init__(tree, span, epsilon, delta)
        self.predict = predictor
        self._width = 2 * max(predictor.sure_range, 1e-6 * epsilon)

    def record(self, leads: Leads) -> None:
        if np.abs(leads.lead).max(initial=0) > self._width * (0.5 + 1e-9):  # not by rounding alone
            raise InputError("the rewards lie outside the `lowest` and `highest` of the models")
        super().record(leads)

    def mean_cap(self, sequences: np.ndarray) -> float:
        """The k_m of the leads' root-mean-square range."""
        sums = self._sums
        counts = sums.samples[sequences].sum(axis=1)
        if not counts.any():
            return super().mean_cap(sequences)
        widths = 2 * np.sqrt(sums.squares[sequences].sum(axis=1)[counts > 0] / counts[counts > 0])
        return float(
            bounds.sample_cap(widths, self._epsilon, self._risk[sequences[counts > 0]]).mean()
        )

    def _margin(self, sequences: np.ndarray) -> np.ndarray:
        known = self._risk[sequences, None], self._sums.cap[sequences, None]
        seen = self.samples(sequences), self._sums.squares[sequences]
        return bounds.margin_by_episode(self._width, self._epsilon, *known, *seen)


@kernel
def _add(sums: _Sums, leads: Leads) -> None:
    for sample in range(len(leads.lead)):
        sequence = leads.sequence[sample]
        action = leads.action[sample]
        lead = leads.lead[sample]
        if sums.samples[sequence, action] < sums.cap[sequence]:
            sums.samples[sequence, action] += 1
            sums.total[sequence, action] += lead
            sums.squares[sequence, action] += max(abs(lead), leads.reach[sample]) ** 2
