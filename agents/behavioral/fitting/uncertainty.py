"""Which parameters the data identify, and 95% intervals for those."""

from collections.abc import Callable

import numpy as np
from scipy import stats

from agents.behavioral.compiled import Values
from agents.behavioral.fitting.method import ParameterSpace
from agents.behavioral.fitting.objectives import Judgments, Objective
from agents.behavioral.rule import biased_q_learning
from agents.common.errors import InputError

_STEP = 1e-6
_CURVATURE_STEP = 1e-3
# The share of a parameter's effect that the others cannot mimic is about 1e-9 when it is only
# rounding error, and above 1e-2 in ordinary fits.
_DISTINCT = 1e-5

Interval = tuple[float, float]


def assess(
    objective: Objective, space: ParameterSpace, positions: np.ndarray, units: np.ndarray
) -> tuple[dict[str, Interval], dict[str, str]]:
    """The intervals of the identified parameters, and for each of the others the reason.

    The intervals are sandwich estimates that take `units` (a label for each row) as independent,
    and assume nothing about the rows within one.
    """
    if not space.free:
        return {}, {}
    slopes = _slopes(objective, objective.outputs, space, positions)
    # Also at an ordinary point, since an output that is kept within [0, 1] has kinks.
    reasons = _confounded(space, slopes) | never_identified(objective, space)
    margins = _margins(objective, space, positions, slopes, units)
    intervals = {}
    centres = positions
    if isinstance(objective, Judgments):  # least squares are biased by answers at the scale's ends
        bias, between = objective.clipping(space.values(positions))
        inverse = _inverse_curvature(
            objective, space, positions, slopes * np.sqrt(between)[:, None]
        )
        centres = positions - inverse @ (2 * slopes.T @ bias)
    for name, position, centre, margin in zip(space.free, positions, centres, margins, strict=True):
        low, high = np.clip([centre - margin, centre + margin], (0, position), (position, 1))
        if not high - low < 1:
            reasons.setdefault(name, "its interval covers every possible value")
        if name not in reasons:
            scale = space.scales[name]
            intervals[name] = scale.value(float(low)), scale.value(float(high))
    return intervals, reasons


def never_identified(objective: Objective, space: ParameterSpace) -> dict[str, str]:
    """The parameters that these steps cannot identify, whatever was answered; and why."""
    if not space.free:
        return {}
    reasons = _confounded(space, _slopes(objective, objective.outputs, space, space.ordinary))
    spills = space.model.learn is biased_q_learning and "spill_over" in space.free
    if spills and not objective.has_neighbours:
        reasons["spill_over"] = "no state has a neighbour"
    return reasons


def directions(objective: Objective, space: ParameterSpace) -> int:
    """In how many independent ways the parameters can change the outputs."""
    slopes = _slopes(objective, objective.outputs, space, space.ordinary)
    sizes = np.linalg.norm(slopes, axis=0)
    scaled = slopes / np.where(sizes > _DISTINCT, sizes, np.inf)
    return int(np.linalg.matrix_rank(scaled, _DISTINCT))


def check_model(objective: Objective, space: ParameterSpace) -> None:
    """Refuse a model that does not compile or gives no numbers, before any work starts."""
    values = space.values(space.ordinary)
    if not np.isfinite(objective.of(space.model).outputs(values)).all():
        shown = ", ".join(f"{name} = {value:.3g}" for name, value in values.items())
        raise InputError(f"{space.model.name} gives NaN or infinity at {shown}")


def _slopes(
    objective: Objective,
    function: Callable[[Values], np.ndarray],
    space: ParameterSpace,
    positions: np.ndarray,
) -> np.ndarray:
    """Central differences, of shape (scored rows, parameters)."""
    rises = [
        function(space.values(positions + shift)) - function(space.values(positions - shift))
        for shift in _STEP * np.eye(len(positions))
    ]
    # A user's model may give no number just beyond a bound.
    return np.nan_to_num(np.column_stack(rises)[objective.scored], posinf=0, neginf=0) / (2 * _STEP)


def _confounded(space: ParameterSpace, slopes: np.ndarray) -> dict[str, str]:
    """The parameters that do nothing, or nothing that the others cannot do."""
    sizes = np.linalg.norm(slopes, axis=0)
    active = sizes > _DISTINCT
    directions = slopes / np.maximum(sizes, _DISTINCT)
    reasons = {}
    for column, name in enumerate(space.free):
        others = directions[:, active & (np.arange(len(sizes)) != column)]
        mimicked = others @ np.linalg.lstsq(others, directions[:, column], rcond=1e-7)[0]
        if not active[column]:
            reasons[name] = "it changes no prediction"
        elif np.linalg.norm(directions[:, column] - mimicked) < _DISTINCT:
            reasons[name] = "other parameters can make up for any change in it"
    return reasons


def _margins(
    objective: Objective,
    space: ParameterSpace,
    positions: np.ndarray,
    slopes: np.ndarray,
    units: np.ndarray,
) -> np.ndarray:
    labels, unit = np.unique(units[objective.scored], return_inverse=True)
    count = len(labels)
    if count < 2:
        return np.full(len(positions), np.inf)
    gradients = _slopes(objective, objective.losses, space, positions)
    scores = np.column_stack([np.bincount(unit, column) for column in gradients.T])
    # Centred, because the gradient does not vanish at a bound.
    pulls = (scores - scores.mean(axis=0)) @ _inverse_curvature(objective, space, positions, slopes)
    variances = count / (count - 1) * np.square(pulls).sum(axis=0)
    return np.asarray(stats.t.ppf(0.975, count - 1) * np.sqrt(variances))


def _inverse_curvature(
    objective: Objective, space: ParameterSpace, positions: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    def gradient(at: np.ndarray) -> np.ndarray:
        return _slopes(objective, objective.losses, space, at).sum(axis=0)

    if isinstance(objective, Judgments):
        curvature = 2 * slopes.T @ slopes  # Gauss-Newton
    else:
        shifts = _CURVATURE_STEP * np.eye(len(positions))
        rises = np.array([gradient(positions + s) - gradient(positions - s) for s in shifts])
        curvature = (rises + rises.T) / (4 * _CURVATURE_STEP)
    # Invert only along directions in which the outputs move.
    _, sizes, axes = np.linalg.svd(slopes, full_matrices=False)
    moving = axes[sizes > _DISTINCT * max(sizes[0] / 100, 1)]
    return np.asarray(moving.T @ np.linalg.pinv(moving @ curvature @ moving.T) @ moving)
