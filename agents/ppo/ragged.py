"""Two operations over each agent's pairs. PyTorch's own gradients of them are slower."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class Pool(torch.autograd.Function):
    """The sum of each agent's pairs."""

    @staticmethod
    def forward(saved: Any, pairs: Tensor, owner: Tensor, firsts: Tensor) -> Tensor:
        saved.owner = owner
        return _sums(pairs, firsts)

    @staticmethod
    def backward(saved: Any, gradient: Tensor) -> Any:
        return gradient.contiguous().index_select(0, saved.owner), None, None


class Score(torch.autograd.Function):
    """Each pair's dot product with its agent's query."""

    @staticmethod
    def forward(saved: Any, pairs: Tensor, query: Tensor, owner: Tensor, firsts: Tensor) -> Tensor:
        spread = query.contiguous().index_select(0, owner)
        saved.save_for_backward(pairs, spread, firsts)
        return torch.linalg.vecdot(pairs, spread)

    @staticmethod
    def backward(saved: Any, gradient: Tensor) -> Any:
        pairs, spread, firsts = saved.saved_tensors
        return spread * gradient[:, None], _sums(pairs, firsts, gradient.contiguous()), None, None


def _sums(pairs: Tensor, firsts: Tensor, weights: Tensor | None = None) -> Tensor:
    every = torch.arange(len(pairs), device=pairs.device)
    return embedding_bag(every, pairs.detach(), firsts, mode="sum", per_sample_weights=weights)
