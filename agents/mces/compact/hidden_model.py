"""A hidden Markov model of what follows each action, fitted by stepwise EM.

Each symbol has a matrix: from each hidden state, the probability of that symbol and of each next
state. With a context for each observation, each has hidden states of its own.
"""

from typing import NamedTuple

import numpy as np

from agents.common.jit import kernel
from agents.mces.compact.episodes import Episodes, Symbols

_PRIOR = 1e-3  # counts of a symbol from each state, so that nothing is ever ruled out
_KEPT = 0.4  # of the counts so far, at each batch
_BATCH = 2000  # steps at least
# Shares of the steps, each with the size of its batches.
_FIRST_FIT = (0.3, 1), (0.3, 4), (0.4, 16)
_LATER_FIT = (0.3, 4), (0.4, 16), (0.3, 64)


class Shape(NamedTuple):
    by_observation: bool  # whether each observation has states of its own
    states: int
    stickiness: float  # how much likelier a step is at first to keep the state, which memory needs


class HiddenModel:
    def __init__(self, shape: Shape, random: np.random.Generator) -> None:
        self.shape = shape
        self.by_observation, self.states, _ = shape
        self.score = -np.inf  # the log-likelihood of a held-out step
        self._random = random
        self._keys = np.zeros(0, np.int64)
        self.counts = np.zeros((0, self.states, self.states), np.float32)

    def take_up(self, episodes: Episodes, symbols: Symbols) -> None:
        """A new symbol starts at random."""
        size, random, count = self.states, self._random, len(symbols.keys)
        counts = random.exponential(size=(count, size, size)) ** 2 / size
        counts += self.shape.stickiness * np.eye(size) * random.exponential(size=(count, size, 1))
        counts *= np.bincount(symbols.steps)[:, None, None] / len(symbols.steps)
        counts *= _BATCH / counts.sum()
        counts[symbols.keys.searchsorted(self._keys)] = self.counts
        self.counts, self._keys = counts.astype(np.float32), symbols.keys
        self.episodes, self.symbols = episodes, symbols

    def fit(self, steps: int, anew: bool) -> None:
        """About so many steps. Small batches find the rough shape soon, and large ones the fine."""
        episodes = self.episodes
        fitted, held_out = episodes.split()
        length = len(episodes.paid) / (len(episodes.first) - 1)
        least = max(_BATCH, 2 * len(self._keys))
        for share, batch in (_FIRST_FIT if anew else _LATER_FIT) if self.states > 1 else ():
            count = min(int(batch * least / length) + 1, len(fitted))
            for _ in range(int(share * steps / (count * length))):
                self._update(self._random.choice(fitted, count, replace=False))
        self._update(fitted[-int(steps / 5 / length) - 1 :])
        total = self._expect(
            self.matrices(), held_out, np.zeros_like(self.counts[:0]), np.zeros((0, 0))
        )
        self.score = total / np.diff(episodes.first)[held_out].sum()

    def polish(self) -> tuple[np.ndarray, np.ndarray]:
        """On every episode. Returns each symbol's count from each state, and its rewards."""
        pairs, paid = self._update(np.arange(len(self.episodes.first) - 1))
        return pairs.sum(axis=2), paid

    def matrices(self) -> np.ndarray:
        matrices = np.empty_like(self.counts)
        _normalise(self.counts, self.symbols.row, matrices)
        return matrices

    def _update(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        matrices, pairs = self.matrices(), np.zeros_like(self.counts)
        paid = np.zeros(pairs.shape[:2])
        self._expect(matrices, chosen, pairs, paid)
        self.counts *= _KEPT
        self.counts += np.multiply(pairs, matrices, out=pairs)
        return pairs, paid

    def _expect(
        self, matrices: np.ndarray, chosen: np.ndarray, pairs: np.ndarray, paid: np.ndarray
    ) -> float:
        first, rewards = self.episodes.first, self.episodes.paid
        return _forward_backward(matrices, self.symbols.steps, rewards, first, chosen, pairs, paid)


@kernel(allocates=True, fastmath=True)
def _normalise(counts: np.ndarray, rows: np.ndarray, matrices: np.ndarray) -> None:
    size = counts.shape[1]
    prior, totals = np.float32(_PRIOR / size), np.zeros((rows[-1] + 1, size), np.float32)
    for symbol in range(len(rows)):
        for state in range(size):
            total = np.float32(0)
            for following in range(size):
                total += counts[symbol, state, following] + prior
            totals[rows[symbol], state] += total
    for symbol in range(len(rows)):
        for state in range(size):
            scale = np.float32(1) / totals[rows[symbol], state]
            for following in range(size):
                matrices[symbol, state, following] = (
                    counts[symbol, state, following] + prior
                ) * scale


@kernel(allocates=True, fastmath=True)
def _forward_backward(
    matrices: np.ndarray,
    symbols: np.ndarray,
    rewards: np.ndarray,
    first: np.ndarray,
    chosen: np.ndarray,
    pairs: np.ndarray,
    paid: np.ndarray,
) -> float:
    """Baum and Welch's pass. It returns the log-likelihood and, unless `pairs` is empty, adds to
    that the expected counts before their multiplying by the matrices, and to `paid` the rewards.
    """
    size, longest = matrices.shape[1], (first[chosen + 1] - first[chosen]).max()
    beliefs, scales = np.empty((longest + 1, size), np.float32), np.empty(longest, np.float32)
    later, earlier = np.empty(size, np.float32), np.empty(size, np.float32)
    likelihood = 0.0
    for episode in chosen:
        start, length = first[episode], first[episode + 1] - first[episode]
        beliefs[0] = 1 / size
        for step in range(length):
            symbol, total = symbols[start + step], np.float32(0)
            later[:] = 0
            for state in range(size):
                mass = beliefs[step, state]
                for following in range(size):
                    later[following] += mass * matrices[symbol, state, following]
            for state in range(size):
                total += later[state]
            scales[step] = np.float32(1) / total
            for state in range(size):
                beliefs[step + 1, state] = later[state] * scales[step]
        if not len(pairs):
            likelihood -= np.log(scales[:length].astype(np.float64)).sum()
            continue
        earlier[:] = 1
        for step in range(length - 1, -1, -1):
            symbol = symbols[start + step]
            for state in range(size):
                later[state] = earlier[state] * scales[step]
            for state in range(size):
                mass, total = beliefs[step, state], np.float32(0)
                for following in range(size):
                    total += matrices[symbol, state, following] * later[following]
                    pairs[symbol, state, following] += mass * later[following]
                earlier[state] = total
                paid[symbol, state] += mass * total * rewards[start + step]
    return likelihood
