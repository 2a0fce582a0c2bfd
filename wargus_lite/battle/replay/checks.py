"""What a replay must satisfy for every moment of it to be drawable."""

import numpy as np

from wargus_lite.battle.actions import action_count
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.scenarios.content import check_stored, check_within
from wargus_lite.battle.scenarios.scenario import MAX_STEPS
from wargus_lite.battle.types import (
    CYCLES_PER_STEP,
    DRAW,
    NOBODY,
    TEAM,
    UNDECIDED,
    Event,
)
from wargus_lite.common.errors import InputError


def check_recording(recording: Recording) -> None:
    scenario = recording.scenario
    events = recording.events
    check_stored(scenario)
    height, width = scenario.ground.shape
    count = len(scenario.units)
    check_within("length", recording.cycles, 0, MAX_STEPS * CYCLES_PER_STEP)
    check_within("winner", recording.winner, UNDECIDED, DRAW)
    check_within("order of events", np.diff(events["cycle"], prepend=0), 0, recording.cycles)
    check_within("kind of event", events["kind"], 0, max(Event))
    check_within("event's unit", events["unit"], 0, count - 1)
    alone = np.isin(events["kind"], (Event.AIM, Event.WALK, Event.ARRIVE))
    check_within("event's unit", events["other"], NOBODY * alone, count - 1)
    check_within("event's place", events["x"], 0, width - 1)
    check_within("event's place", events["y"], 0, height - 1)
    hurts = events[np.isin(events["kind"], (Event.HURT, Event.HEAL))]
    check_within("wound", hurts["value"], 0, scenario.units["max_hit_points"][hurts["unit"]])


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
        check_within("probability", probabilities, 0, 1.0001)
