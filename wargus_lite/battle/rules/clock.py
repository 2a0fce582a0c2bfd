"""What happens at the end of a step: mana comes back, and late units arrive."""

from wargus_lite.battle.geometry import tile_at
from wargus_lite.battle.rules.board import is_awaited, log
from wargus_lite.battle.rules.paths import Paths, nearest_open_tile
from wargus_lite.battle.types import NOBODY, OPEN, TAKEN, Battle, Event, Phase
from wargus_lite.common.jit import rare_rule, rule


@rare_rule
def end_step(battle: Battle, paths: Paths) -> None:
    for index in range(len(battle.units)):
        unit = battle.units[index]
        unit.mana += (unit.mana < unit.max_mana) & (unit.hit_points > 0)
        if is_awaited(unit) and unit.arrives <= battle.status.steps:
            _arrive(battle, paths, index)


@rule
def _arrive(battle: Battle, paths: Paths, index: int) -> None:
    """At its post or the open tile that is the shortest walk from it. With none, it waits."""
    unit = battle.units[index]
    tile = tile_at(battle.rules, unit.x, unit.y)
    if battle.grid[tile] != OPEN:
        tile = nearest_open_tile(battle, paths, unit)
    if tile:
        battle.grid[tile] = TAKEN
        unit.x = tile % (battle.rules.width + 2) - 1
        unit.y = tile // (battle.rules.width + 2) - 1
        unit.hit_points = unit.max_hit_points
        unit.phase = Phase.DECIDE.value
        unit.due = battle.status.cycle + 1
        log(battle, Event.ARRIVE, index, NOBODY, unit.x, unit.y, 0)
