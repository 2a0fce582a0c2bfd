"""Running two chains until they agree, and have enough effective draws."""

import math
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from agents.behavioral.fitting.optimize import even_spread
from agents.behavioral.hierarchy.sampling.approximation import Approximation, marginal
from agents.behavioral.hierarchy.sampling.chain import Chain
from agents.behavioral.hierarchy.sampling.likelihood import ERRORS, Likelihood

_ENOUGH, _AGREED = 50, 1.1  # the effective draws and the R-hat of chains that have settled
_WANTED, _CLOSE = 100, 1.05  # those at which the chains stop
_APART, _POORER = 1.5, 20  # an R-hat at which they start again, and nats
_CHAINS, _WARM_UP, _KEPT = 2, 300, 400
_ROUNDS = 1, 1, 2, 2, 2, 4  # each adds so many times _KEPT sweeps
_CANDIDATES = 200


class Posterior(NamedTuple):
    """Draws, on the first axis."""

    logits: np.ndarray  # (draws, people, size)
    means: np.ndarray
    covariances: np.ndarray
    approximations: list[Approximation]  # of each chain; their draws follow one another
    effective: float  # the fewest effective draws of a mean or spread
    r_hat: float  # the worst
    modes: int  # 2 if a chain had to leave a far poorer one


def settled(effective: float, r_hat: float) -> bool:
    return effective >= _ENOUGH and r_hat <= _AGREED


def sample(likelihood: Likelihood, seed: int, effort: int = 1) -> Posterior:
    """The spreads of the judgments' errors need not settle: they are often all but 0."""
    watched = np.resize([name not in ERRORS for name in likelihood.scales], likelihood.size)
    random = np.random.default_rng(seed)
    chains = [Chain(likelihood, start, random) for start in _starts(likelihood)]
    for chain in chains:
        chain.warm_up(_WARM_UP * math.isqrt(effort))
    kept: list[list[tuple[np.ndarray, ...]]] = [[] for _ in chains]
    modes, apart = 1, effort
    for number, length in enumerate(_ROUNDS):
        while len(kept[0]) + length * effort * _KEPT // apart > 2 * _KEPT:
            kept, apart = [own[::2] for own in kept], 2 * apart
        for chain, own in zip(chains, kept, strict=True):
            for _ in range(length * effort * _KEPT // apart):
                for _ in range(apart):
                    chain.sweep()
                own.append((chain.logits.astype(np.float32), *chain.group))
        means, precisions = (np.array([[draw[i] for draw in own] for own in kept]) for i in (1, 2))
        covariances = np.linalg.inv(precisions)
        spreads = np.sqrt(covariances.diagonal(axis1=2, axis2=3))
        effective, r_hat = diagnose(np.concatenate([means, spreads[..., watched]], 2))
        if effective >= _WANTED * min(effort, 4) and r_hat <= _CLOSE:
            break
        if number > 2 and settled(effective / min(effort, 4), r_hat):
            break
        if number < 2 and r_hat > _APART:
            modes = max(modes, 1 + _start_again(likelihood, chains, random))
            kept = [[] for _ in chains]
    logits = np.array([draw[0] for own in kept for draw in own])
    approximations = [chain.approximation for chain in chains]
    means, covariances = np.concatenate(means), np.concatenate(covariances)
    return Posterior(logits, means, covariances, approximations, effective, r_hat, modes)


def _start_again(likelihood: Likelihood, chains: list[Chain], random: np.random.Generator) -> bool:
    """With another warm-up. Returns whether a chain first had to leave a far poorer mode."""
    fits = [
        marginal(
            likelihood, each.approximation, each.mean, np.linalg.inv(each.precision), random
        ).sum()
        for each in chains
    ]
    best = chains[int(np.argmax(fits))]
    for place, fit in enumerate(fits):
        if fit < max(fits) - _POORER:
            chains[place] = deepcopy(best, {id(likelihood): likelihood, id(random): random})
    for chain in chains:
        chain.warm_up(_WARM_UP)
    return bool(min(fits) < max(fits) - _POORER)


def diagnose(draws: np.ndarray) -> tuple[float, float]:
    """From (chains, draws, quantities): the least effective size, and the greatest split R-hat.

    As in Gelman and others' Bayesian Data Analysis, with Geyer's initial positive sequence.
    """
    chains, length, count = draws.shape
    halves = draws[:, length % 2 :].reshape(2 * chains, length // 2, count)
    length //= 2
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    pooled = within * (length - 1) / length + halves.mean(axis=1).var(axis=0, ddof=1)
    power = np.abs(np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * length, 1)) ** 2
    covariances = np.fft.irfft(power.mean(axis=0), axis=0)[:length] / length
    correlations = 1 - (within - covariances) / pooled
    pairs = correlations[: length - 1 : 2] + correlations[1::2]
    time = 2 * (pairs * np.cumprod(pairs > 0, axis=0)).sum(axis=0) - 1
    return float(2 * chains * length / max(time.max(), 1)), float(np.sqrt(pooled / within).max())


def _starts(likelihood: Likelihood) -> np.ndarray:
    """The best of an even spread of values that everybody shares."""
    own = len(likelihood.scales)
    candidates = np.zeros((_CANDIDATES, likelihood.size))
    candidates[:, :own] = logit(0.04 + 0.92 * even_spread(_CANDIDATES, own))
    fits = [likelihood(np.tile(each, (likelihood.people, 1))).sum() for each in candidates]
    return candidates[np.argsort(fits)[::-1][:_CHAINS]]
