"""What the battle's API views share: their metadata and the state's space."""

from typing import Any

import numpy as np
from gymnasium import spaces

from wargus_lite.battle.actions import action_names
from wargus_lite.battle.engine.batch import Battles
from wargus_lite.battle.engine.kernels import state_fields
from wargus_lite.battle.engine.observer import HALVES, PLAIN_FIELDS
from wargus_lite.battle.engine.options import Options
from wargus_lite.battle.scenarios.scenario import MAX_SIDE
from wargus_lite.battle.types import ENEMY

METADATA: dict[str, Any] = {
    "name": "battle_v0",
    "render_modes": ["human", "rgb_array"],
    "render_fps": 4,
    "is_parallelizable": True,
    "observation_fields": PLAIN_FIELDS,
    "observation_halves": {name: HALVES[name] for name in HALVES if name in PLAIN_FIELDS},
    "state_fields": state_fields(Options()),
    "largest_side": MAX_SIDE,  # the flat form shows a map's size as a share of this
}


def metadata_of(battles: Battles, *sides: int) -> dict[str, Any]:
    """What the agents of these sides may know. The first of them takes itself for the team."""
    scenario = battles.scenario
    units = scenario.units
    names = scenario.names_seen_by(sides[0])
    agents = [row for side in sides for row in battles.agents[side]]
    present = tuple(names[row] for row in agents if units["present"][row])
    height, width = np.min([each.ground.shape for each in battles.pool.scenarios], axis=0).tolist()
    late = battles.pool.has_arrivals
    fields = battles.options.fields
    return METADATA | {
        "observation_fields": fields,
        "observation_halves": {name: HALVES[name] for name in HALVES if name in fields},
        "state_fields": battles.state_fields,
        "scenario": battles.pool.name,
        "description": battles.description,
        "battle_kinds": tuple(kind.seen_by(sides[0]) for kind in battles.kinds),
        "battles": battles.pool.battles,
        "map_size": (width, height),
        "unit_names": names,
        "unit_types": scenario.kinds,
        "unit_is_enemy": tuple((units["side"] != sides[0]).tolist()),
        "unit_is_siege": scenario.siege,
        "agent_names": tuple(names[row] for row in agents),
        "agent_rows": tuple(map(int, agents)),
        "present_agents": None if battles.pool.varies else present,
        "action_names": action_names(names, bool(battles.options.moves)),
        "observation": battles.options.observation,
        "time_and_size": battles.options.time_and_size,
        "max_cycles": battles.options.max_cycles
        or max(s.max_steps for s in battles.pool.scenarios),
        "fog": battles.options.fog,
        "moves": battles.options.moves,
        "terrain": battles.largest_map[::-1] if battles.options.terrain else None,
        "reward": battles.options.reward,
        "unit_may_arrive": tuple(
            (late & (units["side"] == ENEMY) & (units["walk_cycles"] > 0)).tolist()
        ),
        "map_sizes": tuple(sorted({each.ground.shape[::-1] for each in battles.pool.scenarios})),
    }


def state_space(battles: Battles) -> spaces.Box:
    return spaces.Box(0, 1, battles.state_shape, np.float32)
