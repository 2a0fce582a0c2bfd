"""Columns that record what came of a choice, such as `correct`. They give the choice away."""

import numpy as np
import pandas as pd

from agents.behavioral.files.steps import Steps, combined

_PERSISTENCES = np.append(0, 1 - np.geomspace(0.95, 1e-4, 24))
_SIZES, _FEW = 20, 0.15  # bins of rewards; and the share of a blind guess's errors that is left


def follows_the_reward(steps: Steps, labels: np.ndarray) -> bool:
    """Whether the size of the reward all but gives the label."""
    sizes = pd.Series(steps.reward).rank(method="min", na_option="top") * _SIZES // len(labels)
    pairs = pd.DataFrame({"size": sizes, "label": labels}).value_counts()
    errors = len(labels) - pairs.groupby("size").max().sum()
    return bool(errors < _FEW * (len(labels) - np.bincount(labels).max()))


def told_by_the_choice(steps: Steps, labels: np.ndarray) -> float:
    """The nats by which the column is easier to predict once the trial's choice is known.

    A reading must gain more than that: it then explains the choices and the column together
    better than the story in which the column follows the choice.
    """
    if steps.options is None:
        return 0.0
    by_choice = _predicted(labels, combined(steps.learner, steps.x, steps.y))
    return max(by_choice - _predicted(labels, steps.learner), 0.0)


def _predicted(labels: np.ndarray, key: np.ndarray) -> float:
    """The log-likelihood if a label repeats the last with its key, or is drawn at its own rate."""
    rates, last = (np.bincount(labels) / len(labels))[labels], _last(labels, key)
    repeated = np.where(np.isnan(last), rates, labels == last)
    return max(float(np.log(p * repeated + (1 - p) * rates).sum()) for p in _PERSISTENCES)


def _last(labels: np.ndarray, key: np.ndarray) -> np.ndarray:
    return pd.Series(labels).groupby(key).shift().to_numpy()
