"""Two operations over each agent's pairs.

Each is defined in plain PyTorch, which other devices run. On a CPU a compiled loop gives the same
without the large arrays in between.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.common.jit import kernel, part

_WIDEST = 256  # embedding that is compiled for; Numba limits the length of a tuple


def pool(pairs: Tensor, bounds: np.ndarray) -> Tensor:
    """The sum of each agent's pairs."""
    return _Pool.apply(pairs, bounds) if _compiled(pairs) else plain_pool(pairs, bounds)


def attend(
    keys: Tensor, queries: Tensor, directions: Tensor, bounds: np.ndarray
) -> tuple[Tensor, Tensor]:
    """Each pair's score, and each agent's drift.

    A score is the pair's key times its agent's first query. The drift is the sum of the pairs'
    directions, each weighted by its key times the second query. It is 0 if there is no second.
    """
    operation = _Attend.apply if _compiled(keys) else plain_attend
    return operation(keys, queries, directions, bounds)


def plain_pool(pairs: Tensor, bounds: np.ndarray) -> Tensor:
    sums = pairs.new_zeros(len(bounds) - 1, pairs.shape[1])
    return sums.index_add(0, owners(bounds, pairs), pairs)


def plain_attend(
    keys: Tensor, queries: Tensor, directions: Tensor, bounds: np.ndarray
) -> tuple[Tensor, Tensor]:
    queries = queries[owners(bounds, keys)].unflatten(1, (-1, keys.shape[1]))
    products = torch.linalg.vecdot(keys[:, None], queries)
    return products[:, 0], plain_pool(products[:, 1:].sum(1, True) * directions, bounds)


def _compiled(pairs: Tensor) -> bool:
    return pairs.is_cpu and pairs.shape[1] <= _WIDEST


def owners(bounds: np.ndarray, beside: Tensor) -> Tensor:
    return torch.from_numpy(np.arange(len(bounds) - 1).repeat(np.diff(bounds))).to(beside.device)


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(saved: Any, pairs: Tensor, bounds: np.ndarray) -> Tensor:
        saved.bounds = bounds
        return torch.from_numpy(_sums(array_of(pairs), bounds, _width(pairs)))

    @staticmethod
    def backward(saved: Any, gradient: Tensor) -> Any:
        return torch.from_numpy(_spread(array_of(gradient), saved.bounds, _width(gradient))), None


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(
        saved: Any, keys: Tensor, queries: Tensor, directions: Tensor, bounds: np.ndarray
    ) -> tuple[Tensor, ...]:
        saved.inputs = array_of(keys), array_of(queries), directions.numpy(), bounds, _width(keys)
        return tuple(map(torch.from_numpy, _attend(*saved.inputs)))

    @staticmethod
    def backward(saved: Any, *gradients: Tensor) -> Any:
        own = _attend_gradients(*saved.inputs, *map(array_of, gradients))
        return *map(torch.from_numpy, own), None, None


def array_of(tensor: Tensor) -> np.ndarray:
    return np.ascontiguousarray(tensor.numpy(force=True))


def _width(rows: Tensor) -> tuple[int, ...]:
    """A tuple's length is part of its type, so the compiler knows the width and vectorises it."""
    return (0,) * rows.shape[1]


@part
def _pairs(bounds: np.ndarray, agent: int) -> range:
    return range(np.uint64(bounds[agent]), np.uint64(bounds[agent + 1]))  # so never negative


@kernel(allocates=True, fastmath=True)
def _sums(pairs: np.ndarray, bounds: np.ndarray, width: tuple) -> np.ndarray:
    sums = np.zeros((len(bounds) - 1, len(width)), pairs.dtype)
    for agent in range(len(sums)):
        for pair in _pairs(bounds, agent):
            for column in range(len(width)):
                sums[agent, column] += pairs[pair, column]
    return sums


@kernel(allocates=True)
def _spread(rows: np.ndarray, bounds: np.ndarray, width: tuple) -> np.ndarray:
    pairs = np.empty((bounds[-1], len(width)), rows.dtype)
    for agent in range(len(rows)):
        for pair in _pairs(bounds, agent):
            for column in range(len(width)):
                pairs[pair, column] = rows[agent, column]
    return pairs


@kernel(allocates=True, fastmath=True)
def _attend(
    keys: np.ndarray, queries: np.ndarray, directions: np.ndarray, bounds: np.ndarray, width: tuple
) -> tuple[np.ndarray, np.ndarray]:
    scores, drift = np.empty(len(keys), keys.dtype), np.zeros((len(queries), 2), keys.dtype)
    for agent in range(len(queries)):
        for pair in _pairs(bounds, agent):
            score = pull = np.float32(0)
            for column in range(len(width)):
                score += keys[pair, column] * queries[agent, column]
            scores[pair] = score
            if queries.shape[1] > len(width):
                for column in range(len(width)):
                    pull += keys[pair, column] * queries[agent, len(width) + column]
                drift[agent, 0] += pull * directions[pair, 0]
                drift[agent, 1] += pull * directions[pair, 1]
    return scores, drift


@kernel(allocates=True, fastmath=True)
def _attend_gradients(
    keys: np.ndarray,
    queries: np.ndarray,
    directions: np.ndarray,
    bounds: np.ndarray,
    width: tuple,
    by_score: np.ndarray,
    by_drift: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    by_key, by_query = np.empty_like(keys), np.zeros_like(queries)
    for agent in range(len(queries)):
        for pair in _pairs(bounds, agent):
            weight = by_score[pair]
            for column in range(len(width)):
                by_key[pair, column] = weight * queries[agent, column]
            for column in range(len(width)):
                by_query[agent, column] += weight * keys[pair, column]
            if queries.shape[1] > len(width):
                weight = by_drift[agent, 0] * directions[pair, 0]
                weight += by_drift[agent, 1] * directions[pair, 1]
                for column in range(len(width)):
                    by_key[pair, column] += weight * queries[agent, len(width) + column]
                for column in range(len(width)):
                    by_query[agent, len(width) + column] += weight * keys[pair, column]
    return by_key, by_query
