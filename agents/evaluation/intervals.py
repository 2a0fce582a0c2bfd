"""95% intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

RESAMPLES = 2000


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def bootstrap_band(runs: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean over the first axis (seeds) and its percentile bootstrap interval."""
    values = np.asarray(runs, dtype=float)
    count = len(values)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    low, high = np.percentile(np.tensordot(draws / count, values, 1), [2.5, 97.5], axis=0)
    return values.mean(axis=0), low, high


def bootstrap(runs: ArrayLike) -> Estimate:
    """The mean of one number per seed."""
    return Estimate(*map(float, bootstrap_band(runs)))


def interquartile_mean(runs: ArrayLike) -> float:
    return float(stats.trim_mean(runs, 0.25))


def wilson(successes: int, trials: int) -> Estimate:
    """A rate from independent trials, with Wilson's score interval."""
    interval = stats.binomtest(int(successes), int(trials)).proportion_ci(method="wilson")
    return Estimate(successes / trials, float(interval.low), float(interval.high))
