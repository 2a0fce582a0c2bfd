"""What the battle's API views share: spaces, metadata and rendering."""

from typing import Any

import numpy as np
from gymnasium import spaces

from wargus_lite.api.arguments import one_of
from wargus_lite.api.window import Window
from wargus_lite.battle.batch import STATE_FIELDS, Battles
from wargus_lite.battle.observer import FIELDS, HALVES
from wargus_lite.battle.types import CYCLES_PER_STEP

METADATA: dict[str, Any] = {
    "name": "battle_v0",
    "render_modes": ["human", "rgb_array"],
    "render_fps": 4,
    "is_parallelizable": True,
    "observation_fields": FIELDS,
    "observation_halves": HALVES,
    "state_fields": STATE_FIELDS,
}
_FRAMES_PER_STEP = 10  # in a window, so that motion is smooth


def check_render_mode(render_mode: str | None) -> str | None:
    return one_of("render_mode", render_mode, (None, *METADATA["render_modes"]))


def metadata_of(battles: Battles) -> dict[str, Any]:
    names = battles.scenario.unit_names
    return METADATA | {
        "scenario": battles.name,
        "unit_names": names,
        "unit_types": battles.scenario.kinds,
        "agent_names": tuple(names[row] for side in battles.agents for row in side),
        "action_names": battles.action_names,
        "fog": battles.options.fog,
    }


def observation_space(battles: Battles, *stacked: int) -> spaces.Dict:
    table = len(battles.scenario.units), len(FIELDS)
    return spaces.Dict(
        observation=spaces.Box(0, 1, (*stacked, *table), np.float32),
        action_mask=spaces.Box(0, 1, (*stacked, len(battles.action_names)), np.int8),
    )


def state_space(battles: Battles) -> spaces.Box:
    return spaces.Box(0, 1, (len(battles.scenario.units), len(STATE_FIELDS)), np.float32)


class Screen:
    """Renders one row of a batch. pygame loads on the first frame."""

    def __init__(self, battles: Battles, row: int, render_mode: str | None) -> None:
        self._battles, self._row, self._mode = battles, row, render_mode
        self._window = Window("wargus-lite")
        self._viewer: Any = None
        self._known = 0, np.zeros(0)  # how many batches of events the viewer has, and the last
        self._shown: int | None = None  # the cycle that the window shows

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_viewer": None, "_shown": None}

    def render(self) -> np.ndarray | None:
        if self._mode != "rgb_array":
            self.follow()
            return None
        self._catch_up()
        return self._viewer.frame(self._viewer.cycles)

    def follow(self) -> None:
        """In a window, play through the step just taken, unless that has been shown."""
        if self._mode != "human":
            return
        self._catch_up()
        end = self._viewer.cycles
        if end == self._shown:
            return
        cycles = np.linspace(end - CYCLES_PER_STEP, end, _FRAMES_PER_STEP + 1)[1:] if end else [0]
        for cycle in cycles:
            self._window.show(self._viewer.frame(cycle), METADATA["render_fps"] * _FRAMES_PER_STEP)
        self._shown = end

    def close(self) -> None:
        self._window.close()
        self._shown = None

    def _catch_up(self) -> None:
        """Hand the viewer only the new events; start afresh when the log is another one."""
        from wargus_lite.battle.drawing import Viewer

        battles, row, (count, last) = self._battles, self._row, self._known
        log = battles.events[row]
        if self._viewer is None or len(log) < count or log[count - 1] is not last:
            self._viewer = Viewer(battles.recording(row))
            self._shown = self._shown if self._viewer.cycles else None
            log = battles.events[row]
        else:
            status = battles.rows.status[row]
            for events in log[count:]:
                self._viewer.extend(events, int(status["cycle"]), int(status["winner"]))
        self._known = len(log), log[-1]
