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
        "unit_names": names,
        "unit_types": battles.scenario.kinds,
        "agent_names": tuple(names[row] for side in battles.agents for row in side),
        "action_names": battles.action_names,
        "fog": bool(battles.rows.rules["fog"][0]),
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

    def render(self) -> np.ndarray | None:
        if self._mode is None:
            return None
        from wargus_lite.battle.drawing import Viewer

        recording = self._battles.recording(self._row)
        viewer = Viewer(recording)
        if self._mode == "rgb_array":
            return viewer.frame(recording.cycles)
        self._window.show(viewer.frame(recording.cycles), METADATA["render_fps"])
        return None

    def follow(self) -> None:
        """In a window, play through the step just taken."""
        if self._mode != "human":
            return
        from wargus_lite.battle.drawing import Viewer

        recording = self._battles.recording(self._row)
        viewer = Viewer(recording)
        start = max(recording.cycles - CYCLES_PER_STEP, 0)
        for cycle in np.unique(np.linspace(start, recording.cycles, _FRAMES_PER_STEP + 1)[1:]):
            self._window.show(viewer.frame(cycle), METADATA["render_fps"] * _FRAMES_PER_STEP)

    def close(self) -> None:
        self._window.close()
