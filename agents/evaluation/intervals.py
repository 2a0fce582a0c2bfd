"""95% intervals."""

from typing import NamedTuple

import numpy as np
import scipy  # its statistics take half a second to load, so they load on first use
from numpy.typing import ArrayLike

RESAMPLES = 2000


class Estimate(NamedTuple):
    """A mean, and the ends of its 95% interval."""

    mean: float
    low: float
    high: float


def bootstrap_band(
    runs: ArrayLike, bounds: tuple[float, float] = (-np.inf, np.inf)
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean over the first axis (seeds) and its bootstrap interval, which one seed lacks.

    The plain percentile interval covers only 84% with five seeds, so it is widened as Student's
    interval is wider than the normal one.
    """
    values = np.asarray(runs, dtype=float)
    count = len(values)
    mean = values.mean(axis=0)
    if count == 1:
        return mean, mean * np.nan, mean * np.nan
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    ends = np.percentile(np.tensordot(draws / count, values, 1), [2.5, 97.5], axis=0)
    widening = (
        scipy.stats.t.ppf(0.975, count - 1)
        / scipy.stats.norm.ppf(0.975)
        * (count / (count - 1)) ** 0.5
    )
    low, high = np.clip(mean + widening * (ends - mean), *bounds)
    return mean, low, high


def bootstrap(runs: ArrayLike, bounds: tuple[float, float] = (-np.inf, np.inf)) -> Estimate:
    """The mean of one number per seed."""
    return Estimate(*map(float, bootstrap_band(runs, bounds)))


def interquartile_mean(runs: ArrayLike) -> float:
    return float(scipy.stats.trim_mean(runs, 0.25))


def wilson(successes: int, trials: int) -> Estimate:
    """A rate from independent trials, with Wilson's score interval."""
    return _score_interval(float(successes / trials), trials)


def clustered(won: np.ndarray, battles: int) -> Estimate:
    """A rate from episodes that go round some battles.

    Episodes of one battle are alike, so this is Wilson's interval at the effective sample size.
    """
    rate = float(won.mean())
    groups = np.arange(won.size) % battles
    variance = np.sum(np.bincount(groups, won - rate) ** 2) / won.size**2
    fewest = min(battles, won.size)
    size = np.clip(rate * (1 - rate) / variance, fewest, won.size) if variance else fewest
    return _score_interval(rate, float(size))


def _score_interval(rate: float, size: float) -> Estimate:
    pull = scipy.stats.norm.ppf(0.975) ** 2 / size
    spread = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = np.clip((rate + pull / 2 + np.array([-spread, spread])) / (1 + pull), 0, 1)
    return Estimate(rate, min(float(low), rate), max(float(high), rate))
