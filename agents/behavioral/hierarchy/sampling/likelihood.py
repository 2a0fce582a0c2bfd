"""Each person's likelihood, as a function of the logits of their parameters' positions."""

import math

import numpy as np
from scipy.linalg import helmert
from scipy.special import expit

from agents.behavioral.compiled import Values
from agents.behavioral.definition import Parameter
from agents.behavioral.files.steps import Steps, starts_of
from agents.behavioral.fitting.method import ParameterSpace
from agents.behavioral.fitting.objectives import objective_for
from agents.common.jit import kernel

# A judgment's error is Gaussian noise, plus a share of the error before it.
ERRORS = {
    "noise": Parameter(0.001, 2, logarithmic=True, symbol="σ"),
    "carry_over": Parameter(-0.999, 0.999, symbol="ρ"),
}
IMPOSSIBLE = -1e30


class Likelihood:
    """`by_condition`, a person's logits are their means, followed by the conditions' contrasts."""

    def __init__(
        self,
        steps: Steps,
        space: ParameterSpace,
        spill_every_step: bool,
        by_condition: bool = False,
    ) -> None:
        self._space = space
        self._judgments = steps.judgment if steps.options is None else None
        self._fresh = starts_of(steps.block)
        self._firsts = np.flatnonzero(starts_of(steps.participant))
        errors = ERRORS if steps.options is None else {}
        self.scales = {name: space.scales[name] for name in space.free} | errors
        count = len(steps.groups) if by_condition else 1
        self._design = np.column_stack([np.ones(count), helmert(count).T])
        self.people, self.size = len(self._firsts), count * len(self.scales)
        self._who = (starts_of(steps.participant).cumsum() - 1) * count + steps.group * by_condition
        self.objective = objective_for(steps, spill_every_step).of(space.model, self._who)

    def by_condition(self, logits: np.ndarray) -> np.ndarray:
        """(..., conditions, parameters)."""
        return self._design @ logits.reshape(*logits.shape[:-1], len(self._design), -1)

    def natural(self, logits: np.ndarray) -> np.ndarray:
        """From (..., parameters), their values."""
        positions = np.moveaxis(expit(logits), -1, 0)
        pairs = zip(self.scales.values(), positions, strict=True)
        return np.stack([scale.value(position) for scale, position in pairs], axis=-1)

    def values(self, logits: np.ndarray) -> Values:
        positions = expit(self.by_condition(logits).reshape(-1, len(self.scales)).T)
        pairs = zip(self.scales.items(), positions, strict=True)
        return {name: scale.value(at) for (name, scale), at in pairs} | dict(self._space.fixed)

    def by_row(self, logits: np.ndarray) -> np.ndarray:
        """The log-likelihood of each row, from (people, size)."""
        values = self.values(logits)
        found = self.objective.outputs(values)
        if self._judgments is None:
            return np.where(self.objective.scored, -found, 0)
        errors = values["noise"], np.log(values["noise"]), values["carry_over"]
        _to_log_densities(found, self._judgments, self._fresh, self._who, *errors)
        return found

    def summed(self, rows: np.ndarray) -> np.ndarray:
        return np.add.reduceat(rows, self._firsts)

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return np.fmax(self.summed(self.by_row(logits)), IMPOSSIBLE)  # also for NaN


@kernel
def _to_log_densities(
    predicted: np.ndarray,
    judgments: np.ndarray,
    fresh: np.ndarray,
    who: np.ndarray,
    noise: np.ndarray,
    log_noise: np.ndarray,
    carry_over: np.ndarray,
) -> None:
    """In place. A judgment at an end of the scale stands for any beyond it.

    The error of such a one is not seen, so its mean and variance are carried on as a Gaussian's.
    """
    error, variance = 0.0, 0.0
    for row, judged in enumerate(judgments):
        person = who[row]
        if fresh[row]:
            error, variance = 0.0, noise[person] ** 2 / (1 - carry_over[person] ** 2)
        if math.isnan(judged):
            predicted[row] = 0
            continue
        width, log_width, carried = noise[person], log_noise[person], carry_over[person] * error
        if variance:
            width = math.sqrt(width**2 + carry_over[person] ** 2 * variance)
            log_width = math.log(width)
        error, variance = judged - predicted[row], 0.0
        deviate = (error - carried) / width
        log_density = -0.5 * deviate**2 - 0.5 * math.log(2 * math.pi)
        if 0 < judged < 1:
            predicted[row] = log_density - log_width
            continue
        side = 1.0 if judged >= 1 else -1.0
        beyond = side * deviate
        if beyond < 30:
            predicted[row] = math.log(0.5 * math.erfc(beyond / math.sqrt(2)))
        else:
            predicted[row] = log_density - math.log(beyond + 1 / beyond)
        mean = math.exp(log_density - predicted[row])
        error, variance = (
            carried + side * width * mean,
            width**2 * max(1 + mean * (beyond - mean), 0),
        )
