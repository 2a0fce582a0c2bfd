"""What a replay must satisfy for every moment of it to be drawable."""

import numpy as np

from wargus_lite.battle.actions import action_count
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.scenarios.scenario import MAX_SIDE, MAX_STEPS, MAX_UNITS, Scenario
from wargus_lite.battle.types import (
    CYCLES_PER_STEP,
    DRAW,
    ENEMY,
    NOBODY,
    TEAM,
    UNDECIDED,
    Event,
    Missile,
    Terrain,
)
from wargus_lite.common.errors import InputError

LOOKS = (
    "footman",
    "archer",
    "ranger",
    "knight",
    "paladin",
    "ballista",
    "tower",
    "cannon_tower",
    "lumbermill",
)
_LARGEST = 7  # tiles across a building


def check_recording(recording: Recording) -> None:
    scenario = recording.scenario
    events = recording.events
    _check_scenario(scenario)
    height, width = scenario.ground.shape
    count = len(scenario.units)
    _within("length", recording.cycles, 0, MAX_STEPS * CYCLES_PER_STEP)
    _within("winner", recording.winner, UNDECIDED, DRAW)
    _within("order of events", np.diff(events["cycle"], prepend=0), 0, recording.cycles)
    _within("kind of event", events["kind"], 0, max(Event))
    _within("event's unit", events["unit"], 0, count - 1)
    alone = np.isin(events["kind"], (Event.AIM, Event.WALK, Event.ARRIVE))
    _within("event's unit", events["other"], NOBODY * alone, count - 1)
    _within("event's place", events["x"], 0, width - 1)
    _within("event's place", events["y"], 0, height - 1)
    hurts = events[np.isin(events["kind"], (Event.HURT, Event.HEAL))]
    _within("wound", hurts["value"], 0, scenario.units["max_hit_points"][hurts["unit"]])


def check_notes(
    recording: Recording, labels: np.ndarray | None, probabilities: np.ndarray | None
) -> None:
    scenario = recording.scenario
    shape = -(-recording.cycles // CYCLES_PER_STEP), len(scenario.agents(TEAM))
    if labels is not None and (labels.shape != shape or labels.dtype.kind != "U"):
        raise InputError(f"labels must be text of shape {shape}: steps and agents")
    if probabilities is not None:
        shapes = [(*shape, action_count(len(scenario.units), moves)) for moves in (False, True)]
        if probabilities.shape not in shapes:
            raise InputError(f"probabilities must have shape {shapes[0]}: steps, agents, actions")
        _within("probability", probabilities, 0, 1.0001)


def _check_scenario(scenario: Scenario) -> None:
    units = scenario.units
    height, width = scenario.ground.shape
    _within("size of map", np.array([height, width]), 1, MAX_SIDE)
    _within("terrain", scenario.ground, 0, max(Terrain))
    _within(
        "number of units", np.array([len(scenario.kinds), len(scenario.looks)]), *[len(units)] * 2
    )
    _within("number of units", len(units), 1, MAX_UNITS)
    _within("look", np.isin(scenario.looks, LOOKS), True, True)
    _within("side", units["side"], TEAM, ENEMY)
    units = units[units["present"] != 0]
    for figure in units.dtype.names or ():
        _within(figure, units[figure], figure in ("size", "max_hit_points"), 2**15)
    _within("missile", units["missile"], 0, max(Missile))
    _within("cost of healing", units["heal_cost"], units["heal_range"] > 0, 2**15)
    _within("size", units["size"], 1, _LARGEST)
    _within("post", units["post_x"], 0, width - units["size"])
    _within("post", units["post_y"], 0, height - units["size"])


def _within(
    what: str, values: np.ndarray | int, low: np.ndarray | float, high: np.ndarray | float
) -> None:
    if not np.all((values >= low) & (values <= high)):
        raise InputError(f"the replay has an impossible {what}")
