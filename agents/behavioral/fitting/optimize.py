"""Nelder-Mead from several starts, within the parameters' bounds."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
from scipy import optimize
from scipy.stats import qmc

from agents.behavioral.fitting.method import ParameterSpace
from agents.behavioral.fitting.objectives import Objective

CANDIDATES_PER_PARAMETER = 8
_ROUGH, _FINE = 2e-2, 1e-4  # simplex sizes at which to stop, in radians
_STALLED, _PATIENCE = 1e-6, 10  # a relative gain, over so many iterations for each parameter
_AT_BOUND = 1e-6
_HOPELESS = 1e300


def minimise(
    objective: Objective,
    space: ParameterSpace,
    rows: np.ndarray,
    starts: int,
    also_from: Sequence[np.ndarray] = (),
) -> np.ndarray:
    """The positions with the least loss over `rows`, a mask.

    The starts are the best few of a fixed, even spread of candidates. Each is followed roughly,
    and the best end is then refined. The result is never worse than any of `also_from`.
    """
    if not space.free:
        return np.empty(0)
    weights = rows.astype(float)
    objective = objective.of(space.model)

    # Clipping a simplex to the bounds would flatten it there. An angle has no bounds to meet.
    def loss(angles: np.ndarray) -> float:
        losses = objective.losses(space.values(np.sin(angles) ** 2))
        total = float(np.einsum("i,i", weights, losses))
        return total if total < _HOPELESS else _HOPELESS  # also where a model gives NaN

    count = max(CANDIDATES_PER_PARAMETER * len(space.free), 2 * starts)
    candidates = even_spread(count, len(space.free))
    origins = [*sorted(_angles(candidates), key=loss)[:starts], *map(_angles, also_from)]
    ends = [_descend(loss, origin, 0.2, _ROUGH) for origin in origins]
    best = _descend(loss, min(ends, key=lambda end: end.fun).x, 2 * _ROUGH, _FINE)
    positions = np.sin(best.x) ** 2
    tidy = np.where(abs(positions - positions.round()) < _AT_BOUND, positions.round(), positions)
    return min([tidy, *also_from], key=lambda found: loss(_angles(found)))


def even_spread(count: int, dimensions: int) -> np.ndarray:
    """Fixed points within the unit cube."""
    return qmc.Halton(dimensions, scramble=False).random(count + 1)[1:]


def _angles(positions: np.ndarray) -> np.ndarray:
    return np.arcsin(np.sqrt(np.clip(positions, 0, 1)))


def _descend(
    loss: Callable[[np.ndarray], float], origin: np.ndarray, reach: float, tolerance: float
) -> optimize.OptimizeResult:
    simplex = np.vstack([origin, origin + reach * np.eye(len(origin))])
    options = {"initial_simplex": simplex, "xatol": tolerance, "fatol": np.inf, "maxiter": 5000}
    recent: deque[float] = deque(maxlen=_PATIENCE * len(origin))

    # Along a flat ridge the simplex would crawl for long without shrinking.
    def stop_if_stalled(intermediate_result: optimize.OptimizeResult) -> None:
        recent.append(intermediate_result.fun)
        if len(recent) == recent.maxlen and recent[0] - recent[-1] <= _STALLED * recent[-1]:
            raise StopIteration

    return optimize.minimize(
        loss, origin, method="Nelder-Mead", options=options, callback=stop_if_stalled
    )
