"""The network's inputs: a row for each living agent, and one for each unit that it may target.

Dead and absent units fill most of a padded observation, so leaving them out saves most of the work.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.common.jit import kernel, part
from agents.common.observation.headings import HEADINGS, SIGHT, room
from agents.common.observation.reader import Reader, View, squash
from agents.common.policy import elapsed_in
from agents.features.packed import Packed

f32 = np.float32


def _floats(*names: str, **nested: Any) -> list[tuple]:
    return [*nested.items(), *((name, "f4") for group in names for name in group.split())]


# Each record is one row of float32, with its columns in this order and of about unit size.
_FIGHTER = _floats("speed range damage health towers")
_TRAITS = _FIGHTER + _floats("hit_points armor attack_rate cooldown objective mobile size")
_FRIENDS = _floats(
    "count closeness hit_points close_hit_points towers nearest most_range most_damage",
    "close_damage healthy_damage damage close_blades",
)
_OWN = _floats("attackers allies_near", traits=_TRAITS) + _floats(friends=_FRIENDS)
_PAIR = _floats(
    "targeted attackers allies_near own_attackers distance in_my_range in_its_range",
    "beyond_my_range beyond_its_range range_lead my_harm its_harm far east south",
    other=_TRAITS,
    me=_FIGHTER,
)
# Healing, friends to stay by, and room to move.
_OWN_EXTRAS = [*_floats("healer healing near_goal near_home mean_room"), ("room", "f4", HEADINGS)]
_PAIR_EXTRAS = _floats("friend patient cure healer")
# The time, the agent's place in its team, and how the battle stands.
_SITUATION = _floats(
    "elapsed early place nearest_enemy enemies goal_damage home_damage log_targets"
)
OWN, PAIR = np.dtype(_OWN + _OWN_EXTRAS + _SITUATION), np.dtype(_PAIR + _PAIR_EXTRAS)


class Layout(NamedTuple):
    """A named set of the network's inputs: so many of the first columns of OWN and of PAIR."""

    name: str
    own: int
    pair: int
    extras: bool
    situation: bool


def _width(columns: Any) -> int:
    return np.dtype(columns).itemsize // 4


FULL = Layout("network-full", _width(OWN), _width(PAIR), True, True)
# Networks that were saved in formats 1 and 2 read one of these.
PLAIN = Layout("network", _width(_OWN), _width(_PAIR), False, False)
EXTENDED = Layout("network-extended", _width(_OWN + _OWN_EXTRAS), _width(PAIR), True, False)
# `duties.py` adds the columns of a role.
WITH_ROLES = Layout("network-roles", FULL.own + 9, FULL.pair + 4, True, True)
LAYOUTS = {each.name: each for each in (FULL, PLAIN, EXTENDED, WITH_ROLES)}
DIRECTION = slice(PLAIN.pair - 2, PLAIN.pair)  # the columns `east` and `south`
ROOM = slice(EXTENDED.own - HEADINGS, EXTENDED.own)
LOG_TARGETS = slice(FULL.own - 1, FULL.own)
_COLUMNS = np.arange(FULL.own, dtype=f32).view(OWN)[0]
_SUMMED = "count", "closeness", "hit_points", "close_hit_points", "towers", "damage", "close_blades"
_SUMS = [int(_COLUMNS["enemies"]), *(int(_COLUMNS["friends"][name]) for name in _SUMMED)]


class Packer:
    def __init__(self, metadata: Mapping[str, Any], layout: Layout) -> None:
        self.read = Reader(metadata)
        self._layout = layout
        self._traits = np.zeros(len(metadata["unit_is_siege"]), np.dtype(_TRAITS))
        self._places = np.zeros(len(self._traits), f32)
        rows = np.array(metadata["agent_rows"], int)
        sides = np.array(metadata["unit_is_enemy"])[rows]
        for side in set(sides):
            team = rows[sides == side]
            self._places[team] = np.arange(len(team)) / len(team)
        self._time_limit = f32(metadata["max_cycles"])

    def __call__(self, observation: Any, view: View | None = None) -> Packed:
        """`view` is what `read` made of this observation, if the caller has it."""
        layout = self._layout
        view = self.read(observation) if view is None else view
        place = view.alive.nonzero()[0]
        most = np.count_nonzero(view.masks)
        own, pairs = np.zeros(len(place), OWN), np.empty(most, PAIR)
        bounds, target_row = np.empty(len(place) + 1, np.int64), np.empty(most, np.int64)
        used = _fill(view, place, layout.extras, self._traits, (own, pairs, bounds, target_row))
        own_row = view.own_row[place]
        if layout.situation:
            elapsed = np.ascontiguousarray(elapsed_in(observation), f32).reshape(-1)
            _add_time_and_place(elapsed[place], self._time_limit, self._places[own_row], own)
        return Packed(
            own.view(f32).reshape(-1, FULL.own)[:, : layout.own],
            pairs.view(f32).reshape(-1, FULL.pair)[:used, : layout.pair],
            bounds,
            place,
            own_row,
            target_row[:used],
            view.masks[place, len(self._traits) :],
            np.ones((len(place), 1), f32),
        )


def thinned(seen: Packed, weights: np.ndarray) -> Packed:
    """With each agent's sums over the units in its sight multiplied by its weight."""
    own, weight = seen.own.copy(), weights.astype(f32)[:, None]
    own[:, _SUMS] *= weight
    return seen._replace(own=own, weight=weight)


@kernel(fastmath=True)
def _fill(view: View, place: np.ndarray, extras: bool, traits: np.ndarray, out: tuple) -> int:
    owns, pairs, bounds, target_row = out
    used = 0
    for index in range(len(place)):
        observer = place[index]
        units, relations = view.units[view.table[observer]], view.relations[observer]
        if index == 0 or view.table[observer] != view.table[place[index - 1]]:
            for row in range(len(units)):
                if units[row].alive:
                    _describe(units[row], traits[row])
        own, own_row = owns[index], view.own_row[observer]
        me = units[own_row]
        own["traits"] = traits[own_row]
        own["attackers"] = 4 * squash(relations[own_row].attackers, 4)
        own["allies_near"] = 3 * squash(relations[own_row].allies_near, 4) - 1
        _describe_extras(me, view.terrain[observer], own)
        bounds[index] = used
        targets = 0
        for row in range(len(units)):
            if row == own_row or not view.masks[observer, row]:
                continue
            other, closeness = units[row], 1 - squash(f32(relations[row].distance), f32(8))
            patient = _is_patient(me, other)
            if not other.enemy:
                _add_friend(other, traits[row], closeness, own["friends"])
                if not (extras and (other.siege or other.objective or patient)):
                    continue
            pair = pairs[used]
            pair["other"] = traits[row]
            _relate(me, other, relations[row], own, pair)
            pair["targeted"] = row == view.target[observer]
            _relate_extras(me, other, closeness, own, pair)
            _add_to_situation(other, closeness, own)
            target_row[used] = row if other.enemy or patient else ~row
            targets += other.enemy or patient
            used += 1
        own["log_targets"] = np.log(f32(max(targets, 1)))
    bounds[len(place)] = used
    return used


@kernel(fastmath=True)
def _add_time_and_place(
    elapsed: np.ndarray, time_limit: f32, places: np.ndarray, owns: np.ndarray
) -> None:
    for index in range(len(owns)):
        own = owns[index]
        own["elapsed"] = 3 * elapsed[index] - 1
        own["early"] = 1.5 - 2 * squash(elapsed[index] * time_limit, 8)
        own["place"] = 3 * places[index] - 1.2


@part
def _add_to_situation(other: Any, closeness: f32, own: Any) -> None:
    if other.speed:
        own["nearest_enemy"] = max(own["nearest_enemy"], 2 * closeness * other.enemy)
        own["enemies"] += 0.3 * closeness * other.enemy
    if other.objective and other.enemy:  # of the most damaged one that still stands
        own["goal_damage"] = max(own["goal_damage"], 2 * (1 - other.health))
    elif other.objective:
        own["home_damage"] = max(own["home_damage"], 2 * (1 - other.health))


@part
def _describe(unit: Any, traits: Any) -> None:
    traits["speed"] = 4 * squash(unit.speed, 2) - 1.5
    traits["range"] = 6 * squash(unit.range, 8) - 1.5
    traits["damage"] = 4 * squash(unit.damage, 20) - 1.5
    traits["health"] = 2 * unit.health - 1
    traits["towers"] = 3 * squash(unit.towers_covering, 1)
    traits["hit_points"] = 4 * squash(unit.hit_points, 60) - 2
    traits["armor"] = 3 * squash(unit.armor, 10) - 1
    traits["attack_rate"] = 4 * squash(unit.attack_rate, 1) - 1.5
    traits["cooldown"] = 2 * unit.cooldown - 0.5
    traits["objective"] = unit.objective
    traits["mobile"] = unit.speed > 0
    traits["size"] = 4 * squash(unit.max_hit_points, 100) - 2


@part
def _add_friend(friend: Any, traits: Any, closeness: f32, sums: Any) -> None:
    damage = traits["damage"]
    sums["count"] += 0.2
    sums["closeness"] += 0.3 * closeness
    sums["hit_points"] += 0.003 * friend.hit_points
    sums["close_hit_points"] += 0.005 * friend.hit_points * closeness
    sums["towers"] += 0.3 * traits["towers"]
    sums["nearest"] = max(sums["nearest"], 2 * closeness)
    sums["most_range"] = max(sums["most_range"], traits["range"])
    sums["most_damage"] = max(sums["most_damage"], damage)
    sums["close_damage"] = max(sums["close_damage"], 2 * damage * closeness)
    sums["healthy_damage"] = max(sums["healthy_damage"], damage * traits["health"])
    sums["damage"] += max(damage, 0)
    sums["close_blades"] += 0.3 * closeness * (friend.range < 1.5)


@part
def _harm(attacker: Any, victim: Any) -> float:
    """Roughly the share of the victim's hit points that it takes in five steps, squashed."""
    blow = max(attacker.damage - victim.armor, attacker.damage / 4)
    return 2 * squash(5 * blow * attacker.attack_rate, victim.hit_points)


@part
def _ramp(tiles: float, width: float) -> float:
    return min(max(tiles / width, -1.0), 1.0)


@part
def _relate(me: Any, other: Any, relation: Any, own: Any, pair: Any) -> None:
    mine, fighter = own["traits"], pair["me"]
    fighter["speed"], fighter["range"] = mine["speed"], mine["range"]
    fighter["damage"], fighter["health"] = mine["damage"], mine["health"]
    fighter["towers"] = mine["towers"]
    tiles = relation.distance - 0.5
    east, south = other.x - me.x, other.y - me.y
    length = np.sqrt(east * east + south * south) + 1e-6
    pair["attackers"] = 3 * squash(relation.attackers, f32(4))
    pair["allies_near"] = 3 * squash(relation.allies_near, f32(4))
    pair["own_attackers"] = own["attackers"]
    pair["distance"] = 5 * squash(relation.distance, 8) - 2.5
    pair["in_my_range"] = tiles < me.range
    pair["in_its_range"] = tiles < other.range
    pair["beyond_my_range"] = _ramp(tiles - me.range, 4)
    pair["beyond_its_range"] = _ramp(tiles - other.range - 2, 3)
    pair["range_lead"] = _ramp(me.range - other.range, 2)
    pair["my_harm"] = _harm(me, other)
    pair["its_harm"] = _harm(other, me)
    pair["far"] = _ramp(tiles - 12, 12)
    pair["east"] = east / length
    pair["south"] = south / length


@part
def _is_patient(me: Any, other: Any) -> bool:
    hurt = other.health < 1 and other.speed > 0
    return me.healing > 0 and hurt and not (other.enemy or other.siege)


@part
def _describe_extras(me: Any, window: np.ndarray, own: Any) -> None:
    """Without a `window` of the ground, an agent has all the room there is."""
    own["healer"] = me.heal_range > 0
    own["healing"] = 2 * squash(me.healing, 20)
    for heading in range(HEADINGS):
        own["room"][heading] = (room(window, heading) - SIGHT) / SIGHT
        own["mean_room"] += 0.5 * own["room"][heading]


@part
def _relate_extras(me: Any, other: Any, closeness: f32, own: Any, pair: Any) -> None:
    patient = _is_patient(me, other)
    pair["friend"] = 2 * (not other.enemy)
    pair["patient"] = 2 * patient
    pair["cure"] = 2 * patient * own["healing"] * (1 - other.health)
    pair["healer"] = other.heal_range > 0
    if other.objective and other.enemy:
        own["near_goal"] = max(own["near_goal"], 4 * closeness)
    elif other.objective:
        own["near_home"] = max(own["near_home"], 4 * closeness)
