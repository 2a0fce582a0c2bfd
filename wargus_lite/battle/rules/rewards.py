"""Who is paid for what. Apart from its own death, a unit earns only while it lives."""

from wargus_lite.battle.types import Battle, Credit, Record
from wargus_lite.common.jit import rare_rule, rule


@rule
def pay_damage(rules: Record, unit: Record, victim: Record, damage: int) -> None:
    if rules.credit == Credit.DAMAGE and unit.hit_points:
        worth = rules.friendly_kill if victim.side == unit.side else rules.kill
        unit.reward += worth * damage / victim.max_hit_points


@rule
def pay_death(battle: Battle, killer: int, index: int, decisive: bool) -> None:
    rules = battle.rules
    victim = battle.units[index]
    side = battle.units[killer].side
    friendly = victim.side == side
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
            unit.reward += worth * (other == killer or attacker)


@rare_rule
def pay_victory(battle: Battle, last_blow: int) -> None:
    credit = battle.rules.credit
    for index in range(len(battle.units)):
        unit = battle.units[index]
        paid = credit == Credit.TEAM or unit.hit_points > 0
        credited = credit != Credit.KILLER or index == last_blow
        if unit.side == battle.status.winner and paid and credited:
            unit.reward += battle.rules.win
