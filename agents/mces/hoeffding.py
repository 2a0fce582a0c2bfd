"""The paper's tests, by Hoeffding's inequality: MCES-P+PAC and MCES-MP, and MCES-IP+PAC."""

from typing import NamedTuple

import numpy as np

from agents.common.errors import InputError
from agents.common.jit import kernel
from agents.mces import bounds
from agents.mces.opponents import OpponentModels, lead_widths
from agents.mces.sampler import Leads
from agents.mces.sequences import Sequences
from agents.mces.sequential_test import Verdict


class _Sums(NamedTuple):
    width: np.ndarray  # (sequences,) Λ: leads are expected within ±Λ/2
    cap: np.ndarray  # (sequences,) later leads are ignored
    samples: np.ndarray  # (sequences, actions)
    total: np.ndarray
    misses: np.ndarray  # leads outside ±Λ/2


class Tally:
    """The mean of each neighbour's first k_m leads, and its margin."""

    def __init__(self, tree: Sequences, epsilon: float) -> None:
        shape = len(tree), tree.actions
        self.epsilon = epsilon
        self.risk = np.ones(len(tree))
        self.sums = _Sums(
            np.zeros(len(tree)), np.zeros(len(tree), np.int64),
            np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape, np.int64),
        )  # fmt: skip

    def begin(self, sequences: np.ndarray, width: np.ndarray | float, risk: np.ndarray) -> None:
        sums = self.sums
        self.risk[sequences] = risk
        sums.width[sequences] = width
        sums.cap[sequences] = bounds.sample_cap(width, self.epsilon, risk)
        sums.samples[sequences] = sums.total[sequences] = sums.misses[sequences] = 0

    def record(self, leads: Leads) -> int:
        """Returns how many of the leads missed their range."""
        return _add(self.sums, leads)

    def verdict(self, sequences: np.ndarray, extra_margin: np.ndarray | float = 0.0) -> Verdict:
        sums = self.sums
        column = sequences[:, None]
        count = sums.samples[sequences]
        lead = sums.total[sequences] / np.maximum(count, 1)
        margin = extra_margin + bounds.margin(
            sums.width[column], self.epsilon, self.risk[column], sums.cap[column], count
        )
        return Verdict(lead > margin, lead <= self.epsilon - margin, lead)


class HoeffdingTest:
    """One range, Λ = 2T(R_max − R_min), for all leads. Each stage m has δ_m/N for a neighbour."""

    def __init__(
        self, tree: Sequences, span: float, epsilon: float, delta: float, thrifty: bool = False
    ) -> None:
        self.thrifty = thrifty
        self._tree = tree
        self._width = 2 * tree.horizon * span
        self._delta = delta
        self._stage = 0
        self._sure = Tally(tree, epsilon)

    def begin(self, sequences: np.ndarray, policy: np.ndarray) -> None:
        self._sure.begin(sequences, self._width, self._next_risk())

    def record(self, leads: Leads) -> None:
        self._sure.record(leads)

    def verdict(self, sequences: np.ndarray) -> Verdict:
        return self._sure.verdict(sequences)

    def samples(self, sequences: np.ndarray) -> np.ndarray:
        return self._sure.sums.samples[sequences]

    def mean_cap(self, sequences: np.ndarray) -> float:
        return float(self._sure.sums.cap[sequences].mean())

    def _next_risk(self) -> np.ndarray:
        self._stage += 1
        return bounds.nth_share(self._delta, self._stage) / self._tree.neighbours


class OpponentAwareTest(HoeffdingTest):
    """Two tests, either of which decides.

    The sure one takes Λ from all that any opponent can play. The other takes it from the candidate
    that the belief favours, and widens its margin for the leads that a wrong guess puts outside.
    """

    def __init__(
        self, tree: Sequences, span: float, epsilon: float, delta: float, models: OpponentModels
    ) -> None:
        super().__init__(tree, span, epsilon, delta)
        self._models = models
        self._predicted = Tally(tree, epsilon)

    def begin(self, sequences: np.ndarray, policy: np.ndarray) -> None:
        sure, predicted = lead_widths(self._models, self._tree, policy, sequences)
        # Three bounds share the risk. Where the ranges agree, the two tests are one and the same.
        risk = self._next_risk() / np.where(predicted < sure, 3, 1)
        self._sure.begin(sequences, sure, risk)
        self._predicted.begin(sequences, predicted, risk)

    def record(self, leads: Leads) -> None:
        if self._sure.record(leads):
            raise InputError("the rewards lie outside the `lowest` and `highest` of the models")
        self._predicted.record(leads)

    def verdict(self, sequences: np.ndarray) -> Verdict:
        sure = self._sure.verdict(sequences)
        predicted = self._predicted.verdict(sequences, self._cost_of_misses(sequences))
        return Verdict(sure.better | predicted.better, sure.settled | predicted.settled, sure.lead)

    def mean_cap(self, sequences: np.ndarray) -> float:
        return float(self._predicted.sums.cap[sequences].mean())

    def _cost_of_misses(self, sequences: np.ndarray) -> np.ndarray:
        sums = self._predicted.sums
        column = sequences[:, None]
        misses = sums.misses[sequences]
        count = sums.samples[sequences]
        overshoot = (self._sure.sums.width[column] - sums.width[column]) / 2
        ceiling = bounds.rate_ceiling(
            misses, count, self._predicted.risk[column] / sums.cap[column]
        )
        return overshoot * (misses / np.maximum(count, 1) + ceiling)


@kernel
def _add(sums: _Sums, leads: Leads) -> int:
    missed = 0
    for sample in range(len(leads.lead)):
        sequence = leads.sequence[sample]
        action = leads.action[sample]
        lead = leads.lead[sample]
        if sums.samples[sequence, action] < sums.cap[sequence]:
            miss = abs(lead) > sums.width[sequence] * (0.5 + 1e-9)  # not by rounding alone
            sums.samples[sequence, action] += 1
            sums.total[sequence, action] += lead
            sums.misses[sequence, action] += miss
            missed += miss
    return missed
