"""The network's inputs: a row for each living agent, and one for each unit that it may target.

Dead and absent units fill most of a padded observation, so leaving them out saves most of the work.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from agents.common.jit import kernel, part
from agents.common.observation.headings import HEADINGS, SIGHT, room
from agents.common.observation.reader import Reader, View, squash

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
# For battles that show mana or the ground: healing, friends to stay by, and room to move.
_OWN_EXTRAS = [*_floats("healer healing near_goal near_home mean_room"), ("room", "f4", HEADINGS)]
_PAIR_EXTRAS = _floats("friend patient cure healer")
OWN, PAIR = np.dtype(_OWN + _OWN_EXTRAS), np.dtype(_PAIR + _PAIR_EXTRAS)


class Layout(NamedTuple):
    """A named set of the network's inputs: so many of the first columns of OWN and of PAIR."""

    name: str
    own: int
    pair: int
    extras: bool


def _width(columns: Any) -> int:
    return np.dtype(columns).itemsize // 4


PLAIN = Layout("network", _width(_OWN), _width(_PAIR), False)
EXTENDED = Layout("network-extended", _width(OWN), _width(PAIR), True)
LAYOUTS = {each.name: each for each in (PLAIN, EXTENDED)}
DIRECTION = slice(PLAIN.pair - 2, PLAIN.pair)  # the columns `east` and `south`


def layout_for(metadata: Mapping[str, Any]) -> Layout:
    shown = "healing" in metadata["observation_fields"] or metadata.get("terrain")
    return EXTENDED if shown else PLAIN


class Packed(NamedTuple):
    own: Any  # (living, columns of OWN) float32
    pairs: Any  # (pairs, columns of PAIR) float32, agent by agent
    owner: Any  # (pairs,) each pair's agent, among the living
    firsts: Any  # (living,) each agent's first pair
    place: Any  # (living,) each agent's place among the observers
    own_row: Any  # (living,)
    target_row: Any  # (pairs,)
    masks: Any  # (living, actions) int8

    def among(self, first: int, end: int) -> "Packed":
        """The agents whose places lie from `first` to before `end`, counted from there."""
        low, high = self.place.searchsorted([first, end]).tolist()
        start, stop = self.owner.searchsorted([low, high]).tolist()
        agents, pairs = slice(low, high), slice(start, stop)
        return Packed(
            self.own[agents],
            self.pairs[pairs],
            self.owner[pairs] - low,
            self.firsts[agents] - start,
            self.place[agents] - first,
            self.own_row[agents],
            self.target_row[pairs],
            self.masks[agents],
        )

    @classmethod
    def joined(cls, steps: Sequence["Packed"], observers: int) -> "Packed":
        """Several steps of so many observers each, as if they were one larger batch."""
        shifted = []
        agents = pairs = 0
        for number, step in enumerate(steps):
            offsets = {"owner": agents, "firsts": pairs, "place": number * observers}
            shifted.append(step._replace(**{k: getattr(step, k) + v for k, v in offsets.items()}))
            agents, pairs = agents + len(step.own), pairs + len(step.pairs)
        return cls(*map(np.concatenate, zip(*shifted, strict=True)))


class Packer:
    def __init__(self, metadata: Mapping[str, Any], layout: Layout) -> None:
        self.read = Reader(metadata)
        self._layout = layout
        self._traits = np.zeros(len(metadata["unit_is_siege"]), np.dtype(_TRAITS))

    def __call__(self, observation: Any) -> Packed:
        view = self.read(observation)
        place = view.alive.nonzero()[0]
        most = np.count_nonzero(view.masks)
        own, pairs = np.zeros(len(place), OWN), np.empty(most, PAIR)
        firsts, (owner, target_row) = np.empty(len(place), np.int64), np.empty((2, most), np.int64)
        out = own, pairs, owner, firsts, target_row
        used = _fill(view, place, self._layout.extras, self._traits, out)
        return Packed(
            own.view(f32).reshape(-1, EXTENDED.own)[:, : self._layout.own],
            pairs.view(f32).reshape(-1, EXTENDED.pair)[:used, : self._layout.pair],
            owner[:used],
            firsts,
            place,
            view.own_row[place],
            target_row[:used],
            view.masks[place],
        )


@kernel(fastmath=True)
def _fill(view: View, place: np.ndarray, extras: bool, traits: np.ndarray, out: tuple) -> int:
    owns, pairs, owner, firsts, target_row = out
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
        if extras:
            _describe_extras(me, view.terrain[observer], own)
        firsts[index] = used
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
            if extras:
                _relate_extras(me, other, closeness, own, pair)
            owner[used] = index
            # A friend that needs no healing is never a target: holding's score replaces its own.
            target_row[used] = row if other.enemy or patient else own_row
            used += 1
    return used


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
