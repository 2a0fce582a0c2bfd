"""What the battle's API views share: their spaces and metadata."""

from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from wargus_lite.battle.actions import action_names
from wargus_lite.battle.engine.batch import STATE_FIELDS, Battles
from wargus_lite.battle.engine.observer import FIELDS, HALVES
from wargus_lite.battle.types import Missile

METADATA: dict[str, Any] = {
    "name": "battle_v0",
    "render_modes": ["human", "rgb_array"],
    "render_fps": 4,
    "is_parallelizable": True,
    "observation_fields": FIELDS,
    "observation_halves": HALVES,
    "state_fields": STATE_FIELDS,
}


class BatchedUnitBox(spaces.Box):
    """A Box from 0 to 1 whose bounds take no memory. A plain one's outweigh the observations."""

    def __init__(self, shape: tuple[int, ...], dtype: Any) -> None:
        super().__init__(0, 1, (1,) * len(shape), dtype)
        self._shape = shape
        for name in "low", "high", "bounded_below", "bounded_above":
            setattr(self, name, np.broadcast_to(getattr(self, name), shape))

    def __reduce__(self) -> tuple[Any, ...]:
        return BatchedUnitBox, (self._shape, self.dtype), {"_np_random": self._np_random}


def metadata_of(battles: Battles, *sides: int) -> dict[str, Any]:
    """What the agents of these sides may know. The first of them takes itself for the team."""
    scenario = battles.scenario
    units = scenario.units
    names = scenario.names_seen_by(sides[0])
    agents = [row for side in sides for row in battles.agents[side]]
    present = tuple(names[row] for row in agents if units["present"][row])
    siege = (units["missile"] == Missile.BOLT) & (units["walk_cycles"] > 0)
    return METADATA | {
        "scenario": battles.name,
        "map_size": scenario.ground.shape[::-1],
        "unit_names": names,
        "unit_types": scenario.kinds,
        "unit_is_enemy": tuple((units["side"] != sides[0]).tolist()),
        "unit_is_siege": tuple(siege.tolist()),
        "agent_names": tuple(names[row] for row in agents),
        "present_agents": None if battles.varies else present,
        "action_names": action_names(names, battles.options.moves),
        "fog": battles.options.fog,
    }


def observation_space(battles: Battles, *stacked: int) -> spaces.Dict:
    table = len(battles.scenario.units), len(FIELDS)
    box: Any = BatchedUnitBox if len(stacked) > 1 else partial(spaces.Box, 0, 1)
    return spaces.Dict(
        observation=box((*stacked, *table), np.float32),
        action_mask=box((*stacked, len(battles.action_names)), np.int8),
    )


def state_space(battles: Battles) -> spaces.Box:
    return spaces.Box(0, 1, (len(battles.scenario.units), len(STATE_FIELDS)), np.float32)
