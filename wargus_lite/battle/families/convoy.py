"""`convoy`: equal footmen escort wagons, hold a ford behind them and destroy far catapults."""

import numpy as np

from wargus_lite.battle.families import ground as land
from wargus_lite.battle.families.armies import (
    FIGHT,
    Plan,
    Squad,
    head_count,
    instruct,
    muster,
    settle,
    strength,
    weigh,
)
from wargus_lite.battle.scenarios.mustering import enlist
from wargus_lite.battle.scenarios.terrain import HEIGHT, WIDTH, between, fill
from wargus_lite.battle.types import CYCLES_PER_STEP, ENEMY, TEAM, Behaviour, Record, Terrain
from wargus_lite.common.jit import kernel, rare_rule
from wargus_lite.common.rng import below, uniform

FOG = False
MAX_STEPS = {"easy": 160, "normal": 90, "hard": 90}
TEAM_SIZE = 10, 12
# The enemy's strength, and the chance that one threat is as large as it can be.
LEVELS = {"easy": (0.45, 0.0), "normal": (1.0, 0.0), "hard": (1.05, 0.5)}
SQUADS = (
    Squad(TEAM, "footman"),
    Squad(TEAM, "wagon", 0.16, 0.16),
    Squad(ENEMY, "brigand", 0.4, 0.4),
    Squad(ENEMY, "catapult", 0.25, 0.25),
    *[Squad(ENEMY, "knight", 0.16, 0.16)] * 3,
    Squad(ENEMY, "fort", least=2),
)
_FOOTMEN, _WAGONS, _PURSUERS, _CATAPULTS, _AMBUSHES = range(5)
_FORTS = 7
_RIVER, _START = 3, 13  # tiles from the west
_LEAST_SHARE, _LEAST_FLANKING_SHARE = 0.2, 0.13  # of the footmen, that a threat is sized for
_RIVER_WIDTH = 5  # so that those who hold its ford meet the pursuers one to one
_HOLDING_STEPS = 50  # that the rearguard lasts there, as its footmen fall one after another
_ROUTING_STEPS = 30  # that all the footmen would need to kill the pursuers
_AMBUSH_STRENGTH = 0.37  # of each, beside the escorts'
_MARCH_STEPS, _FLANKING_STEPS = 9, 22  # for the flankers to reach the catapults, and destroy them
_SHELLING = 0.75  # the share of the wagons' hit points that they have lost by then
_SIEGE_STEPS = 20  # for the wagons to destroy both forts


@kernel
def generate(
    word: np.ndarray,
    plan: Plan,
    ground: np.ndarray,
    units: np.ndarray,
    grid: np.ndarray,
    scratch: np.ndarray,
) -> None:
    while True:
        muster(word, plan, units)
        rearguard, flankers, escorts = _divide(word, head_count(plan, units, _FOOTMEN), plan.twist)
        _size_pursuers(plan, units, rearguard)
        _size_catapults(word, plan, units, flankers)
        _size_ambushes(word, plan, units, escorts)
        _size_forts(plan, units)
        inward = 2 * below(word, 0, 2) - 1  # from the north edge, or from the south
        edge = (HEIGHT - 1) * (inward < 0)
        road = edge + inward * between(word, 4, 5)
        _deploy(word, plan, units, edge, road, inward)
        land.scatter(word, plan, ground)
        fill(ground, 0, 0, _START, HEIGHT, Terrain.GRASS.value)
        fill(ground, _START, road - 2, WIDTH, 5, Terrain.GRASS.value)
        fill(ground, _START - 2, road, WIDTH, 1, Terrain.ROAD.value)
        ford = road + inward * between(word, 10, 13)
        fill(ground, _RIVER, 0, _RIVER_WIDTH, HEIGHT, Terrain.WATER.value)
        fill(ground, _RIVER - 1, ford, _RIVER_WIDTH + 2, 1, Terrain.ROAD.value)
        if land.finish(word, plan, ground, units, grid, scratch):
            return


@rare_rule
def _divide(word: np.ndarray, footmen: int, lopsided: float) -> tuple[int, int, int]:
    """The rearguard, flankers and escorts that the threats are sized for. One gets most spares."""
    least, flankers = round(_LEAST_SHARE * footmen), round(_LEAST_FLANKING_SHARE * footmen)
    spare = footmen - 2 * least - flankers
    most = spare if uniform(word, 0) < lopsided else between(word, (spare + 1) // 2, spare)
    second = between(word, 0, spare - most)
    parts = most, second, spare - most - second
    first = below(word, 0, 3)
    return least + parts[first], flankers + parts[(first + 1) % 3], least + parts[(first + 2) % 3]


@rare_rule
def _size_pursuers(plan: Plan, units: np.ndarray, rearguard: int) -> None:
    first, last = plan.starts[_PURSUERS], plan.starts[_PURSUERS + 1]
    footman, brigand = units[0], units[first]
    wanted = plan.strength * rearguard * footman.max_hit_points / _HOLDING_STEPS
    while _damage_rate(brigand, footman) < wanted:
        brigand.piercing_damage += 1
    cycles = round(brigand.attack_cycles * _damage_rate(brigand, footman) / wanted)
    for index in range(first, last):
        units[index].piercing_damage, units[index].attack_cycles = brigand.piercing_damage, cycles
    work = _ROUTING_STEPS * head_count(plan, units, _FOOTMEN) * _damage_rate(footman, brigand)
    _share_hit_points(plan, units, _PURSUERS, work)


@rare_rule
def _size_catapults(word: np.ndarray, plan: Plan, units: np.ndarray, flankers: int) -> None:
    first, last = plan.starts[_CATAPULTS], plan.starts[_CATAPULTS + 1]
    enlist(word, units, first, last, (flankers + 1) // 2)
    catapult, wagon = units[first], units[plan.starts[_WAGONS]]
    work = _FLANKING_STEPS * flankers * _damage_rate(units[0], catapult)
    _share_hit_points(plan, units, _CATAPULTS, work)
    count = head_count(plan, units, _CATAPULTS)
    firing_steps = count * _MARCH_STEPS + (count + 1) / 2 * _FLANKING_STEPS  # they fall one by one
    wanted = plan.strength * _SHELLING * head_count(plan, units, _WAGONS) * wagon.max_hit_points
    damage = round(catapult.basic_damage * wanted / (firing_steps * _damage_rate(catapult, wagon)))
    for index in range(first, last):
        units[index].basic_damage = damage


@rare_rule
def _size_ambushes(word: np.ndarray, plan: Plan, units: np.ndarray, escorts: int) -> None:
    each = strength(plan, units, _FOOTMEN, _FOOTMEN) / head_count(plan, units, _FOOTMEN)
    for squad in range(_AMBUSHES, _FORTS):
        enlist(word, units, plan.starts[squad], plan.starts[squad + 1], (escorts + 2) // 3)
        weigh(word, plan, units, squad, squad, _AMBUSH_STRENGTH * each * (escorts + 0.3))


@rare_rule
def _size_forts(plan: Plan, units: np.ndarray) -> None:
    first = plan.starts[_FORTS]
    rate = _damage_rate(units[plan.starts[_WAGONS]], units[first])
    _share_hit_points(plan, units, _FORTS, _SIEGE_STEPS * rate * head_count(plan, units, _WAGONS))
    for index in range(first, len(units)):  # on easy, footmen too can take them
        units[index].piercing_damage = round(units[index].piercing_damage * plan.strength)
        units[index].attack_cycles = round(units[index].attack_cycles / plan.strength)


@rare_rule
def _damage_rate(unit: Record, victim: Record) -> float:
    """The mean hit points a step."""
    most = max(unit.basic_damage - victim.armor, 1) + unit.piercing_damage
    return (most - most // 2 / 2) * CYCLES_PER_STEP / unit.attack_cycles


@rare_rule
def _share_hit_points(plan: Plan, units: np.ndarray, squad: int, total: float) -> None:
    each = round(plan.strength * total / head_count(plan, units, squad))
    for index in range(plan.starts[squad], plan.starts[squad + 1]):
        units[index].max_hit_points = each


@rare_rule
def _deploy(
    word: np.ndarray, plan: Plan, units: np.ndarray, edge: int, road: int, inward: int
) -> None:
    _spread(word, plan, units, _FOOTMEN, _START, road, 2)
    _spread(word, plan, units, _WAGONS, _START + 1, road, 0)
    for index in range(plan.starts[_PURSUERS], plan.starts[_CATAPULTS]):
        settle(word, units, index, 0, edge + inward * between(word, 0, 3))
    for index in range(plan.starts[_PURSUERS], plan.starts[_AMBUSHES]):
        units[index].behaviour = Behaviour.RAID.value  # it goes for the wagons, and follows no lure
    far = HEIGHT - 1 - edge - inward * between(word, 1, 3)
    _spread(word, plan, units, _CATAPULTS, between(word, 17, 23), far, 1)
    for wave in range(3):
        _spread(word, plan, units, _AMBUSHES + wave, 3 * wave + between(word, 15, 19), edge, 0)
        instruct(word, plan, units, _AMBUSHES + wave, FIGHT, 10 * wave + between(word, 4, 8))
    first = plan.starts[_FORTS]
    settle(word, units, first, between(word, 27, 30), road - (inward > 0))
    settle(word, units, first + 1, WIDTH - 2, road - below(word, 0, 2))
    for squad in _WAGONS, _FORTS:
        for index in range(plan.starts[squad], plan.starts[squad + 1]):
            units[index].objective = 1


@rare_rule
def _spread(
    word: np.ndarray, plan: Plan, units: np.ndarray, squad: int, x: int, y: int, reach: int
) -> None:
    """Each unit draws its own place, so that its row tells nothing."""
    for index in range(plan.starts[squad], plan.starts[squad + 1]):
        east, south = between(word, -reach, reach), between(word, -reach, reach)
        settle(word, units, index, x + east, y + south)
