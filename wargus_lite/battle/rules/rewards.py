"""Who is paid for what. Apart from its own death, a unit earns only while it lives."""

from wargus_lite.battle.rules.healing import tends
from wargus_lite.battle.types import Battle, Credit, Record
from wargus_lite.common.jit import rare_rule, rule


@rule
def pay_damage(battle: Battle, unit: Record, victim: Record, damage: int) -> None:
    rules = battle.rules
    worth = rules.friendly_kill if victim.side == unit.side else rules.kill
    fresh = max(victim.lowest - victim.hit_points, 0)  # what was healed does not pay twice
    victim.lowest -= fresh
    if rules.credit == Credit.DAMAGE and unit.hit_points:
        unit.reward += worth * fresh / victim.max_hit_points
    elif rules.credit == Credit.SHARES and unit.hit_points:
        unit.reward += worth * fresh / _side(battle, victim.side)[0]


@rule
def pay_death(battle: Battle, killer: int, index: int, decisive: bool) -> None:
    rules = battle.rules
    victim = battle.units[index]
    side = battle.units[killer].side
    friendly = victim.side == side
    if rules.credit == Credit.SHARES:
        victim.reward += rules.death / _side(battle, victim.side)[1]
        return
    # The kill that wins the battle is paid as the victory.
    worth = rules.friendly_kill if friendly else 0.0 if decisive else rules.kill
    if rules.credit != Credit.TEAM:
        victim.reward += rules.death
    for other in range(len(battle.units)):
        unit = battle.units[other]
        if rules.credit == Credit.TEAM:
            unit.reward += worth * (unit.side == side) + rules.death * (unit.side == victim.side)
        elif rules.credit != Credit.DAMAGE and unit.hit_points and unit.side == side:
            attacker = rules.credit == Credit.ATTACKERS and unit.target == index
            unit.reward += worth * (other == killer or (attacker and not tends(unit, victim)))


@rare_rule
def pay_victory(battle: Battle, last_blow: int) -> None:
    credit = battle.rules.credit
    sharers = max(_side(battle, battle.status.winner)[2], 1) if credit == Credit.SHARES else 1
    for index in range(len(battle.units)):
        unit = battle.units[index]
        paid = credit == Credit.TEAM or unit.hit_points > 0
        credited = credit != Credit.KILLER or index == last_blow
        if unit.side == battle.status.winner and paid and credited:
            unit.reward += battle.rules.win / sharers


@rare_rule
def _side(battle: Battle, side: int) -> tuple[int, int, int]:
    """A side's hit points and units in all, and its living agents."""
    hit_points = units = agents = 0
    for index in range(len(battle.units)):
        unit = battle.units[index]
        own = (unit.side == side) * unit.present
        hit_points += own * unit.max_hit_points
        units += own
        agents += own * (unit.attack_cycles > 0) * (unit.hit_points > 0)
    return hit_points, units, agents
