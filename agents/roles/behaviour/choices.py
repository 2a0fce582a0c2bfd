"""Choices as lists of their options' features, and softmax policies fitted to them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize

from agents.common.jit import kernel
from agents.roles.behaviour.features import ChoiceFeatures

_RIDGE = 0.5  # a prior on each weight, with a deviation of 1.4
_ITERATIONS = 40
_SLIPS = 0.1


class Choices(NamedTuple):
    options: np.ndarray  # (all legal actions, active) unsigned features, choice by choice
    sizes: np.ndarray  # (choices,) how many options each had
    chosen: np.ndarray  # (choices,) the place of the one taken among them

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, kept: np.ndarray) -> "Choices":
        return Choices(
            self.options[np.repeat(kept, self.sizes)], self.sizes[kept], self.chosen[kept]
        )

    def at_most(self, count: int, random: np.random.Generator) -> "Choices":
        if len(self.sizes) <= count:
            return self
        return self.where(random.permutation(len(self.sizes)) < count)

    def taken(self, which: np.ndarray, starts: np.ndarray) -> "Choices":
        """A few of very many, by their numbers. `starts` are its own, which take long to add up."""
        sizes = self.sizes[which]
        options = np.repeat(starts[which] - np.cumsum(sizes) + sizes, sizes) + np.arange(
            sizes.sum()
        )
        return Choices(self.options[options], sizes, self.chosen[which])

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    def chances(self, weights: np.ndarray) -> np.ndarray:
        """Of every option."""
        chances = np.empty(len(self.options))
        _loss(*self, weights, chances, np.zeros(0))
        return chances

    def surprise(self, weights: np.ndarray) -> float:
        """The mean loss of a policy that slips now and then, so that no one choice counts much."""
        chances = self.chances(weights)[self.starts + self.chosen]
        return -np.log((1 - _SLIPS) * chances + _SLIPS / self.sizes).sum() / max(len(chances), 1)

    def loss(self, weights: np.ndarray, gradient: np.ndarray | None = None) -> float:
        """The negative log-likelihood. Its gradient is added to `gradient`, if that is given."""
        gradient = np.zeros(0) if gradient is None else gradient
        return _loss(*self, weights, np.empty(len(self.options)), gradient)


def fit(choices: Choices, centre: np.ndarray | None = None) -> np.ndarray:
    """Weights by softmax regression. Where the choices say nothing, they stay at the `centre`."""
    start = np.zeros(ChoiceFeatures.size) if centre is None else centre
    chances = np.empty(len(choices.options))

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = _RIDGE * (weights - start)
        penalty = gradient @ (weights - start) / 2
        return penalty + _loss(*choices, weights, chances, gradient), gradient

    limits = {"maxiter": _ITERATIONS, "ftol": 1e-3}
    return minimize(objective, start, jac=True, method="L-BFGS-B", options=limits).x


@kernel(fastmath=True)
def _loss(
    options: np.ndarray,
    sizes: np.ndarray,
    chosen: np.ndarray,
    weights: np.ndarray,
    chances: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Also fills `chances`, and adds to `gradient` unless that is empty."""
    loss = 0.0
    first = 0
    for choice in range(len(sizes)):
        own = chances[first : first + sizes[choice]]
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
            pull = own[option] - (option == chosen[choice])
            if len(gradient) and abs(pull) > 1e-5:
                for feature in options[first + option]:
                    gradient[feature] += pull
        first += len(own)
    return loss
