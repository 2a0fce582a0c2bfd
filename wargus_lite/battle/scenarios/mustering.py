"""What all generators do with units."""

import numpy as np

from wargus_lite.battle.geometry import gap_squared
from wargus_lite.battle.types import Record
from wargus_lite.common.jit import rare_rule
from wargus_lite.common.rng import below, uniform


@rare_rule
def _varied(word: np.ndarray, figure: int, spread: float) -> int:
    return round(figure * (1 + spread * (2 * uniform(word, 0) - 1)))


@rare_rule
def vary_figures(
    word: np.ndarray, units: np.ndarray, kin: np.ndarray, spread: float, bows: bool
) -> None:
    """`kin` is each unit's first row of the same side and type. `bows` may reach a tile further."""
    for index in range(len(units)):
        unit = units[index]
        if kin[index] != index:
            units[index] = units[kin[index]]
            continue
        unit.max_hit_points = _varied(word, unit.max_hit_points, spread)
        unit.basic_damage = _varied(word, unit.basic_damage, spread)
        unit.piercing_damage = _varied(word, unit.piercing_damage, spread)
        unit.walk_cycles = _varied(word, unit.walk_cycles, spread)
        unit.attack_cycles = _varied(word, unit.attack_cycles, spread)
        if bows and 1 < unit.range < 6:  # a tower must stay outranged by a ballista
            unit.range += below(word, 0, 2)


@rare_rule
def enlist(word: np.ndarray, units: np.ndarray, first: int, last: int, count: int) -> None:
    """Make `count` of these rows present, each as likely as any other."""
    for index in range(first, last):
        units[index].present = below(word, 0, last - index) < count
        count -= units[index].present


@rare_rule
def too_close(unit: Record, other: Record) -> bool:
    gap = gap_squared(unit.post_x, unit.post_y, unit.size, other.post_x, other.post_y, other.size)
    return other.present == 1 and gap < (4 if unit.size > 1 else 1)
