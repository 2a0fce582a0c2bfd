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
    return _score_interval(float(successes / trials), trials)


def clustered(won: np.ndarray, battles: int) -> Estimate:
    """A rate from episodes that go round some battles.

    Episodes of one battle are alike, so this is Wilson's interval at the effective sample size.
    """
    rate, groups = float(won.mean()), np.arange(won.size) % battles
    variance = np.sum(np.bincount(groups, won - rate) ** 2) / won.size**2
    fewest = min(battles, won.size)
    size = np.clip(rate * (1 - rate) / variance, fewest, won.size) if variance else fewest
    return _score_interval(rate, float(size))


def _score_interval(rate: float, size: float) -> Estimate:
    pull = stats.norm.ppf(0.975) ** 2 / size
    spread = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = np.clip((rate + pull / 2 + np.array([-spread, spread])) / (1 + pull), 0, 1)
    return Estimate(rate, min(float(low), rate), max(float(high), rate))
