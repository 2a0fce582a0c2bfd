"""The named feature sets of linear policies. A policy's file says which its weights are for."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.common.errors import InputError
from agents.common.storage import digest
from agents.features.linear import Features
from agents.features.tactical import TacticalFeatures
from agents.features.targets import BattleFeatures
from agents.features.units import START_FEATURES, UNIT_FEATURES


class FeatureSet(NamedTuple):
    name: str
    stored_name: str  # with a digest of the definitions, so that an edit cannot go unnoticed
    size: int
    unit_features: tuple[str, ...]  # what a gate reads of the units that have such policies
    for_battle: Callable[[Mapping[str, Any]], Features]
    # From (units, size) weights to what can change a choice, so that equal policies are equal.
    comparable: Callable[[np.ndarray], np.ndarray]


def _stored_name(name: str, *definitions: object) -> str:
    return f"{name}-{digest(repr(definitions).encode())}"


TARGETS = FeatureSet(
    "targets",
    _stored_name("targets", BattleFeatures.definition, UNIT_FEATURES),
    BattleFeatures.size,
    UNIT_FEATURES,
    BattleFeatures,
    BattleFeatures.effective,
)
TACTICAL = FeatureSet(
    "tactical",
    _stored_name("tactical", TARGETS.stored_name, TacticalFeatures.definition, START_FEATURES),
    TacticalFeatures.size,
    START_FEATURES,
    TacticalFeatures,
    np.asarray,
)
FEATURE_SETS = {each.name: each for each in (TARGETS, TACTICAL)}


def feature_set(name: str | None) -> FeatureSet:
    if name is None or name not in FEATURE_SETS:
        raise InputError(f"unknown feature set {name!r}; choose from {', '.join(FEATURE_SETS)}")
    return FEATURE_SETS[name]
