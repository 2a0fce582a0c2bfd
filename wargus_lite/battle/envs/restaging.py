"""What the team saw and chose in each step of a replay, rebuilt from its events."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from os import PathLike
from typing import Any

import numpy as np

from wargus_lite.battle.actions import move_action
from wargus_lite.battle.engine.batch import Battles
from wargus_lite.battle.engine.options import Options
from wargus_lite.battle.envs.forms import Form
from wargus_lite.battle.envs.metadata import metadata_of
from wargus_lite.battle.replay import Replay, load_replay
from wargus_lite.battle.replay.timeline import Timeline
from wargus_lite.battle.types import CYCLES_PER_STEP, HEADING_X, HEADING_Y, NOBODY, TEAM, Event
from wargus_lite.common.errors import InputError

__all__ = ["restage"]
_HEADINGS = {step: heading for heading, step in enumerate(zip(HEADING_X, HEADING_Y, strict=True))}


def restage(files: Iterable[str | PathLike[str]]) -> Iterator["Restaged"]:
    """Read replays as the observations and actions of their teams.

    Args:
        files: Replays. Those that name the same battle must show the same.

    Returns:
        For each, an object that has the battle's `metadata`, and yields an (observation, actions)
        for each step, as a batch of one.
    """
    seen: dict[str, tuple[bytes, Any]] = {}
    for file in files:
        replay = load_replay(file)
        scenario = replay.recording.scenario
        layout = scenario.ground.tobytes() + scenario.units["post_x"].tobytes()
        if seen.setdefault(scenario.name, (layout, file))[0] != layout:
            raise InputError(
                f"{file} and {seen[scenario.name][1]} show different battles "
                f"that are both called {scenario.name}"
            )
        yield Restaged(replay)


class Restaged:
    """Iterates over (observation, actions), each for a batch of one.

    A replay records what units did, not their orders, so a move that was blocked, or came while
    the unit was busy, reads as holding.
    """

    def __init__(self, replay: Replay) -> None:
        self._recording = recording = replay.recording
        scenario = recording.scenario
        self._timeline = Timeline(scenario)
        self._timeline.extend(recording.events)
        self._agents = scenario.agents(TEAM).tolist()
        self._actions = [
            self._orders(cycle) for cycle in range(0, recording.cycles, CYCLES_PER_STEP)
        ]
        if told := recording.description:
            settings = {**told["defaults"], **told["options"]}
            abilities = {name: bool(settings.get(name)) for name in ("moves", "terrain", "mana")}
        else:
            abilities = self._abilities_shown(replay)
        options = Options(fog=replay.fog, **abilities)  # type: ignore[arg-type]
        self._battles = Battles(1, replace(scenario, settings={}), options, both_sides=False)
        self.metadata = metadata_of(self._battles, TEAM) | {"description": told}

    def _abilities_shown(self, replay: Replay) -> dict[str, bool]:
        """For an older replay, which does not say what its battle allowed."""
        units = replay.recording.scenario.units
        offered = 0 if replay.probabilities is None else replay.probabilities.shape[-1]
        moves = bool(max(offered - 1, np.max(self._actions, initial=0)) >= len(units))
        return {"moves": moves, "terrain": moves, "mana": bool(units["heal_range"].any())}

    def __iter__(self) -> Iterator[tuple[Any, np.ndarray]]:
        battles = self._battles
        form = Form(battles, [TEAM])
        battles.reset({0: 0}, None)
        units = battles.rows.units[0]
        for step, actions in enumerate(self._actions):
            cycle = battles.rows.status["cycle"] = step * CYCLES_PER_STEP
            units["hit_points"] = 0
            for row, state in self._timeline.units(cycle).items():
                unit = units[row]
                unit["x"], unit["y"] = state.tile
                unit["hit_points"] = state.hit_points
                unit["target"] = state.target
                unit["free_at"] = state.swing.cycle + unit["attack_cycles"] if state.swing else 0
                unit["mana"] = self._timeline.mana(row, cycle)
            yield form.of_batch(battles.reset({}, None)[TEAM].seen), np.array([actions])

    def _orders(self, cycle: int) -> list[int]:
        events = self._recording.events
        events = events[slice(*np.searchsorted(events["cycle"], [cycle, cycle + CYCLES_PER_STEP]))]
        states = {row: self._timeline.unit(row, cycle) for row in self._agents}
        targets = {row: state.target for row, state in states.items()}
        listed = events[["cycle", "kind", "unit", "other"]].tolist()
        for *_, row, target in takewhile(lambda event: event[:2] == (cycle, Event.AIM), listed):
            targets[row] = target  # orders are the first events of a step
        orders = {row: row if targets[row] == NOBODY else targets[row] for row in self._agents}
        walks = events[events["kind"] == Event.WALK][["unit", "x", "y"]].tolist()
        for row, x, y in walks:
            if orders.get(row) == row:
                heading = _HEADINGS.get((x - states[row].tile[0], y - states[row].tile[1]), 0)
                orders[row] = move_action(len(self._recording.scenario.units), heading)
        return list(orders.values())
