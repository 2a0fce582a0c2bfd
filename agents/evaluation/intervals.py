"""95% intervals."""

from typing import NamedTuple

import numpy as np
import scipy  # its statistics take half a second to load, so they load on first use
from numpy.typing import ArrayLike

_TAIL = 0.025
# How many runs' worth of weight the run that has not turned up yet gets. With 1 the interval of
# all-or-nothing runs is Clopper and Pearson's, and with 1/2 Jeffreys', which can cover only 91%.
_UNSEEN = 0.75


class Estimate(NamedTuple):
    """A mean with its 95% interval.

    Attributes:
        mean: The estimate itself.
        low, high: The interval's ends; NaN where there are too few runs for one.
    """

    mean: float
    low: float
    high: float


def bootstrap_band(
    runs: ArrayLike, bounds: tuple[float, float] | None = None, weights: ArrayLike = 1.0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean over the first axis (seeds) and its interval, which one seed lacks.

    A few good runs cannot rule out that others fail. So this is a Bayesian bootstrap that also
    weighs one run that was not seen: at the lower of the `bounds` for the low end, and at the
    upper for the high end. Without finite bounds it is Student's interval. By default, values
    that all lie from 0 to 1 are taken for rates, and others have no bounds.
    """
    values = np.asarray(runs, dtype=float)
    weights = np.broadcast_to(weights, len(values)).astype(float)
    mean = np.average(values, axis=0, weights=weights)
    if len(values) == 1:
        return mean, mean * np.nan, mean * np.nan
    rates = ((values >= 0) & (values <= 1)).all()
    lowest, highest = bounds or ((0, 1) if rates else (-np.inf, np.inf))
    if not np.isfinite([lowest, highest]).all():
        margin = scipy.stats.t.isf(_TAIL, len(values) - 1) * scipy.stats.sem(values)
        return mean, np.maximum(mean - margin, lowest), np.minimum(mean + margin, highest)
    low = lowest + _lower_end(values - lowest, weights)
    high = highest - _lower_end(highest - values, weights)
    return mean, np.minimum(low, mean), np.maximum(high, mean)


def _lower_end(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of the mean of these values and a 0 under Dirichlet weights, by the Beta of equal moments."""
    top = values.max(axis=0)
    shares = np.divide(values, top, out=np.ones_like(values), where=top > 0)
    total = weights.sum() + _UNSEEN
    mean = np.tensordot(weights, shares, 1) / total
    variance = (np.tensordot(weights, shares**2, 1) / total - mean**2) / (total + 1)
    size = mean * (1 - mean) / variance - 1
    return top * scipy.special.betaincinv(mean * size, (1 - mean) * size, _TAIL)


def bootstrap(runs: ArrayLike, bounds: tuple[float, float] | None = None) -> Estimate:
    """The mean of one number per seed."""
    return Estimate(*map(float, bootstrap_band(runs, bounds)))


def paired_difference(first: np.ndarray, second: np.ndarray) -> Estimate:
    """The mean lead of one method's rates over another's, paired by seed."""
    return bootstrap(first - second, (-1, 1))


def interquartile_mean(runs: ArrayLike) -> float:
    return float(scipy.stats.trim_mean(runs, 0.25))


def wilson(successes: int, trials: int) -> Estimate:
    """A rate from independent trials, with Wilson's score interval."""
    low, high = scipy.stats.binomtest(int(successes), trials).proportion_ci(method="wilson")
    return Estimate(float(successes / trials), float(low), float(high))


def clustered(won: np.ndarray, battles: int | np.ndarray) -> Estimate:
    """A rate from episodes that go round some battles, given by their count or their numbers.

    Episodes of one battle are alike, so the interval is over the battles' rates, and speaks of
    battles like these. With a single battle it speaks of that one.
    """
    numbers = np.resize(battles if np.ndim(battles) else np.arange(int(battles)), won.size)
    _, battle, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    if len(counts) == 1:
        return wilson(round(won.sum()), won.size)
    rates = np.bincount(battle, won) / counts
    return Estimate(*map(float, bootstrap_band(rates, weights=counts / counts.max())))
