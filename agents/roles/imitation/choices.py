"""Choices as lists of their options' features, and softmax policies fitted to them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize

from agents.common.jit import kernel

_RIDGE = 0.3


class Choices(NamedTuple):
    options: np.ndarray  # (all legal actions, active) unsigned features, choice by choice
    sizes: np.ndarray  # (choices,) how many options each had
    chosen: np.ndarray  # (choices,) the place of the one taken among them
    held_out: np.ndarray  # (choices,) whether it is for testing a fit, where one is tested

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    def take(self, which: np.ndarray, starts: np.ndarray | None = None) -> "Choices":
        """By their numbers. Pass its own `starts` to take from very many choices often."""
        starts = self.starts if starts is None else starts
        sizes = self.sizes[which]
        shifts = np.repeat(starts[which] - np.cumsum(sizes) + sizes, sizes)
        options = self.options.take(shifts + np.arange(len(shifts)), axis=0)
        return Choices(options, sizes, self.chosen[which], self.held_out[which])

    def at_most(self, count: int, random: np.random.Generator) -> "Choices":
        surplus = len(self.sizes) > count
        return self.take(random.permutation(len(self.sizes))[:count]) if surplus else self

    def probabilities(self, weights: np.ndarray) -> np.ndarray:
        """Of every option."""
        probabilities = np.empty(len(self.options))
        _log_loss(*self[:3], weights, probabilities, np.zeros(0))
        return probabilities

    def log_losses(self, weights: np.ndarray) -> np.ndarray:
        """Of every choice."""
        return -np.log(np.maximum(self.probabilities(weights)[self.starts + self.chosen], 1e-300))

    def loss_and_gradient(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = np.zeros(len(weights))
        return _log_loss(*self[:3], weights, np.empty(len(self.options)), gradient), gradient


def fit_softmax(choices: Choices, centre: np.ndarray, iterations: int = 40) -> np.ndarray:
    """Softmax regression with a ridge toward `centre`. Rare features take longer steps."""
    taken_options = choices.options[choices.starts + choices.chosen]
    offered = np.bincount(choices.options.ravel(), minlength=len(centre))
    taken = np.bincount(taken_options.ravel(), minlength=len(centre))
    scale = (_RIDGE + 0.05 * taken + 0.003 * offered) ** -0.5

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        offset = scaled * scale
        log_loss, gradient = choices.loss_and_gradient(centre + offset)
        return log_loss + _RIDGE * offset @ offset / 2, (gradient + _RIDGE * offset) * scale

    limits = {"maxiter": iterations, "ftol": 1e-5}
    found = minimize(objective, 0 * centre, jac=True, method="L-BFGS-B", options=limits)
    return centre + scale * found.x


@kernel(fastmath=True)
def _log_loss(
    options: np.ndarray,
    sizes: np.ndarray,
    chosen: np.ndarray,
    weights: np.ndarray,
    probabilities: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Also fills `probabilities`, and adds to `gradient` unless that is empty."""
    loss = 0.0
    first = 0
    for choice in range(len(sizes)):
        own = probabilities[first : first + sizes[choice]]
        top = -1e300
        for option in range(len(own)):
            score = 0.0
            for feature in options[first + option]:
                score += weights[feature]
            own[option] = score
            top = max(top, score)
        loss += top - own[chosen[choice]]
        total = 0.0
        for option in range(len(own)):
            own[option] = np.exp(own[option] - top)
            total += own[option]
        loss += np.log(total)
        for option in range(len(own)):
            own[option] /= total
            residual = own[option] - (option == chosen[choice])
            if len(gradient) and abs(residual) > 1e-5:
                for feature in options[first + option]:
                    gradient[feature] += residual
        first += len(own)
    return loss
