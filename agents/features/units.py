"""What a unit is and where it stands, read from its own observation: the paper's f_u."""

import numpy as np

from agents.common.observation.reader import View, squash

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
# The first five belong to the unit's type. Each is squashed to lie between 0 and 1.
_HALVES = {"speed": 2, "range": 8, "damage": 20, "attack_rate": 1, "max_hit_points": 100}
INNATE = len(_HALVES)
_HALF_DISTANCE = 8
_BESIDE = 6.5  # tiles


def figures(units: np.ndarray) -> np.ndarray:
    """(..., INNATE), from records of units."""
    return np.stack([squash(units[name], half) for name, half in _HALVES.items()], axis=-1)


def start_features(view: View, agents: int) -> np.ndarray:
    """(observers, START_FEATURES), from the view of whole teams of so many agents."""
    me = view.units[view.table, view.own_row]
    innate = figures(me).T * view.alive
    own = (np.arange(view.units.shape[1]) == view.own_row[:, None]) & view.alive[:, None]
    enemy, objective = view.by_observer("enemy"), view.by_observer("objective")
    distance = view.relations["distance"]
    nearest = [
        np.where(kind, squash(distance, _HALF_DISTANCE), 1).min(axis=-1)
        for kind in (enemy & objective, enemy, objective & ~enemy & ~own)
    ]
    teammates = own.reshape(-1, agents, own.shape[-1]).any(axis=1).repeat(agents, axis=0)
    beside = (teammates & view.sight() & (distance < _BESIDE)).sum(axis=-1)
    rounded = np.stack([*innate, *nearest], axis=-1).astype(np.float32)
    return np.column_stack([rounded, beside / teammates.sum(axis=-1).clip(1)])
