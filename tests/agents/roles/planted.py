"""Units with planted roles."""

from functools import partial

import gymnasium
import numpy as np

from agents.features.units import UNIT_FEATURES
from agents.roles.units import NewUnits, Units

make_env = partial(gymnasium.make_vec, "wargus_lite:wargus_lite/Battle-v0", scenario="generated")
CENTRES = np.random.default_rng(100).normal(0, 0.5, (3, 180))


def units_of(kinds, seed=0):
    """Each kind has its own planted policy and features."""
    random, kinds = np.random.default_rng(seed), np.array(kinds)
    weights = CENTRES[kinds] + random.normal(0, 0.1, (len(kinds), 180))
    features = 0.3 * kinds[:, None] + random.normal(0, 0.02, (len(kinds), len(UNIT_FEATURES)))
    names = kinds.astype(str)
    return Units(weights, features, np.zeros((len(kinds), 2, 5)), names, names, names)


def new_units(kinds):
    units = units_of(kinds, seed=9)
    return NewUnits(units.features, units.types)
