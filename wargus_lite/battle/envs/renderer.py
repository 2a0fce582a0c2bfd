"""The battle's render modes."""

from typing import Any

import numpy as np

from wargus_lite.battle.engine.batch import Battles
from wargus_lite.battle.envs.metadata import METADATA
from wargus_lite.battle.types import CYCLES_PER_STEP, EVENT
from wargus_lite.common.arguments import one_of
from wargus_lite.common.window import Window

_FRAMES_PER_STEP = 10  # in a window, so that motion is smooth


def check_render_mode(render_mode: str | None) -> str | None:
    return one_of("render_mode", render_mode, (None, *METADATA["render_modes"]))


class Renderer:
    """Renders one row of a batch. pygame loads on the first frame."""

    def __init__(self, battles: Battles, row: int, render_mode: str | None) -> None:
        self._battles = battles
        self._row = row
        self._mode = render_mode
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
        if self._mode != "human" or not self._window.wanted:
            return
        self._catch_up()
        end = self._viewer.cycles
        if end == self._shown:
            return
        cycles = np.linspace(end - CYCLES_PER_STEP, end, _FRAMES_PER_STEP + 1)[1:] if end else [0]
        for cycle in cycles:
            self._window.show(self._viewer.frame(cycle), METADATA["render_fps"] * _FRAMES_PER_STEP)
        self._shown = end

    def forget(self) -> None:
        """What the window shows is no longer of this battle."""
        self._shown = None

    def close(self) -> None:
        self._window.close()
        self._shown = None

    def _catch_up(self) -> None:
        """Hand the viewer only the new events; start afresh when the log is another one."""
        from wargus_lite.battle.drawing import Viewer

        battles = self._battles
        row = self._row
        count, last = self._known
        log = battles.events[row]
        if self._viewer is None or len(log) < count or log[count - 1] is not last:
            self._viewer = Viewer(battles.recording(row))
            self._shown = self._shown if self._viewer.cycles else None
            log = battles.events[row]
        else:
            status = battles.rows.status[row]
            for events in log[count:]:
                self._viewer.extend(events.view(EVENT), int(status["cycle"]), int(status["winner"]))
        self._known = len(log), log[-1]
