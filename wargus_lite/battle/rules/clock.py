"""What happens at the end of a step: mana comes back, and late units arrive."""

from wargus_lite.battle.geometry import tile_at
from wargus_lite.battle.rules.board import log
from wargus_lite.battle.types import NOBODY, OPEN, TAKEN, Battle, Event, Phase
from wargus_lite.common.jit import rare_rule, rule


@rare_rule
def end_step(battle: Battle) -> None:
    for index in range(len(battle.units)):
        unit = battle.units[index]
        unit.mana += (unit.mana < unit.max_mana) & (unit.hit_points > 0)
        if unit.present and unit.arrives == battle.status.steps:
            _arrive(battle, index)


@rule
def _arrive(battle: Battle, index: int) -> None:
    """At its post or, if that is taken, on the first open tile of the least square around it."""
    unit = battle.units[index]
    rules = battle.rules
    for reach in range(max(rules.width, rules.height)):
        for y in range(max(unit.y - reach, 0), min(unit.y + reach + 1, rules.height)):
            for x in range(max(unit.x - reach, 0), min(unit.x + reach + 1, rules.width)):
                if battle.grid[tile_at(rules, x, y)] == OPEN:
                    battle.grid[tile_at(rules, x, y)] = TAKEN
                    unit.x = x
                    unit.y = y
                    unit.hit_points = unit.max_hit_points
                    unit.phase = Phase.DECIDE.value
                    unit.due = battle.status.cycle + 1
                    log(battle, Event.ARRIVE, index, NOBODY, x, y, 0)
                    return
