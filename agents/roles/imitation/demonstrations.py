"""What a teacher would choose for each unit, and policies cloned from that."""

from collections.abc import Sequence

import numpy as np

from agents.features.tactical import TacticalFeatures
from agents.roles.imitation.choice_log import ChoiceLog, UnitChoices
from agents.roles.imitation.choices import Choices, fit_softmax

_SHARE = 0.4  # of the choices; the next step's is much the same
_MOST_OPTIONS = 4000  # that are kept of a unit
_FEW = 10  # a role with fewer units leans on what their whole type does
_GRAIN = 1 / 64  # of a weight, so that a library's file is small


class Demonstrations(ChoiceLog):
    """In the tactical features, which a library plays by."""

    def __init__(self, seed: int) -> None:
        super().__init__(TacticalFeatures, seed, _MOST_OPTIONS, _SHARE)


def cloned(units: Sequence[UnitChoices], roles: np.ndarray, per_unit: bool) -> np.ndarray:
    """(units, weights): one policy for each role of each type, or `per_unit` one near that."""
    types = np.array([unit.type for unit in units])
    weights = np.zeros((len(units), TacticalFeatures.size))
    zeros = np.zeros(TacticalFeatures.size)

    def choices(which: np.ndarray) -> list[Choices]:
        return [units[unit].choices for unit in np.flatnonzero(which).tolist()]

    for kind, role in sorted(set(zip(types, roles, strict=True))):
        own = (types == kind) & (roles == role)
        centre = zeros
        if own.sum() < _FEW:
            centre = fit_softmax(Choices.joined(choices(types == kind)), zeros)
        weights[own] = policy = fit_softmax(Choices.joined(choices(own)), centre)
        if per_unit:
            offsets = _rounded(np.array([fit_softmax(c, policy, 6) for c in choices(own)]) - policy)
            # Their mean stays the role's policy, which all their choices together gave.
            weights[own] += offsets - offsets.mean(axis=0)
    return _rounded(weights)


def _rounded(weights: np.ndarray) -> np.ndarray:
    return np.rint(weights / _GRAIN) * _GRAIN + 0.0
