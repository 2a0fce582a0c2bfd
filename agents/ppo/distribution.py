"""Each agent's softmax over its legal actions, which are few of all that the battle has."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.common.errors import InputError
from agents.common.jit import kernel
from agents.features.packed import Packed
from agents.ppo.ragged import array_of

_FLOOR = -40.0  # below the best logit. Smaller weights would be denormal numbers, which are slow


class Logits(NamedTuple):
    targets: Tensor  # (pairs,) of choosing each pair's unit
    own: Tensor  # (living, 1 or 9) of holding, and of each move


class _Options(NamedTuple):
    """The legal actions, agent by agent."""

    bounds: np.ndarray
    sources: np.ndarray  # each one's place in the logits, the targets' first
    logits: np.ndarray  # less the agent's largest
    weights: np.ndarray  # their exponentials


class Distribution:
    """A choice is an index into one agent's legal actions. It means the same in any batch."""

    def __init__(self, logits: Logits, seen: Packed) -> None:
        if seen.moves.shape[1] < logits.own.shape[1] - 1:
            raise InputError("the network was trained with move actions, and this battle has none")
        self._logits = logits
        self._seen = seen
        listed = _list_options(*map(array_of, logits), seen.bounds, seen.target_row, seen.moves)
        self._options = _Options._make([*listed, np.exp(listed[-1])])

    def sample(self, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each agent's choice and its log probability, from one number in [0, 1) for each."""
        return _sample(self._options, draws)

    def actions(self, choices: np.ndarray, units: int) -> np.ndarray:
        """What a battle of so many units calls them."""
        return self._named(self._options.sources[self._options.bounds[:-1] + choices], units)

    def probabilities(self, units: int) -> np.ndarray:
        """(living, actions)."""
        bounds, sources, _, weights = self._options
        every = np.zeros((len(bounds) - 1, units + self._seen.moves.shape[1]))
        agents = np.arange(len(every)).repeat(np.diff(bounds))
        every[agents, self._named(sources, units)] = weights
        return every / every.sum(1, keepdims=True)

    def log_prob_and_entropy(self, choices: np.ndarray) -> tuple[Tensor, Tensor]:
        """Each agent's, with gradients."""
        return _Measures.apply(*self._logits, self._options, choices)

    def _named(self, sources: np.ndarray, units: int) -> np.ndarray:
        seen = self._seen
        return _actions(sources, seen.target_row, seen.own_row, self._logits.own.shape[1], units)


class _Measures(torch.autograd.Function):
    @staticmethod
    def forward(
        saved: Any, targets: Tensor, own: Tensor, options: _Options, choices: np.ndarray
    ) -> tuple[Tensor, ...]:
        log_probs, entropies, totals = _measure(options, choices)
        saved.inputs = options, choices, entropies.copy(), totals, len(targets) + own.numel()
        saved.pairs, saved.shape = len(targets), own.shape
        return tuple(torch.from_numpy(each).to(own.device) for each in (log_probs, entropies))

    @staticmethod
    def backward(saved: Any, *gradients: Tensor) -> Any:
        by_logit = _measure_gradients(*saved.inputs, *map(array_of, gradients))
        flat = torch.from_numpy(by_logit).to(gradients[0].device)
        return flat[: saved.pairs], flat[saved.pairs :].view(saved.shape), None, None


@kernel(allocates=True, fastmath=True)
def _list_options(
    targets: np.ndarray, own: np.ndarray, pairs: np.ndarray, rows: np.ndarray, moves: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    bounds = np.zeros(len(own) + 1, np.uint64)
    sources = np.empty(len(targets) + own.size + 1, np.int64)
    logits = np.empty(len(sources), own.dtype)
    count = np.uint64(0)
    for agent in range(len(own)):
        # An illegal option is written too, and then written over: a branch would be slower.
        for pair in range(np.uint64(pairs[agent]), np.uint64(pairs[agent + 1])):
            sources[count], logits[count] = pair, targets[pair]
            count += np.uint64(rows[pair] >= 0)
        for column in range(own.shape[1]):
            sources[count] = len(targets) + agent * own.shape[1] + column
            logits[count] = own[agent, column]
            count += np.uint64(column == 0 or moves[agent, column - 1] != 0)
        bounds[agent + 1] = count
        best = own[agent, 0]
        for option in range(bounds[agent], count):
            best = max(best, logits[option])
        for option in range(bounds[agent], count):
            logits[option] = max(logits[option] - best, np.float32(_FLOOR))
    return bounds.view(np.int64), sources[:count], logits[:count]


@kernel(allocates=True)
def _actions(
    sources: np.ndarray, target_row: np.ndarray, own_row: np.ndarray, width: int, units: int
) -> np.ndarray:
    actions = np.empty_like(sources)
    for index, source in enumerate(sources):
        if source < len(target_row):
            actions[index] = target_row[source]
        else:
            agent, column = divmod(source - len(target_row), width)
            actions[index] = units + column - 1 if column else own_row[agent]
    return actions


@kernel(allocates=True, fastmath=True)
def _sample(options: _Options, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    bounds, _, logits, weights = options
    choices, log_probs = np.zeros(len(draws), np.int64), np.empty(len(draws), np.float32)
    for agent in range(len(draws)):
        first, last = np.uint64(bounds[agent]), np.uint64(bounds[agent + 1] - 1)
        total = weights[last]
        for option in range(first, last):
            total += weights[option]
        left, choice = draws[agent] * total, 0
        for option in range(first, last):
            left -= weights[option]
            choice += left >= 0
        choices[agent] = choice
        log_probs[agent] = logits[bounds[agent] + choice] - math.log(total)
    return choices, log_probs


@kernel(allocates=True, fastmath=True)
def _measure(options: _Options, choices: np.ndarray) -> tuple[np.ndarray, ...]:
    bounds, _, logits, weights = options
    log_probs, entropies, totals = np.empty((3, len(choices)), logits.dtype)
    for agent in range(len(choices)):
        total = weighted = np.float32(0)
        for option in range(np.uint64(bounds[agent]), np.uint64(bounds[agent + 1])):
            total += weights[option]
            weighted += weights[option] * logits[option]
        log_probs[agent] = logits[bounds[agent] + choices[agent]] - math.log(total)
        entropies[agent], totals[agent] = math.log(total) - weighted / total, total
    return log_probs, entropies, totals


@kernel(allocates=True, fastmath=True)
def _measure_gradients(
    options: _Options,
    choices: np.ndarray,
    entropies: np.ndarray,
    totals: np.ndarray,
    size: int,
    by_log_prob: np.ndarray,
    by_entropy: np.ndarray,
) -> np.ndarray:
    """With p an action's probability, log p(a) has [a] - p, and the entropy H has -p(log p + H)."""
    bounds, sources, logits, weights = options
    by_logit = np.zeros(size, logits.dtype)
    for agent in range(len(choices)):
        shift = entropies[agent] - math.log(totals[agent])
        for option in range(np.uint64(bounds[agent]), np.uint64(bounds[agent + 1])):
            slope = by_log_prob[agent] + by_entropy[agent] * (logits[option] + shift)
            by_logit[sources[option]] = -slope * weights[option] / totals[agent]
        by_logit[sources[bounds[agent] + choices[agent]]] += by_log_prob[agent]
    return by_logit
