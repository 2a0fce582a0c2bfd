"""One unit's observation, turned back into tiles and hit points."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.common.columns import Columns
from agents.common.jit import part, record
from agents.common.map_size import map_sizes, size_of

NONE = -1
_FIGURES = (
    """x y gap health share armor speed range damage rate cooldown attackers heal_range healing"""
)
FIGURE = record(
    [(name, "f8") for name in _FIGURES.split()]
    + [(name, "i8") for name in ("row", "enemy", "objective", "siege", "covered", "aimed_at")]
)
_SCALED = (
    "max_hit_points armor speed range damage attack_rate attackers distance heal_range healing"
)
Figure = Any  # a FIGURE record. `gap` is its distance from the observer, and x and y its centre


class Legend(NamedTuple):
    """How to read a battle's observations."""

    columns: Columns
    halves: tuple[float, ...]  # of _SCALED
    sizes: np.ndarray  # of the maps
    healing: int  # the column of heal_range, which healing follows; or NONE


def legend_of(metadata: Mapping[str, Any], columns: Columns) -> Legend:
    fields = list(metadata["observation_fields"])
    halves = tuple(float(metadata["observation_halves"].get(name, 0)) for name in _SCALED.split())
    return Legend(
        columns,
        halves,
        map_sizes(metadata),
        fields.index("heal_range") if "heal_range" in fields else NONE,
    )


@part
def read(table: np.ndarray, legend: Legend, siege: np.ndarray, figures: np.ndarray) -> int:
    """Fill `figures` with the units in sight, the observer first, and count them."""
    columns = legend.columns
    size = size_of(table, columns, legend.sizes)
    count = 1
    for row in range(len(table)):
        if table[row, columns.alive]:
            mine = table[row, columns.self] > 0
            figure = figures[0 if mine else count]
            count += not mine
            figure.row = row
            figure.siege = siege[row]
            figure.x = table[row, columns.x] * size[0]
            figure.y = table[row, columns.y] * size[1]
            _describe(table[row], legend, figure)
    return count


@part
def _describe(seen: np.ndarray, legend: Legend, figure: Figure) -> None:
    columns = legend.columns
    health, armor, speed, reach, damage, rate, attackers, distance, spell, healing = legend.halves
    figure.gap = np.rint(_natural(seen[columns.distance], distance))
    figure.share = seen[columns.hit_points]
    figure.health = figure.share * _natural(seen[columns.max_hit_points], health)
    figure.armor = _natural(seen[columns.armor], armor)
    figure.speed = _natural(seen[columns.speed], speed)
    figure.range = np.rint(_natural(seen[columns.range], reach))
    figure.damage = _natural(seen[columns.damage], damage)
    figure.rate = _natural(seen[columns.attack_rate], rate)
    figure.cooldown = seen[columns.cooldown]
    figure.attackers = np.rint(_natural(seen[columns.attackers], attackers))
    figure.enemy = seen[columns.enemy] > 0
    figure.objective = seen[columns.objective] > 0
    figure.covered = seen[columns.towers_covering] > 0
    figure.aimed_at = seen[columns.target] > 0
    figure.heal_range = figure.healing = 0
    if legend.healing != NONE:
        figure.heal_range = np.rint(_natural(seen[legend.healing], spell))
        figure.healing = np.rint(_natural(seen[legend.healing + 1], healing))


@part
def _natural(shown: float, half: float) -> float:
    return half * shown / (1 - shown)


@part
def apart(figure: Figure, x: float, y: float) -> float:
    return np.sqrt((figure.x - x) ** 2 + (figure.y - y) ** 2)


@part
def is_tower(figure: Figure) -> bool:
    return figure.enemy and figure.speed == 0 and figure.damage > 0


@part
def under_towers(figures: np.ndarray, x: float, y: float) -> bool:
    for index in range(len(figures)):
        tower = figures[index]
        if is_tower(tower) and apart(tower, x, y) < tower.range + 1.9:
            return True
    return False
