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
    """A linear layer's bias counts as one more column of its weights. Any other parameter stands
    alone, as a matrix of its first axis by the rest, and a vector as a single row."""

    def __init__(self, module: nn.Module, weight_decay: float) -> None:
        self._layers: dict[str, tuple[Tensor, Tensor | None]] = {}
        for name, each in module.named_modules():
            own = {key: p for key, p in each.named_parameters(name, False) if p.requires_grad}
            if isinstance(each, nn.Linear) and own.keys() == {f"{name}.weight", f"{name}.bias"}:
                self._layers[name] = each.weight, each.bias
            else:
                self._layers |= {key: (parameter, None) for key, parameter in own.items()}
        self._parameters = [p for pair in self._layers.values() for p in pair if p is not None]
        self._momenta = {
            name: torch.zeros_like(_matrix(*pair).detach()) for name, pair in self._layers.items()
        }
        self._weight_decay = weight_decay

    def descend(self, loss: Tensor, rate: float) -> None:
        gradients = iter(torch.autograd.grad(loss, self._parameters, materialize_grads=True))
        with torch.no_grad():
            for name, (weight, bias) in self._layers.items():
                gradient = _matrix(next(gradients), None if bias is None else next(gradients))
                momentum = self._momenta[name].lerp_(gradient, 1 - _MOMENTUM)
                step = orthogonalised(gradient.lerp(momentum, _MOMENTUM))  # Nesterov's
                size = rate * _ADAM_SIZE * max(step.shape) ** 0.5
                weight.mul_(1 - rate * self._weight_decay)
                if bias is None:
                    weight.sub_(step.reshape(weight.shape), alpha=size)
                else:
                    weight.sub_(step[:, :-1], alpha=size)
                    bias.sub_(step[:, -1], alpha=size)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: each.numpy(force=True).copy() for name, each in self._momenta.items()}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, each in arrays.items():
            self._momenta[name].copy_(torch.tensor(each))


def _matrix(weight: Tensor, bias: Tensor | None) -> Tensor:
    if bias is None:
        return torch.atleast_2d(weight).flatten(1)
    return torch.cat([weight, bias[:, None]], 1)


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
