"""Finding a battle observation's columns by the names in the environment's metadata."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.common.errors import InputError


class Columns(NamedTuple):
    alive: int
    enemy: int
    objective: int
    x: int
    y: int
    hit_points: int
    max_hit_points: int
    armor: int
    speed: int
    range: int
    damage: int
    attack_rate: int
    cooldown: int
    attackers: int
    towers_covering: int
    allies_near: int
    distance: int
    self: int
    target: int


def columns_of(metadata: Mapping[str, Any]) -> Columns:
    fields = list(metadata.get("observation_fields", ()))
    if missing := [name for name in Columns._fields if name not in fields]:
        raise InputError(f"this needs a battle's observations, with {', '.join(missing)}")
    if metadata.get("observation") == "flat":
        raise InputError('this needs observation="full" or "shared"; a flat one has no mask')
    # Unsigned, so that compiled code indexes without checking for negatives.
    return Columns(*np.array([fields.index(name) for name in Columns._fields], np.uint64))
