"""Measures across several splits or families, after Agarwal and others (2021).

Their stratified bootstrap draws each task's seeds anew, so it takes all runs for independent.
Where one trained policy plays them all, a jackknife over whole seeds is needed instead.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from agents.common.errors import InputError
from agents.evaluation.intervals import Estimate, checked_rates, wilson

_RESAMPLES = 10_000
_BATCH_VALUES = 2_000_000  # that are resampled at once


def interquartile_mean(rates: ArrayLike, seed: int = 0, *, same_runs: bool = False) -> Estimate:
    """The mean of the middle half of all runs on all tasks, which a few failed runs hardly move.

    Args:
        rates: Win rates of shape (seeds, tasks). A task is a split, a map or a family.
        seed: For the bootstrap.
        same_runs: Whether each row is one trained policy, played on every task. The interval is
            then over whole seeds, since the stratified bootstrap's would be too narrow.

    Returns:
        That mean, and its 95% interval. One seed has no interval.
    """

    def statistic(*tasks: np.ndarray, axis: int = -1) -> Any:
        return scipy.stats.trim_mean(np.concatenate(tasks, axis), 0.25, axis)

    return _estimate([checked_rates(rates, 2)], statistic, seed, same_runs)


def probability_of_improvement(
    first: ArrayLike, second: ArrayLike, seed: int = 0, *, same_runs: bool = False
) -> Estimate:
    """How likely a run of one method is to beat a run of another, on a task picked at random.

    Args:
        first, second: Win rates of shape (seeds, tasks), on the same tasks. A tie counts half.
        seed: For the bootstrap.
        same_runs: Whether each row is one trained policy, played on every task. The interval is
            then over whole seeds, since the stratified bootstrap's would be too narrow.

    Returns:
        That probability, and its 95% interval. One seed on either side has no interval.
    """
    first, second = checked_rates(first, 2), checked_rates(second, 2)
    if (count := first.shape[1]) != second.shape[1]:
        raise InputError(f"the methods have {count} and {second.shape[1]} tasks; give the same")

    def statistic(*tasks: np.ndarray, axis: int = -1) -> Any:
        pairs = zip(tasks[:count], tasks[count:], strict=True)
        signs = [np.sign(x[..., None] - y[..., None, :]).mean(axis=(-2, -1)) for x, y in pairs]
        return (1 + np.mean(signs, axis=0)) / 2

    found = _estimate([first, second], statistic, seed, same_runs)
    seeds = min(len(first), len(second))
    # A few seeds that all agree leave the jackknife no spread, but prove no certainty.
    return wilson(found.mean * seeds, seeds) if same_runs and found.low == found.high else found


def _estimate(
    methods: list[np.ndarray], statistic: Callable[..., Any], seed: int, same_runs: bool
) -> Estimate:
    tasks = [task for rates in methods for task in rates.T]
    value = float(statistic(*tasks))
    if min(map(len, methods)) == 1:
        return Estimate(value, np.nan, np.nan)
    if not same_runs:
        return Estimate(value, *_stratified(tasks, statistic, seed))
    variance = 0.0
    for place, rates in enumerate(methods):
        without = []
        for row in range(len(rates)):
            rest = [*methods[:place], np.delete(rates, row, axis=0), *methods[place + 1 :]]
            without.append(statistic(*(task for each in rest for task in each.T)))
        variance += (len(rates) - 1) * np.var(without)
    margin = scipy.stats.t.isf(0.025, min(map(len, methods)) - 1) * np.sqrt(variance)
    return Estimate.within([value, value - margin, value + margin], 0, 1)


def _stratified(tasks: Sequence[np.ndarray], statistic: Callable[..., Any], seed: int) -> Any:
    found = scipy.stats.bootstrap(
        tasks,
        statistic,
        n_resamples=_RESAMPLES,
        batch=max(_BATCH_VALUES // (len(tasks) * max(map(len, tasks)) ** 2), 1),
        method="percentile",
        random_state=np.random.default_rng(seed),
    )
    return map(float, found.confidence_interval)
