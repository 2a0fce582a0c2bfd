"""More inputs, for battles that show mana or the ground: healing, friends to stay by, and room."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.common.columns import Columns
from agents.common.headings import HEADINGS, SIGHT, room
from agents.common.jit import kernel, part

OWN_EXTRAS = 5 + HEADINGS  # the last are the room in each heading
PAIR_EXTRAS = 4
f32 = np.float32


class Extras(NamedTuple):
    wanted: bool
    healing: int  # its column, after heal_range; or 0 if the battle has none
    siege: np.ndarray  # (units,) bool


def has_extras(metadata: Mapping[str, Any]) -> bool:
    return "healing" in metadata["observation_fields"] or bool(metadata.get("terrain"))


def extras_of(metadata: Mapping[str, Any], wanted: bool) -> Extras:
    fields = list(metadata["observation_fields"])
    healing = fields.index("healing") if "healing" in fields else 0
    return Extras(wanted, healing, np.array(metadata["unit_is_siege"]))


@part
def can_heal(units: np.ndarray, row: int, other: int, columns: Columns, extras: Extras) -> bool:
    hurt = units[other, columns.hit_points] < 1 and units[other, columns.speed] > 0
    return (
        extras.healing > 0 and units[row, extras.healing] > 0 and hurt and not extras.siege[other]
    )


@part
def matters(units: np.ndarray, row: int, other: int, columns: Columns, extras: Extras) -> bool:
    """Whether a friend gets a pair of its own: one to be kept alive, or a patient."""
    precious = extras.siege[other] or units[other, columns.objective] > 0
    return precious or can_heal(units, row, other, columns, extras)


@part
def describe_pair(
    units: np.ndarray,
    row: int,
    other: int,
    distance: f32,
    columns: Columns,
    extras: Extras,
    own: np.ndarray,
    pair: np.ndarray,
) -> None:
    friend = units[other, columns.enemy] == 0
    patient = friend and can_heal(units, row, other, columns, extras)
    pair[-4] = 2 * friend
    pair[-3] = 2 * patient
    pair[-2] = patient * 4 * units[row, extras.healing] * (1 - units[other, columns.hit_points])
    pair[-1] = extras.healing and units[other, extras.healing - 1] > 0
    if units[other, columns.objective]:
        place = np.uint32(len(own) - OWN_EXTRAS + 2 + friend)
        own[place] = max(own[place], f32(4) * (f32(1) - distance))


@kernel
def describe_agents(
    units: np.ndarray,
    windows: np.ndarray,
    masks: np.ndarray,
    place: np.ndarray,
    rows: np.ndarray,
    extras: Extras,
    own: np.ndarray,
) -> None:
    """Without `windows` of the ground, an agent has all the room there is."""
    agents = masks.shape[1]
    for index in range(len(own)):
        into = own[index, -OWN_EXTRAS:]
        if extras.healing:
            seen = units[place[index] // agents, rows[index]]
            into[0] = seen[extras.healing - 1] > 0
            into[1] = 2 * seen[extras.healing]
        for heading in range(HEADINGS):
            into[5 + heading] = f32(room(windows[place[index]], heading) - SIGHT) / f32(SIGHT)
            into[4] += f32(0.5) * into[5 + heading]
