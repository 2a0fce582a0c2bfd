"""MCES-IP's belief over candidate opponents, and the reward ranges that follow from it."""

from typing import NamedTuple

import numpy as np

from agents.common.jit import kernel
from agents.mces.rounds import Round
from agents.mces.sequences import OVER

_LIKELY = 0.1  # an action with this chance counts toward the range
_PRIOR_FLOOR = 0.01  # the share of the first prior that always stays


class OpponentModels(NamedTuple):
    """The opponents that MCES-IP expects, as controllers whose nodes are numbered together.

    `wargus_lite.tabular.opponent_models` gives the fields.

    Attributes:
        candidate: (nodes,) Whose node each is.
        start: (nodes,) The prior belief.
        actions: (nodes, their actions) Probabilities.
        successor: (nodes, their observations) Nodes.
        public: (our observations, theirs) Which of theirs can go with each of ours.
        signal: (our actions, theirs, our observations) The probability of the private part.
        lowest: (horizon, their actions) Our lowest reward at each step, given their action.
        highest: Likewise. Both include 0 at a step that an episode may not reach.
    """

    candidate: np.ndarray
    start: np.ndarray
    actions: np.ndarray
    successor: np.ndarray
    public: np.ndarray
    signal: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray


class Predictor:
    """Gives each episode the range of returns that the opponent's likely actions in it allow.

    Bayes' rule follows the private signals through the episode. Each round's last beliefs are the
    next round's prior, so an opponent that is always the same is soon known. A `frozen` one ignores
    the signals.
    """

    def __init__(self, models: OpponentModels, blank_start: bool, frozen: bool = False) -> None:
        self._models = models._replace(
            start=np.array(models.start, float),
            signal=np.ones_like(models.signal, float) if frozen else np.array(models.signal, float),
        )
        self._blank_start = blank_start
        self._first = np.bincount(models.candidate, models.start)
        self.prior = self._first
        self.sure_range = float((models.highest.max(axis=1) - models.lowest.min(axis=1)).sum())

    def __call__(self, played: Round) -> np.ndarray:
        models = self._models
        told = np.vstack([played.heard, played.actions]).astype(np.uint64)
        words = np.random.default_rng(0).integers(2**63, size=len(told), dtype=np.uint64)
        _, examples, which, counts = np.unique(
            words @ told, return_index=True, return_inverse=True, return_counts=True
        )
        shares = np.divide(self.prior, self._first, out=0 * self.prior, where=self._first > 0)
        ranges = np.zeros(len(examples))
        beliefs = np.tile(models.start * shares[models.candidate], (len(examples), 1))
        heard, actions = played.heard[:, examples], played.actions[:, examples]
        _follow(models, self._blank_start, heard, actions, beliefs, ranges)
        last = np.bincount(models.candidate, counts @ beliefs) / counts.sum()
        self.prior = (1 - _PRIOR_FLOOR) * last + _PRIOR_FLOOR * self._first
        return ranges[which]


@kernel(allocates=True)
def _follow(
    models: OpponentModels,
    blank_start: bool,
    heard: np.ndarray,
    actions: np.ndarray,
    beliefs: np.ndarray,
    ranges: np.ndarray,
) -> None:
    """Where a step has no signal, its range is that of the actions that were likely before it."""
    probs = np.empty(models.actions.shape[1])
    weighed = np.empty(beliefs.shape[1])
    for episode, belief in enumerate(beliefs):
        if not blank_start:
            _advance(models, belief, heard[0, episode], weighed)
        for step in range(len(actions)):
            seen = heard[step + 1, episode]
            probs[:] = weighed[:] = 0
            for node in range(len(belief) if heard[step, episode] != OVER else 0):
                for theirs in range(len(probs)):
                    fit = (
                        1.0 if seen == OVER else models.signal[actions[step, episode], theirs, seen]
                    )
                    chance = belief[node] * models.actions[node, theirs] * fit
                    probs[theirs] += chance
                    weighed[node] += chance
            total = probs.sum()
            likely = probs >= min(_LIKELY * total, 0.999 * probs.max())  # all, if none fits
            ranges[episode] += (
                models.highest[step][likely].max() - models.lowest[step][likely].min()
            )
            if total:
                belief[:] = weighed / total
            if seen != OVER:
                _advance(models, belief, seen, weighed)


@kernel
def _advance(models: OpponentModels, belief: np.ndarray, seen: int, scratch: np.ndarray) -> None:
    """Move each candidate on by what the opponent may have observed along with us."""
    count = 0
    scratch[:] = 0
    for theirs in range(models.public.shape[1]):
        count += models.public[seen, theirs]
        for node in range(len(belief) if models.public[seen, theirs] else 0):
            scratch[models.successor[node, theirs]] += belief[node]
    for node in range(len(belief) if count else 0):
        belief[node] = scratch[node] / count
