"""The Muon optimiser (Jordan and others, 2024): momentum, made orthogonal for each layer.

PyTorch's own takes no biases, and works in bfloat16, which many laptops' CPUs lack.
"""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_ITERATIONS = 5
_QUINTIC = 3.4445, -4.775, 2.0315
_ADAM_SIZE = 0.2  # of a typical entry of Adam's step, so that learning rates mean the same


class Muon:
    """Trains a module's linear layers. A bias counts as one more column of its weights."""

    def __init__(self, module: nn.Module, weight_decay: float) -> None:
        layers = module.named_modules()
        self._layers = {name: each for name, each in layers if isinstance(each, nn.Linear)}
        self._parameters = [p for each in self._layers.values() for p in (each.weight, each.bias)]
        self._momenta = {
            name: each.weight.new_zeros(each.out_features, each.in_features + 1)
            for name, each in self._layers.items()
        }
        self._weight_decay = weight_decay

    def descend(self, loss: Tensor, rate: float) -> None:
        gradients = iter(torch.autograd.grad(loss, self._parameters, materialize_grads=True))
        with torch.no_grad():
            for name, layer in self._layers.items():
                gradient = torch.cat([next(gradients), next(gradients)[:, None]], 1)
                momentum = self._momenta[name].lerp_(gradient, 1 - _MOMENTUM)
                step = orthogonalised(gradient.lerp_(momentum, _MOMENTUM))  # Nesterov's
                size = rate * _ADAM_SIZE * max(step.shape) ** 0.5
                layer.weight.mul_(1 - rate * self._weight_decay).sub_(step[:, :-1], alpha=size)
                layer.bias.sub_(step[:, -1], alpha=size)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: each.numpy(force=True).copy() for name, each in self._momenta.items()}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, each in arrays.items():
            self._momenta[name].copy_(torch.tensor(each))


def orthogonalised(matrix: Tensor) -> Tensor:
    """With all its singular values brought near 1, by Newton and Schulz's iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    first, third, fifth = _QUINTIC
    for _ in range(_ITERATIONS * (len(matrix) > 1)):
        gram = matrix @ matrix.T
        terms = torch.addmm(gram, gram, gram, beta=third, alpha=fifth)
        matrix = torch.addmm(matrix, terms, matrix, beta=first)
    return matrix
