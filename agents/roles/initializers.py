"""Ways to give new units their first policies, apart from the role prior's own."""

import numpy as np

from agents.evaluation.seeds import derive
from agents.features.sets import TARGETS
from agents.features.units import INNATE
from agents.roles.units import Initializer, NewUnits, Units

SCRATCH_SPREAD = 0.01


def scratch(
    new_units: NewUnits, random: np.random.Generator, size: int = TARGETS.size
) -> np.ndarray:
    return random.normal(0, SCRATCH_SPREAD, (len(new_units.types), size))


def all_alike(policy: np.ndarray, new_units: NewUnits, _: np.random.Generator) -> np.ndarray:
    return np.tile(policy, (len(new_units.types), 1))


def copy_by_type(
    past: Units, new_units: NewUnits, _: np.random.Generator, weight: np.ndarray | None = None
) -> np.ndarray:
    """The mean policy of the unit's type or, for a new type, of the one most like it.

    `weight` says how much each past policy counts.
    """
    known = np.unique(past.types)
    weight = np.ones(len(past)) if weight is None else weight
    figures = np.array([past.features[past.types == kind, :INNATE].mean(axis=0) for kind in known])
    shares = weight * (past.types == known[:, None])
    means = dict(zip(known, shares / shares.sum(axis=1, keepdims=True) @ past.weights, strict=True))
    nearest = np.linalg.norm(new_units.features[:, None, :INNATE] - figures, axis=-1).argmin(axis=1)
    pairs = zip(new_units.types, known[nearest], strict=True)
    return np.array([means.get(kind, means[stand_in]) for kind, stand_in in pairs])


def first_weights(
    initializer: Initializer, team: tuple[NewUnits, np.ndarray], agents: int, seed: int
) -> np.ndarray:
    """(agents, features) for one of `new_units_of`'s teams; absent units get zeros."""
    new_units, places = team
    given = initializer(new_units, np.random.default_rng(derive(seed, "start")))
    weights = np.zeros((agents, given.shape[1]))
    weights[places] = given
    return weights
