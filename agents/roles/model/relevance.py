"""Which features assign the roles, by the kernel gate with a width for each that may be infinite.

Units join in turn, each by its likeness to the earlier ones, so the gate is a proper distribution.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from agents.common.jit import kernel

_SHARPNESS = 0.5 / np.array([np.inf, 1, 0.5, 0.25, 0.12, 0.06]) ** 2  # widths, in deviations
_BY_CHANCE = 0.03  # the share of units that take a role by its size alone
_LOOK_BACK = 100  # earlier units
_MOST_UNITS = 400  # more would add time, and no certainty
_SWEEPS = 60
_SWAPS = 8
CERTAINTY = 0.95


class Gate(NamedTuple):
    features: np.ndarray  # (units, features) in standard deviations, in the order of joining
    order: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, random: np.random.Generator) -> "Gate":
        order = random.permutation(len(features))[:_MOST_UNITS]
        shifted = features - features[0]
        shifted /= np.maximum(np.abs(shifted).max(axis=0, initial=0), 1e-300)
        return cls(shifted[order] / np.maximum(shifted.std(axis=0), 1e-300), order)

    def gain(self, roles: np.ndarray, sharpness: np.ndarray) -> float:
        """The log of how much likelier these roles are with the gate than without."""
        used = np.flatnonzero(sharpness)
        scaled = np.ascontiguousarray(self.features[:, used] * np.sqrt(sharpness[used]))
        return _gain(scaled, roles[self.order]) if len(used) else 0.0

    def mean_gain(self, roles: np.ndarray) -> float:
        """The same, if half the time no feature decides and otherwise any one does."""
        singles = np.eye(self.features.shape[1])
        gains = [self.gain(roles, one * each) for one in singles for each in _SHARPNESS[1:]]
        return (
            float(np.logaddexp(0, logsumexp(gains) - np.log(len(gains))) - np.log(2))
            if gains
            else 0.0
        )


class Relevance(NamedTuple):
    chances: np.ndarray  # (features,) that each has a finite width
    strengths: np.ndarray  # (features,) the mean log odds for that, given the others
    samples: np.ndarray  # (sweeps, features) bool: which had one


def relevance(gate: Gate, roles: np.ndarray, random: np.random.Generator) -> Relevance:
    """Gibbs sampling of the widths. Beforehand, one feature is expected to matter."""
    count = gate.features.shape[1]
    share = 1 / (count + 1)
    prior = np.log([1 - share, *[share / (len(_SHARPNESS) - 1)] * (len(_SHARPNESS) - 1)])
    levels = np.zeros(count, int)
    known: dict[bytes, float] = {}

    def gain(levels: np.ndarray) -> float:
        if (key := levels.tobytes()) not in known:
            known[key] = gate.gain(roles, _SHARPNESS[levels])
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
    chances = np.exp(-np.logaddexp(0, -kept)).mean(axis=0)
    return Relevance(chances, kept.mean(axis=0), np.array(samples))


@kernel(allocates=True, fastmath=True)
def _gain(features: np.ndarray, roles: np.ndarray) -> float:
    sizes = np.zeros(roles.max() + 1)
    gaps = np.empty(_LOOK_BACK)
    total = 0.0
    for unit in range(len(roles)):
        first = max(unit - _LOOK_BACK, 0)
        if sizes[roles[unit]]:  # founding a role is as likely with the gate as without
            gaps[:] = 0
            for other in range(first, unit):
                for feature in range(features.shape[1]):
                    gaps[other - first] += (features[unit, feature] - features[other, feature]) ** 2
            least = gaps[: unit - first].min()
            own = every = 0.0
            for other in range(first, unit):
                if gaps[other - first] < least + 20:
                    likeness = np.exp(least - gaps[other - first])
                    every += likeness
                    own += likeness * (roles[other] == roles[unit])
            total += np.log(_BY_CHANCE + (1 - _BY_CHANCE) * own / every * unit / sizes[roles[unit]])
        sizes[roles[unit]] += 1
    return total
