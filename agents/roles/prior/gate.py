"""The kernel gate: a unit joins the roles of the units that resemble it (Equations 5 and 6)."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

_FLOOR = 1e-300  # keeps the logarithm of an impossible assignment finite


def likeness(features: np.ndarray, known: np.ndarray | None, widths: np.ndarray) -> np.ndarray:
    """K_φ to each known unit, in rows that sum to 1. With `known=None`, to the other units."""
    others = features if known is None else known
    logs = -0.5 * cdist(features / widths, others / widths, "sqeuclidean")
    if known is None and len(features) > 1:
        np.fill_diagonal(logs, -np.inf)
    # The floor keeps every role's mass above zero, however unlike its members a unit is.
    return softmax(np.maximum(logs, logs.max(axis=1, keepdims=True) - 700), axis=1)


def log_pseudo_likelihood(kernel: np.ndarray, roles: np.ndarray, concentration: float) -> float:
    """Σ_u log P(c_u | c_-u, f, φ), with `kernel = likeness(features, None, widths)`."""
    others = len(roles) - 1
    sizes = np.bincount(roles)
    mass = (kernel @ np.eye(len(sizes))[roles])[np.arange(len(roles)), roles]
    chances = np.where(sizes[roles] > 1, others * mass, concentration) / (others + concentration)
    return float(np.log(np.maximum(chances, _FLOOR)).sum())
