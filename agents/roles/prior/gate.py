"""The kernel gate: a unit joins the roles of the units that resemble it (Equations 5 and 6)."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import softmax

from agents.roles.unit_features import INNATE

# Where the data say nothing, a unit goes by its figures, and hardly by its place, which on another
# map may lie beyond all that are known.
_FIGURE_WIDTH, _PLACE_WIDTH = 0.1, 1.0
_BY_CHANCE = 0.01  # so that a role's only member does not bend the widths
_MOST_UNITS = 800  # the latest
_FEW_BATTLES = 4
_COUNT_VARIANCE = 0.25


def likeness(features: np.ndarray, known: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """K_φ to each known unit, in rows that sum to 1."""
    logs = -0.5 * cdist(features / widths, known / widths, "sqeuclidean")
    # The floor keeps every role's mass above zero, however unlike its members a unit is.
    return softmax(np.maximum(logs, logs.max(axis=1, keepdims=True) - 600), axis=1)


def fit_widths(
    features: np.ndarray, roles: np.ndarray, battles: np.ndarray, by_team: bool = False
) -> np.ndarray:
    """The widths φ that best foretell each unit's role from the units of other battles.

    `by_team`, they foretell how many of each team play each role. Teammates share chance figures,
    which would pass for a cause; so they count only where there are few battles.
    """
    features, roles, battles = (each[-_MOST_UNITS:] for each in (features, roles, battles))
    count = features.shape[1]
    if len(set(roles)) == 1:
        return _usual(count)
    groups = battles if len(set(battles)) >= _FEW_BATTLES else np.arange(len(roles))
    squares = (features[:, None] - features) ** 2
    known = squares, np.eye(roles.max() + 1)[roles], groups[:, None] == groups, by_team
    limits = [(-7, 4)] * count
    start = np.full(count, np.log(_FIGURE_WIDTH))
    return np.exp(minimize(misfit, start, known, "L-BFGS-B", jac=True, bounds=limits).x)


def misfit(
    log_widths: np.ndarray,
    squares: np.ndarray,
    members: np.ndarray,
    mates: np.ndarray,
    by_team: bool,
) -> tuple[float, np.ndarray]:
    """The negative log of a pseudo-likelihood times a log-normal prior, and its gradient."""
    sharpness = np.exp(-2 * log_widths)
    kernel = softmax(np.where(mates, -np.inf, -0.5 * squares @ sharpness), axis=1)
    chances = kernel @ members
    if by_team:
        errors = mates @ (chances - members)  # of its team's counts, once for each unit
        slopes = errors / _COUNT_VARIANCE
        loss = np.sum(errors * slopes / mates.sum(axis=1, keepdims=True)) / 2
    else:
        right = (chances * members).sum(axis=1, keepdims=True) + _BY_CHANCE
        slopes = -members / right
        loss = -np.log(right).sum()
    pull = kernel * (slopes @ members.T - (slopes * chances).sum(axis=1, keepdims=True))
    strain = log_widths - np.log(_usual(len(log_widths)))
    return loss + strain @ strain / 2, strain + sharpness * np.tensordot(pull, squares)


def _usual(count: int) -> np.ndarray:
    return np.where(np.arange(count) < INNATE, _FIGURE_WIDTH, _PLACE_WIDTH)
