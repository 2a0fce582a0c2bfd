"""The gate: a unit takes the roles of the units that resemble it (Equations 5 and 6)."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from agents.common.jit import kernel, part
from agents.features.units import INNATE

# Where the data say nothing, a unit goes by its figures, and hardly by its place, which on another
# map may lie beyond all that are known.
_FIGURE_WIDTH, _PLACE_WIDTH = 0.1, 1.0
_SOLE_MEMBER_FLOOR = 0.01  # so that a role's only member does not bend the widths
_MOST_UNITS = 800  # the latest
_FEW_BATTLES = 4
_COUNT_VARIANCE = 0.25
_UNGATED_SHARE = 0.03  # of the joining units, which take a role by its size alone
_LOOK_BACK = 100  # earlier units


class Gate(NamedTuple):
    """P(role | features): the known units' roles, weighted by a Gaussian kernel on features."""

    features: np.ndarray  # (known units, features)
    roles: np.ndarray  # (known units,) numbered from 0
    widths: np.ndarray  # (features,) φ; infinite for one that is not read

    def probabilities(self, features: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        """(units, roles). `weights` say how much each known unit counts."""
        members = np.eye(self.roles.max() + 1)[self.roles]
        return likeness(features, self.features, self.widths, weights) @ members

    def log_gain(self) -> float:
        """The log of how much likelier the known units' roles are with the gate than without.

        Each joins in turn, gated by those before it, so this is a distribution over partitions.
        """
        read = np.isfinite(self.widths)
        scaled = np.ascontiguousarray(self.features[:, read] / self.widths[read])
        return _log_gain(scaled, self.roles) if read.any() else 0.0


def likeness(
    features: np.ndarray, known: np.ndarray, widths: np.ndarray, weights: Any = 1.0
) -> np.ndarray:
    """(units, known): the kernel K_φ times `weights`, in rows that sum to 1."""
    rows = np.empty((len(features), len(known)))
    rows[:] = weights
    _likeness(np.ascontiguousarray(features / widths), np.ascontiguousarray(known / widths), rows)
    return rows


def fit_widths(
    features: np.ndarray, roles: np.ndarray, battles: np.ndarray, by_team: bool = False
) -> np.ndarray:
    """The widths φ that best predict each unit's role from the units of other battles.

    `by_team`, they predict how many of each team play each role. Teammates share chance figures,
    which would pass for a cause; so they count only where there are few battles.
    """
    features, roles, battles = (each[-_MOST_UNITS:] for each in (features, roles, battles))
    count = features.shape[1]
    if len(set(roles)) == 1:
        return _usual_widths(count)
    groups = battles if len(set(battles)) >= _FEW_BATTLES else np.arange(len(roles))
    data = features, np.eye(roles.max() + 1)[roles], groups[:, None] == groups, by_team
    start = np.full(count, np.log(_FIGURE_WIDTH))
    found = minimize(width_loss, start, data, "L-BFGS-B", jac=True, bounds=[(-7, 4)] * count)
    return np.exp(found.x)


def width_loss(
    log_widths: np.ndarray,
    features: np.ndarray,
    members: np.ndarray,
    mates: np.ndarray,
    by_team: bool,
) -> tuple[float, np.ndarray]:
    """The negative log of a pseudo-likelihood times a log-normal prior, and its gradient."""
    widths = np.exp(log_widths)
    similar = likeness(features, features, widths, ~mates)
    probabilities = similar @ members
    if by_team:
        errors = mates @ (probabilities - members)  # of its team's counts, once for each unit
        slopes = errors / _COUNT_VARIANCE
        loss = np.sum(errors * slopes / mates.sum(axis=1, keepdims=True)) / 2
    else:
        right = (probabilities * members).sum(axis=1, keepdims=True) + _SOLE_MEMBER_FLOOR
        slopes = -members / right
        loss = -np.log(right).sum()
    by_logit = similar * (slopes @ members.T - (slopes * probabilities).sum(axis=1, keepdims=True))
    # The sum of by_logit[i, j] (x_i - x_j)², in which each row of by_logit adds up to 0.
    scaled = (features - features.mean(axis=0)) / widths
    gradient = by_logit.sum(axis=0) @ scaled**2 - 2 * np.sum(scaled * (by_logit @ scaled), axis=0)
    offset = log_widths - np.log(_usual_widths(len(widths)))
    return loss + offset @ offset / 2, gradient + offset


def _usual_widths(count: int) -> np.ndarray:
    return np.where(np.arange(count) < INNATE, _FIGURE_WIDTH, _PLACE_WIDTH)


@part
def _weigh(unit: np.ndarray, known: np.ndarray, row: np.ndarray, cutoff: float) -> None:
    """Multiply `row` by the kernel, and normalise it. None falls `cutoff` nats below the best."""
    least = np.inf
    for other in range(len(known)):
        if row[other]:
            least = min(least, _half_square(unit, known[other]))
    floor = np.exp(-cutoff)
    total = 0.0
    for other in range(len(known)):
        if row[other]:
            excess = _half_square(unit, known[other]) - least
            row[other] *= np.exp(-excess) if excess < cutoff else floor
            total += row[other]
    for other in range(len(known)):
        row[other] /= total


@part
def _half_square(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for feature in range(len(one)):
        total += (one[feature] - other[feature]) ** 2
    return total / 2


@kernel
def _likeness(features: np.ndarray, known: np.ndarray, rows: np.ndarray) -> None:
    for unit in range(len(features)):
        # The cutoff keeps every role's mass above zero, however unlike its members a unit is.
        _weigh(features[unit], known, rows[unit], 600.0)


@kernel(allocates=True)
def _log_gain(features: np.ndarray, roles: np.ndarray) -> float:
    sizes = np.zeros(roles.max() + 1)
    row = np.empty(_LOOK_BACK)
    total = 0.0
    for unit in range(len(roles)):
        first = max(unit - _LOOK_BACK, 0)
        if sizes[roles[unit]]:  # founding a role is as likely with the gate as without
            row[:] = 1
            _weigh(features[unit], features[first:unit], row, 20.0)
            gated = 0.0
            for other in range(first, unit):
                gated += row[other - first] * (roles[other] == roles[unit])
            by_size = sizes[roles[unit]] / unit
            total += np.log(_UNGATED_SHARE + (1 - _UNGATED_SHARE) * gated / by_size)
        sizes[roles[unit]] += 1
    return total
