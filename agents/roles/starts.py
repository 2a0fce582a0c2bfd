"""Ways to give new units their first policies, apart from the role prior's own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.evaluation.seeds import derive
from agents.olpomdp import BattleFeatures
from agents.roles.team import Recruits, Start, Units, recruits_of
from agents.roles.unit_features import INNATE

SCRATCH_SPREAD = 0.01


def scratch(recruits: Recruits, random: np.random.Generator) -> np.ndarray:
    return random.normal(0, SCRATCH_SPREAD, (len(recruits.types), BattleFeatures.size))


def all_alike(policy: np.ndarray, recruits: Recruits, _: np.random.Generator) -> np.ndarray:
    return np.tile(policy, (len(recruits.types), 1))


def copy_by_type(
    past: Units, recruits: Recruits, _: np.random.Generator, say: np.ndarray | None = None
) -> np.ndarray:
    """The mean policy of the unit's type or, for a new type, of the one most like it.

    `say` weights the past policies.
    """
    known, say = np.unique(past.types), np.ones(len(past)) if say is None else say
    figures = np.array([past.features[past.types == kind, :INNATE].mean(axis=0) for kind in known])
    means = {kind: np.average(past.weights, 0, say * (past.types == kind)) for kind in known}
    nearest = np.linalg.norm(recruits.features[:, None, :INNATE] - figures, axis=-1).argmin(axis=1)
    pairs = zip(recruits.types, known[nearest], strict=True)
    return np.array([means.get(kind, means[stand_in]) for kind, stand_in in pairs])


def first_weights(
    start: Start, observation: Mapping[str, np.ndarray], metadata: Mapping[str, Any], seed: int
) -> np.ndarray:
    """(agents, 180) for one team; absent units get zeros."""
    recruits, places = recruits_of(observation, metadata)
    weights = np.zeros((len(observation["action_mask"]), BattleFeatures.size))
    if len(places):
        weights[places] = start(recruits, np.random.default_rng(derive(seed, "start")))
    return weights
