"""Tiles and distances, for compiled code."""

import math

from wargus_lite.battle.types import Record
from wargus_lite.common.jit import rule


@rule
def tile_at(rules: Record, x: int, y: int) -> int:
    return (y + 1) * (rules.width + 2) + x + 1


@rule
def gap_squared(x: int, y: int, size: int, other_x: int, other_y: int, other_size: int) -> int:
    """The squared distance between the nearest tiles of two square footprints."""
    across = max(other_x - x - size + 1, x - other_x - other_size + 1, 0)
    down = max(other_y - y - size + 1, y - other_y - other_size + 1, 0)
    return across * across + down * down


@rule
def separation(unit: Record, other: Record) -> int:
    """The squared distance between two units."""
    return gap_squared(unit.x, unit.y, unit.size, other.x, other.y, other.size)


@rule
def tiles(squared: int) -> int:
    return int(math.sqrt(squared))


@rule
def within(squared: int, reach: int) -> bool:
    """Whether a distance, rounded down, is at most `reach`."""
    return squared < (reach + 1) * (reach + 1)


@rule
def in_range(unit: Record, squared: int) -> bool:
    return within(squared, unit.range) & (squared >= unit.min_range * unit.min_range)
