"""Racing's tests: two gamblers bet on each neighbour's leads, and one who grows rich decides.

One bets that the mean lead is above 0, the other that it is below ε. Where a gambler is wrong,
Ville's inequality keeps the chance of ever multiplying the stake by 1/risk under that risk.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from agents.common.jit import kernel
from agents.mces import bounds
from agents.mces.climbing.sampler import Leads
from agents.mces.sequences import Sequences
from agents.mces.sequential_tests.verdicts import Verdict

WORTH_CHASING = 0.25  # of ε: a neighbour that leads by more races on, even once shown under ε
_BOLDEST = 0.99
_ABOVE_ZERO, _BELOW_EPSILON = range(2)


class _Bets(NamedTuple):
    stakes: np.ndarray  # (purses,) the share of each purse that rides on a lead
    reach: np.ndarray  # (sequences,) leads lie within ± this
    goal: np.ndarray  # (sequences,) the summed purses that decide
    purses: np.ndarray  # (sequences, actions, gamblers, purses)
    won: np.ndarray  # (sequences, actions, gamblers)
    samples: np.ndarray  # (sequences, actions)
    total: np.ndarray


class BettingTest:
    """The races that begin together, the m-th time that any do, share δ_m."""

    thrifty = True
    predict: Any = None

    def __init__(self, tree: Sequences, span: float, epsilon: float, delta: float) -> None:
        self._tree = tree
        self._epsilon = epsilon
        self._delta = delta
        self._beginnings = 0
        # The most timid stake gains on any gap that must be decided, whatever the variance.
        halvings = math.ceil(math.log2(8 * tree.horizon * span / epsilon))
        stakes = _BOLDEST / 2.0 ** np.arange(halvings + 1)
        shape = (len(tree), tree.actions)
        shares = 1 / np.arange(1, len(stakes) + 1) ** 2  # most on the bold, who decide soonest
        self._first_purses = shares / shares.sum()
        self._bets = _Bets(
            stakes=stakes,
            reach=(tree.horizon - tree.depth) * float(span),
            goal=np.zeros(len(tree)),
            purses=np.empty((*shape, 2, len(stakes))),  # touched only for the kept sequences
            won=np.zeros((*shape, 2), bool),
            samples=np.zeros(shape, np.int64),
            total=np.zeros(shape),
        )

    def begin(self, sequences: np.ndarray) -> None:
        bets = self._bets
        self._beginnings += 1
        races = len(sequences) * (self._tree.actions - 1)
        risk = bounds.nth_share(self._delta, self._beginnings) / races
        bets.goal[sequences] = 1 / risk
        bets.purses[sequences] = self._first_purses
        bets.won[sequences] = bets.samples[sequences] = bets.total[sequences] = 0

    def record(self, leads: Leads) -> None:
        _bet(self._bets, leads, self._epsilon)

    def verdict(self, sequences: np.ndarray) -> Verdict:
        bets = self._bets
        won = bets.won[sequences]
        lead = bets.total[sequences] / np.maximum(bets.samples[sequences], 1)
        settled = won[..., _BELOW_EPSILON] & (lead <= WORTH_CHASING * self._epsilon)
        return Verdict(won[..., _ABOVE_ZERO], settled, lead)

    def samples(self, sequences: np.ndarray) -> np.ndarray:
        return self._bets.samples[sequences]

    def mean_cap(self, sequences: np.ndarray) -> float:
        return math.nan


@kernel
def _bet(bets: _Bets, leads: Leads, epsilon: float) -> None:
    for sample in range(len(leads.lead)):
        sequence = leads.sequence[sample]
        action = leads.action[sample]
        lead = leads.lead[sample]
        bets.samples[sequence, action] += 1
        bets.total[sequence, action] += lead
        for gambler in _ABOVE_ZERO, _BELOW_EPSILON:
            if bets.won[sequence, action, gambler]:
                continue
            gain = (lead if gambler == _ABOVE_ZERO else epsilon - lead) / bets.reach[sequence]
            wealth = 0.0
            for purse in range(len(bets.stakes)):
                bets.purses[sequence, action, gambler, purse] *= 1 + bets.stakes[purse] * gain
                wealth += bets.purses[sequence, action, gambler, purse]
            bets.won[sequence, action, gambler] = wealth >= bets.goal[sequence]
