"""Which features assign the roles: the gate with a random width for each, which may be infinite."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp, softmax

from agents.roles.model.gate import Gate

_WIDTHS = np.array([np.inf, 1, 0.5, 0.25, 0.12, 0.06])  # in standard deviations
_MOST_UNITS = 400  # more would add time, and no certainty
_SWEEPS = 60
_SWAPS = 8
CERTAINTY = 0.95


class UnitSample(NamedTuple):
    """The units that the gate is judged on, in a random order of joining."""

    features: np.ndarray  # (units, features) in standard deviations
    order: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, random: np.random.Generator) -> Self:
        order = random.permutation(len(features))[:_MOST_UNITS]
        shifted = features - features[0]
        shifted /= np.maximum(np.abs(shifted).max(axis=0, initial=0), 1e-300)
        return cls(shifted[order] / np.maximum(shifted.std(axis=0), 1e-300), order)

    def log_gain(self, roles: np.ndarray, widths: np.ndarray) -> float:
        return Gate(self.features, roles[self.order], widths).log_gain()

    def mean_log_gain(self, roles: np.ndarray) -> float:
        """If half the time no feature decides, and otherwise any one does."""
        singles = np.eye(self.features.shape[1], dtype=int)
        levels = range(1, len(_WIDTHS))
        gains = [self.log_gain(roles, _WIDTHS[one * level]) for one in singles for level in levels]
        mean = logsumexp(gains) - np.log(len(gains)) if gains else 0.0
        return float(np.logaddexp(0, mean) - np.log(2))


class Relevance(NamedTuple):
    probabilities: np.ndarray  # (features,) that each has a finite width
    strengths: np.ndarray  # (features,) the mean log odds for that, given the others
    samples: np.ndarray  # (sweeps, features) bool: which had one


def relevance(sample: UnitSample, roles: np.ndarray, random: np.random.Generator) -> Relevance:
    """Gibbs sampling of the widths. Beforehand, one feature is expected to matter."""
    count = sample.features.shape[1]
    share = 1 / (count + 1)
    prior = np.log([1 - share, *[share / (len(_WIDTHS) - 1)] * (len(_WIDTHS) - 1)])
    levels = np.zeros(count, int)
    known: dict[bytes, float] = {}

    def gain(levels: np.ndarray) -> float:
        if (key := levels.tobytes()) not in known:
            known[key] = sample.log_gain(roles, _WIDTHS[levels])
        return known[key]

    odds = np.zeros((_SWEEPS, count))
    samples = []
    for sweep in range(_SWEEPS):
        for feature in random.permutation(count):
            # Swapping with another lets the chain pass between features that say the same.
            for other in random.permutation(count)[:_SWAPS]:
                swapped = levels.copy()
                swapped[[feature, other]] = levels[[other, feature]]
                if random.random() < 0.5 and -random.exponential() < gain(swapped) - gain(levels):
                    levels = swapped
            trials = np.tile(levels, (len(prior), 1))
            trials[:, feature] = range(len(prior))
            logs = prior + [gain(trial) for trial in trials]
            odds[sweep, feature] = logsumexp(logs[1:]) - logs[0]
            levels = trials[random.choice(len(prior), p=softmax(logs))]
        samples.append(levels > 0)
    kept = odds[_SWEEPS // 6 :]
    probabilities = np.exp(-np.logaddexp(0, -kept)).mean(axis=0)
    return Relevance(probabilities, kept.mean(axis=0), np.array(samples))
