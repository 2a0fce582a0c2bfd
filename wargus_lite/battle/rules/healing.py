"""The paladin's spell."""

from wargus_lite.battle.rules.board import log
from wargus_lite.battle.types import Battle, Event, Missile, Record
from wargus_lite.common.jit import rare_rule, rule


@rule
def tends(unit: Record, other: Record) -> bool:
    """Whether naming `other` is an order to heal, and not to attack."""
    return (unit.heal_range > 0) & (other.side == unit.side)


@rule
def healing_left(unit: Record) -> int:
    """The hit points that its mana pays for."""
    return unit.mana // unit.heal_cost if unit.heal_range else 0


@rule
def cure(unit: Record, patient: Record) -> int:
    """The hit points that one spell would restore. Buildings and siege engines get none."""
    organic = patient.walk_cycles > 0 and patient.missile != Missile.BOLT
    return min(healing_left(unit), patient.max_hit_points - patient.hit_points) * organic


@rare_rule
def cast(battle: Battle, index: int, other: int) -> None:
    unit = battle.units[index]
    patient = battle.units[other]
    restored = cure(unit, patient)
    if restored:
        patient.hit_points += restored
        unit.mana -= restored * unit.heal_cost
        log(battle, Event.HEAL, other, index, 0, 0, patient.hit_points)
        log(battle, Event.CAST, index, other, 0, 0, unit.mana)
