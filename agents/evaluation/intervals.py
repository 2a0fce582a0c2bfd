"""95% intervals: Student's and Welch's over seeds, and binomial ones over episodes and battles."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import scipy  # its statistics take half a second to load, so they load on first use
from numpy.typing import ArrayLike

from agents.common.errors import InputError

_TAIL = 0.025


class Estimate(NamedTuple):
    """A mean with its 95% interval.

    Attributes:
        mean: The estimate itself.
        low, high: The interval's ends; NaN where there are too few runs for one.
    """

    mean: float
    low: float
    high: float

    @classmethod
    def within(cls, ends: Any, least: float, most: float) -> "Estimate":
        return cls(*np.clip(ends, least, most).tolist())

    def widened(self, below: float, above: float) -> "Estimate":
        """With the margins of an independent source of noise, which add as variances do."""
        mean, low, high = self
        return Estimate(
            mean, mean - np.hypot(mean - low, below), mean + np.hypot(high - mean, above)
        )

    @property
    def margins(self) -> tuple[float, float]:
        return self.mean - self.low, self.high - self.mean


def student(runs: ArrayLike) -> tuple[Any, Any, Any]:
    """The mean over the first axis, and the ends of Student's interval, which one run lacks."""
    values = np.asarray(runs, float)
    mean, count = values.mean(axis=0), len(values)
    if count == 1:
        return mean, mean * np.nan, mean * np.nan
    margin = scipy.stats.t.isf(_TAIL, count - 1) * values.std(axis=0, ddof=1) / np.sqrt(count)
    return mean, mean - margin, mean + margin


def mean_of(values: ArrayLike) -> Estimate:
    """Student's interval for independent values of any size, such as returns."""
    return Estimate(*map(float, student(values)))


def interval(rates: ArrayLike, episodes: int | None = None) -> Estimate:
    """A method's mean win rate over seeds, with Student's 95% interval.

    Args:
        rates: One win rate for each seed, from 0 to 1.
        episodes: How many episodes each rate comes from. Their noise is then added, so that equal
            rates do not give an interval of no width. Without it the rates count as exact.

    Returns:
        The mean and its interval, kept from 0 to 1. One seed has no interval.
    """
    rates = checked_rates(rates, 1)
    return Estimate.within(mean_of(rates).widened(*_episode_noise(rates, episodes)), 0, 1)


def difference(
    first: ArrayLike, second: ArrayLike, *, paired: bool = False, episodes: int | None = None
) -> Estimate:
    """By how much one method's mean win rate leads another's, with Welch's 95% interval.

    Args:
        first, second: One win rate for each seed, from 0 to 1. Their numbers may differ.
        paired: For runs that share something seed by seed, such as one trained team. The
            interval is then Student's, of the differences.
        episodes: As for `interval`.

    Returns:
        The first mean less the second, and its interval, kept from -1 to 1.
    """
    first, second = checked_rates(first, 1), checked_rates(second, 1)
    if paired and len(first) != len(second):
        raise InputError(
            f"paired rates come in pairs, and these are {len(first)} and {len(second)}"
        )
    lead = mean_of(first - second) if paired else _welch(first, second)
    below, above = _episode_noise(second, episodes)
    lead = lead.widened(*_episode_noise(first, episodes)).widened(above, below)
    return Estimate.within(lead, -1, 1)


def on_shared_battles(
    first: np.ndarray, second: np.ndarray | None = None, paired: bool = False
) -> Estimate:
    """The mean of win rates of shape (seeds, battles), or its lead over the `second`.

    All seeds meet the same battles, so their spread cannot show the luck of those. That is added.
    """
    battles = np.arange(first.shape[1])
    if second is None:
        luck = over_battles(first.mean(axis=0), battles).margins
        return Estimate.within(mean_of(first.mean(axis=1)).widened(*luck), 0, 1)
    lead = difference(first.mean(axis=1), second.mean(axis=1), paired=paired)
    margin = mean_of(first.mean(axis=0) - second.mean(axis=0)).margins[0]
    margin = margin if margin > 0 else wilson(0, len(battles)).high  # they all agree
    return Estimate.within(lead.widened(margin, margin), -1, 1)


def by_battle(won: np.ndarray, battles: np.ndarray | None) -> np.ndarray:
    """From wins of shape (seeds, episodes), each seed's rate in each battle, if there are any."""
    if battles is None:
        return won.astype(float)
    _, numbers, counts = np.unique(battles, return_inverse=True, return_counts=True)
    return np.array([np.bincount(numbers, own) for own in won]) / counts


def _welch(first: np.ndarray, second: np.ndarray) -> Estimate:
    lead = first.mean() - second.mean()
    if min(len(first), len(second)) == 1:
        return Estimate(lead, np.nan, np.nan)
    if not (np.ptp(first) or np.ptp(second)):
        return Estimate(lead, lead, lead)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Precision loss")  # one side's seeds are all equal
        test = scipy.stats.ttest_ind(first, second, equal_var=False)
    return Estimate(lead, *test.confidence_interval())


def _episode_noise(rates: np.ndarray, episodes: int | None) -> tuple[float, float]:
    if episodes is None:
        return 0, 0
    if not (isinstance(episodes, int | np.integer) and episodes >= 1):
        raise InputError(f"episodes must be a whole number of at least 1, not {episodes!r}")
    return wilson(rates.sum() * episodes, len(rates) * episodes).margins


def checked_rates(rates: ArrayLike, axes: int) -> np.ndarray:
    try:
        values = np.asarray(rates, float)
    except (TypeError, ValueError):
        values = np.zeros(0)
    if values.ndim != axes or not values.size:
        each = "each seed" if axes == 1 else "each seed and task, as (seeds, tasks)"
        raise InputError(f"give one win rate for {each}")
    if not ((values >= 0) & (values <= 1)).all():
        raise InputError("win rates lie from 0 to 1; divide percentages by 100")
    return values


def wilson(successes: float, trials: float) -> Estimate:
    """A rate from independent trials, with Wilson's score interval.

    SciPy's takes only whole numbers, and an effective number of trials is none.
    """
    rate, weight = successes / trials, scipy.stats.norm.isf(_TAIL) ** 2 / trials
    margin = np.sqrt(weight * rate * (1 - rate) + weight**2 / 4)
    low, high = (rate + weight / 2 + np.array([-margin, margin])) / (1 + weight)
    return Estimate(float(rate), float(low if rate > 0 else 0), float(high if rate < 1 else 1))


def over_battles(won: np.ndarray, battles: np.ndarray) -> Estimate:
    """A rate from episodes, each with its battle's number. It speaks of battles like these.

    Episodes of one battle are alike, so this is Korn and Graubard's interval: Clopper and
    Pearson's, for the number of independent episodes that would be as precise.
    """
    _, battle, counts = np.unique(battles, return_inverse=True, return_counts=True)
    rate, count = float(won.mean()), len(counts)
    if count == 1:  # it speaks of that one
        return wilson(won.sum(), won.size)
    errors = np.bincount(battle, won - rate) / won.size
    spread, size = rate * (1 - rate), float(count)
    if spread:
        # As if one more battle were won or lost outright, since a few can agree by luck.
        variance = (errors @ errors + spread / count**2) * count / (count - 1)
        many, few = scipy.stats.t.isf(_TAIL, [won.size - 1, count - 1])
        size = np.clip(spread / variance * (many / few) ** 2, count, won.size)
    wins, losses = rate * size, (1 - rate) * size
    low = scipy.stats.beta.ppf(_TAIL, wins, losses + 1) if wins else 0
    high = scipy.stats.beta.isf(_TAIL, wins + 1, losses) if losses else 1
    return Estimate(rate, float(low), float(high))


def over_seeds(rates: np.ndarray, estimate: Estimate) -> dict[str, float]:
    """For a summary: an estimate from these seeds, beside the worst and the best of them."""
    ends = {"worst": float(np.min(rates)), "best": float(np.max(rates))}
    return estimate._asdict() | ends | {"interquartile_mean": scipy.stats.trim_mean(rates, 0.25)}
