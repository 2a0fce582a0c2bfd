"""What a unit is and where it stands, read from its own observation: the paper's f_u."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.columns import Columns
from agents.common.forms import full_tables

UNIT_FEATURES = (
    "speed",
    "range",
    "damage",
    "attack rate",
    "hit points",
    "distance to objective",
    "distance to nearest enemy",
)
# Roles that move are also told apart by where a unit starts in its own team.
START_FEATURES = (*UNIT_FEATURES, "distance to own objective", "share of the team beside it")
INNATE = 5  # the first five belong to the unit's type
_BESIDE = 0.45  # six tiles, as a distance is shown


def unit_features(observation: Mapping[str, Any], columns: Columns) -> np.ndarray:
    """(..., agents, features), on the observation's scales, which no map changes."""
    tables = full_tables(observation, columns)
    own = tables[..., columns.self].argmax(axis=-1)[..., None, None]
    innate = columns.speed, columns.range, columns.damage, columns.attack_rate
    figures = np.take_along_axis(tables, own, -2)[..., 0, [*innate, columns.max_hit_points]]
    enemy = tables[..., columns.enemy] > 0
    distance = tables[..., columns.distance]
    wanted = enemy & (tables[..., columns.objective] > 0), enemy
    nearest = [np.where(kind, distance, 1).min(axis=-1, keepdims=True) for kind in wanted]
    return np.concatenate([figures, *nearest], axis=-1, dtype=float)


def start_features(observation: Mapping[str, Any], columns: Columns) -> np.ndarray:
    """(..., agents, START_FEATURES). It takes a whole team's observation."""
    tables = full_tables(observation, columns)
    own = tables[..., columns.self] > 0
    ours = (tables[..., columns.alive] > 0) & (tables[..., columns.enemy] == 0)
    distance = tables[..., columns.distance]
    home = np.where(ours & ~own & (tables[..., columns.objective] > 0), distance, 1).min(axis=-1)
    agents = own.any(axis=-2, keepdims=True)
    beside = (ours & agents & (distance < _BESIDE)).sum(axis=-1) / agents.sum(axis=-1).clip(1)
    return np.concatenate([unit_features(observation, columns), np.stack([home, beside], -1)], -1)


def is_alive(observation: Mapping[str, Any], columns: Columns) -> np.ndarray:
    return full_tables(observation, columns)[..., columns.self].max(axis=-1) > 0
