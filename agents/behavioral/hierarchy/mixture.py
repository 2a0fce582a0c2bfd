"""The share of people that each model explains.

Each person follows one model, and each model's group is learned from its own followers, as in
Piray and others (2019). It is sampled after Carlin and Chib (1995): everybody has values under
every model, and those under a model that they do not follow are a draw from its proposal.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import softmax

from agents.behavioral.hierarchy.sampling import group_prior
from agents.behavioral.hierarchy.sampling.approximation import Approximation
from agents.behavioral.hierarchy.sampling.likelihood import Likelihood

_WARM_UP, _SWEEPS = 200, 2000
_PRIOR_WEIGHT = 1 / 40  # but at least one person's
_TRADES = 3  # a sweep, for each model


class MixtureComponent:
    """One model's group. Its prior is the fit to everybody, with a fortieth of their weight.

    Under a vaguer prior, a model that had lost its followers would never win them back. This one
    lets a wide model imitate a narrow one cheaply, so each follower also bears the `cost` that
    they do in the evidence.
    """

    def __init__(self, likelihood: Likelihood, everybody: Mapping[str, np.ndarray]) -> None:
        self._likelihood = likelihood
        self._everybody = everybody
        self._approximation = Approximation(likelihood)
        self._approximation.information = everybody["information"]
        self._approximation.pull = everybody["pull"]
        self._mean, self._precision = everybody["mean"], np.linalg.inv(everybody["covariance"])
        self._logits, self._fits = np.zeros_like(everybody["pull"]), np.zeros(likelihood.people)

    def log_weights(self, members: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The model's log weight for each, at new values. Members take a Metropolis step."""
        proposal = self._approximation.under(self._mean, self._precision)
        constant = np.linalg.slogdet(self._precision / (2 * math.pi))[1] / 2 - proposal.log_constant

        def weight(logits: np.ndarray, fits: np.ndarray) -> np.ndarray:
            deviations = logits - self._mean
            squares = ((deviations @ self._precision) * deviations).sum(axis=1)
            return fits - squares / 2 - proposal.log_shape(logits) + constant

        drawn = proposal.draw(random)
        fits = self._likelihood(drawn)
        old, new = weight(self._logits, self._fits), weight(drawn, fits)
        kept = members & (old - new > random.standard_exponential(len(fits)))
        self._logits = np.where(kept[:, None], self._logits, drawn)
        self._fits = np.where(kept, self._fits, fits)
        return np.where(kept, old, new) - self._everybody["cost"]

    def draw_group(self, members: np.ndarray, random: np.random.Generator) -> None:
        own, weight = self._logits[members], max(1, len(members) * _PRIOR_WEIGHT)
        mean, covariance = self._everybody["mean"], self._everybody["covariance"]
        count = len(own) + weight
        centre = (own.sum(axis=0) + weight * mean) / count
        deviations = np.vstack([own - centre, math.sqrt(weight) * (mean - centre)])
        scatter = deviations.T @ deviations + weight * covariance
        self._precision = group_prior.draw_wishart(scatter, len(mean) + 1 + count, random)
        root = np.linalg.cholesky(count * self._precision)
        self._mean = centre + np.linalg.solve(root.T, random.standard_normal(len(mean)))


def model_shares(
    models: Sequence[MixtureComponent], people: int, seed: int, effort: int = 1
) -> dict[str, np.ndarray]:
    """Draws of the models' `shares`, and each person's `chances` of following each."""
    random = np.random.default_rng(seed)
    shares = np.full(len(models), 1 / len(models))
    members = np.zeros((len(models), people), bool)
    draws, chances = [], np.zeros((people, len(models)))
    for sweep in range(-_WARM_UP * effort, _SWEEPS * effort):
        log_weights = [
            model.log_weights(own, random) for model, own in zip(models, members, strict=True)
        ]
        weights = softmax(np.column_stack(log_weights), axis=1)
        odds = weights * _traded(shares, weights, random)
        odds /= odds.sum(axis=1, keepdims=True)
        followed = (odds.cumsum(axis=1)[:, :-1] < random.random((people, 1))).sum(axis=1)
        members = followed == np.arange(len(models))[:, None]
        shares = random.dirichlet(1 + members.sum(axis=1))
        for model, own in zip(models, members, strict=True):
            model.draw_group(own, random)
        if sweep >= 0:
            draws.append(shares)
            chances += odds
    return {"shares": np.array(draws), "chances": chances / len(draws)}


def _traded(shares: np.ndarray, weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Metropolis trades between two models, with who follows which summed out.

    Gibbs steps alone crawl where many people could follow either.
    """
    shares, mixed = shares.copy(), weights @ shares
    for _ in range(_TRADES * len(shares)):
        giver, taker = random.permutation(len(shares))[:2]
        amount = (shares[giver] + shares[taker]) * random.uniform(-1, 1) ** 3
        if -shares[taker] < amount < shares[giver]:
            after = mixed + amount * (weights[:, taker] - weights[:, giver])
            if np.log(mixed / after).sum() < random.standard_exponential():
                shares[giver] -= amount
                shares[taker] += amount
                mixed = after
    return shares
