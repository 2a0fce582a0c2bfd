"""The network's inputs: a row for each living agent, and one for each enemy that it sees.

Dead and absent units fill most of a padded observation, so leaving them out saves most of the work.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.common.columns import Columns, columns_of
from agents.common.forms import shared_arrays, shared_form
from agents.common.jit import kernel, part
from agents.common.map_size import map_sizes, size_of
from agents.ppo import extras as more
from agents.ppo.extras import OWN_EXTRAS, PAIR_EXTRAS, Extras

_TRAITS = 12  # of any unit
_KEY_TRAITS = 5  # the first ones, which say what kind of fighter it is
_RELATIONS = 15
_FRIENDS = 12
OWN = _TRAITS + 2 + _FRIENDS
PAIR = _TRAITS + _KEY_TRAITS + _RELATIONS
DIRECTION = slice(PAIR - 2, PAIR)  # the columns of a pair that point from the agent to the enemy
f32 = np.float32


class Packed(NamedTuple):
    own: Any  # (living, OWN) float32
    pairs: Any  # (pairs, PAIR) float32, agent by agent
    owner: Any  # (pairs,) each pair's agent, among the living
    firsts: Any  # (living,) each agent's first pair
    place: Any  # (living,) each agent's place among the teams' agents, flattened
    own_row: Any  # (living,)
    target_row: Any  # (pairs,)
    masks: Any  # (living, actions) int8


class _Scales(NamedTuple):
    max_hit_points: f32
    armor: f32
    range: f32
    damage: f32
    attack_rate: f32
    distance: f32
    sizes: np.ndarray  # of the maps


class Packer:
    def __init__(self, metadata: Mapping[str, Any], extras: bool = False) -> None:
        self._extras = more.extras_of(metadata, extras)
        self._metadata = metadata
        self._columns = columns_of(metadata)
        halves = [metadata["observation_halves"][name] for name in _Scales._fields[:-1]]
        self._scales = _Scales._make([*np.array(halves, f32), map_sizes(metadata)])

    def __call__(self, observation: Mapping[str, Any]) -> Packed:
        columns = self._columns
        shared = shared_form(observation, self._metadata)
        units, own_row, target, masks, own = shared_arrays(shared, columns)
        counts = [  # without fog they are the same for all, and stand in the table
            own.get(column, units[:, None, :, column])
            for column in (columns.attackers, columns.allies_near)
        ]
        arrays = units, own_row, target, masks, own[columns.distance], *counts
        packed = Packed(*_pack(*arrays, columns, self._scales, self._extras))
        if self._extras.wanted:
            windows = np.ascontiguousarray(shared.get("terrain", np.zeros((0, 0))), np.int8)
            windows = windows.reshape(own_row.size, *windows.shape[-2:])
            more.describe_agents(
                units, windows, masks, packed.place, packed.own_row, self._extras, packed.own
            )
        return packed


@kernel(allocates=True, fastmath=True)
def _pack(
    units: np.ndarray,
    own_row: np.ndarray,
    target: np.ndarray,
    masks: np.ndarray,
    distance: np.ndarray,
    attackers: np.ndarray,
    near: np.ndarray,
    columns: Columns,
    scales: _Scales,
    extras: Extras,
) -> tuple[np.ndarray, ...]:
    teams, agents = own_row.shape
    living = most = 0
    for team in range(teams):
        friends = enemies = 0
        for agent in range(agents):
            friends += units[team, own_row[team, agent], columns.alive] > 0
        for row in range(units.shape[1]):
            enemies += units[team, row, columns.enemy] > 0
        living += friends
        most += friends * (units.shape[1] if extras.wanted else enemies)
    packed = Packed(
        np.zeros((living, OWN + OWN_EXTRAS * extras.wanted), f32),
        np.empty((most, PAIR + PAIR_EXTRAS * extras.wanted), f32),
        np.empty(most, np.int64),
        np.empty(living, np.int64),
        np.empty(living, np.int64),
        np.empty(living, np.int64),
        np.empty(most, np.int64),
        np.empty((living, masks.shape[2]), np.int8),
    )
    scratch = np.empty((units.shape[1], _TRAITS + 8), f32), np.empty((2, units.shape[1]), np.uint32)
    seen = units, own_row, target, masks, distance, attackers, near
    used = _fill(seen, columns, scales, extras, packed, *scratch)
    own, pairs, owner, firsts, place, rows, targets, legal = packed
    return own, pairs[:used], owner[:used], firsts, place, rows, targets[:used], legal


# After a unit's traits come its figures in the battle's own units.
_HEALTH, _ARMOR, _REACH, _DAMAGE, _RATE, _X, _Y = range(_TRAITS, _TRAITS + 7)


@part
def _natural(shown: f32, half: f32) -> f32:
    return half * shown / (f32(1) - shown)


@part
def _describe(seen: np.ndarray, columns: Columns, scales: _Scales, out: np.ndarray) -> None:
    out[_HEALTH] = seen[columns.hit_points] * _natural(
        seen[columns.max_hit_points], scales.max_hit_points
    )
    out[_ARMOR] = _natural(seen[columns.armor], scales.armor)
    out[_REACH] = np.rint(_natural(seen[columns.range], scales.range))
    out[_DAMAGE] = _natural(seen[columns.damage], scales.damage)
    out[_RATE] = _natural(seen[columns.attack_rate], scales.attack_rate)
    out[0] = seen[columns.speed] * 4 - 1.5
    out[1] = seen[columns.range] * 6 - 1.5
    out[2] = seen[columns.damage] * 4 - 1.5
    out[3] = seen[columns.hit_points] * 2 - 1
    out[4] = seen[columns.towers_covering] * 3
    out[5] = out[_HEALTH] / (out[_HEALTH] + 60) * 4 - 2
    out[6] = seen[columns.armor] * 3 - 1
    out[7] = seen[columns.attack_rate] * 4 - 1.5
    out[8] = seen[columns.cooldown] * 2 - 0.5
    out[9] = seen[columns.objective]
    out[10] = seen[columns.speed] > 0
    out[11] = seen[columns.max_hit_points] * 4 - 2


@part
def _harm(attacker: np.ndarray, victim: np.ndarray) -> f32:
    """Roughly the share of the victim's hit points that it takes in five steps, squashed."""
    blow = max(attacker[_DAMAGE] - victim[_ARMOR], attacker[_DAMAGE] * f32(0.25))
    harm = f32(5) * blow * attacker[_RATE]
    return f32(2) * harm / (harm + victim[_HEALTH])


@part
def _ramp(tiles: f32, width: float) -> f32:
    return min(max(tiles * f32(1 / width), f32(-1)), f32(1))


@kernel(fastmath=True)
def _fill(
    seen: tuple,
    columns: Columns,
    scales: _Scales,
    extras: Extras,
    out: Packed,
    traits: np.ndarray,
    sides: np.ndarray,
) -> int:
    units, own_row, target, masks, distance, attackers, near = seen
    index = pair = 0
    for team in range(len(units)):
        size = size_of(units[team], columns, scales.sizes)
        friends = enemies = 0
        for row in range(units.shape[1]):
            if units[team, row, columns.alive]:
                _describe(units[team, row], columns, scales, traits[row])
                traits[row, _X] = units[team, row, columns.x] * size[0]
                traits[row, _Y] = units[team, row, columns.y] * size[1]
                sides[0, friends] = sides[1, enemies] = row
                enemies += units[team, row, columns.enemy] > 0
                friends += units[team, row, columns.enemy] == 0
        for agent in range(own_row.shape[1]):
            row = own_row[team, agent]
            if not units[team, row, columns.alive]:
                continue
            me, own, mask = traits[row], out.own[index], masks[team, agent]
            view = min(agent, attackers.shape[1] - 1)
            out.firsts[index] = pair
            out.place[index] = team * own_row.shape[1] + agent
            out.own_row[index] = row
            for action in range(len(mask)):
                out.masks[index, action] = mask[action]
            for trait in range(_TRAITS):
                own[trait] = me[trait]
            own[_TRAITS] = attackers[team, view, row] * 4
            own[_TRAITS + 1] = near[team, view, row] * 3 - 1
            paired = enemies  # the friends that matter to it are listed after the enemies
            for other in sides[0, :friends]:
                if mask[other] and other != row:
                    _add_friend(traits[other], distance[team, agent, other], own[_TRAITS + 2 :])
                    if extras.wanted and more.matters(units[team], row, other, columns, extras):
                        sides[1, paired] = other
                        paired += 1
            for other in sides[1, :paired]:
                if mask[other]:
                    into = out.pairs[pair]
                    _relate(me, traits[other], distance[team, agent, other], scales, into)
                    into[_TRAITS + _KEY_TRAITS] = other == target[team, agent]
                    into[_TRAITS + _KEY_TRAITS + 1] = attackers[team, view, other] * 3
                    into[_TRAITS + _KEY_TRAITS + 2] = near[team, view, other] * 3
                    into[_TRAITS + _KEY_TRAITS + 3] = own[_TRAITS]
                    out.owner[pair] = index
                    out.target_row[pair] = other
                    if extras.wanted:
                        seen_as = units[team], row, other, distance[team, agent, other]
                        more.describe_pair(*seen_as, columns, extras, own, into)
                        if into[-4] and not into[-3]:  # never a target: holding's score replaces it
                            out.target_row[pair] = row
                    pair += 1
            index += 1
    return pair


@part
def _add_friend(friend: np.ndarray, distance: f32, sums: np.ndarray) -> None:
    closeness = f32(1) - distance
    sums[0] += f32(0.2)
    sums[1] += f32(0.3) * closeness
    sums[2] += friend[_HEALTH] * f32(0.003)
    sums[3] += friend[_HEALTH] * f32(0.005) * closeness
    sums[4] += friend[4] * f32(0.3)
    sums[5] = max(sums[5], f32(2) * closeness)
    sums[6] = max(sums[6], friend[1])
    sums[7] = max(sums[7], friend[2])
    sums[8] = max(sums[8], f32(2) * friend[2] * closeness)
    sums[9] = max(sums[9], friend[2] * friend[3])
    sums[10] += max(friend[2], f32(0))
    sums[11] += f32(0.3) * closeness * (friend[_REACH] < 2)


@part
def _relate(
    me: np.ndarray, enemy: np.ndarray, distance: f32, scales: _Scales, out: np.ndarray
) -> None:
    for trait in range(_TRAITS):
        out[trait] = enemy[trait]
    for trait in range(_KEY_TRAITS):
        out[_TRAITS + trait] = me[trait]
    tiles = _natural(distance, scales.distance) - f32(0.5)
    east, south = enemy[_X] - me[_X], enemy[_Y] - me[_Y]
    length = np.sqrt(east * east + south * south) + f32(1e-6)
    rest = out[_TRAITS + _KEY_TRAITS + 4 :]
    rest[0] = distance * f32(5) - f32(2.5)
    rest[1] = tiles < me[_REACH]
    rest[2] = tiles < enemy[_REACH]
    rest[3] = _ramp(tiles - me[_REACH], 4)
    rest[4] = _ramp(tiles - enemy[_REACH] - f32(2), 3)
    rest[5] = _ramp(me[_REACH] - enemy[_REACH], 2)
    rest[6] = _harm(me, enemy)
    rest[7] = _harm(enemy, me)
    rest[8] = _ramp(tiles - f32(12), 12)
    rest[9] = east / length
    rest[10] = south / length
