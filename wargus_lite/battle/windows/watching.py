"""Watching a replay: pause, step, seek, and look into a unit."""

import math

import numpy as np
import pygame

from wargus_lite.battle.actions import action_names
from wargus_lite.battle.drawing.film import label_tints
from wargus_lite.battle.drawing.lettering import plaque, write
from wargus_lite.battle.drawing.palette import FAINT, GOLD, SIDES, TEXT, lighter
from wargus_lite.battle.replay import Replay
from wargus_lite.battle.replay.timeline import UnitState
from wargus_lite.battle.types import CYCLES_PER_STEP, HEADING_NAMES, NOBODY, Event
from wargus_lite.battle.windows.panel import Panel
from wargus_lite.battle.windows.stage import BUTTON, Stage

KEYS = {
    "Space": "pause or go on",
    "Left, Right": "a step; Shift: ten",
    "Up, Down": "faster, slower",
    "Home, End": "the start, the end",
    "Click, Tab": "look at a unit",
    "T": "tint by role",
    "F": "fog of war",
    "Q": "quit",
}
_LISTED = 6  # of a unit's likeliest actions
_MARK_SIZE = 34, 16
_LEAST_MARKED = 0.05  # the least probability that is written on the field


class Watching(Stage):
    def __init__(self, replay: Replay, speed: float = 4, tinted: bool = False) -> None:
        super().__init__(replay.recording, speed, replay.fog, paused=False)
        self.replay = replay
        self.tinted = tinted
        self._dragging = False
        events = replay.recording.events
        sides = self.viewer.scenario.units["side"]
        deaths = events[(events["kind"] == Event.HURT) & (events["value"] == 0)]
        self._deaths = list(zip(deaths["cycle"].tolist(), sides[deaths["unit"]], strict=True))
        self.buttons = {
            "start": lambda: self.seek(0),
            "back": lambda: self.step(-1),
            "pause": self.toggle_pause,
            "step": lambda: self.step(1),
            "slower": self.slower,
            "faster": self.faster,
        }
        self.keys |= {
            pygame.K_LEFT: self.buttons["back"],
            pygame.K_RIGHT: self.buttons["step"],
            pygame.K_HOME: self.buttons["start"],
            pygame.K_END: lambda: self.seek(self.end),
            pygame.K_TAB: lambda: self.select_next(list(self.viewer.living(self.cycle, self.fog))),
            pygame.K_t: self.toggle_tints,
            pygame.K_f: self.toggle_fog,
        }

    @property
    def track(self) -> pygame.Rect:
        """The bar to seek on."""
        left = self.button("faster").right + 18
        return pygame.Rect(left, self.controls.centery - 3, self.controls.right - left - 56, 6)

    def seek(self, cycle: float) -> None:
        self.cycle = min(max(cycle, 0), self.end)

    def step(self, steps: int) -> None:
        """Pause on the next or the previous boundary between steps."""
        start = (math.floor if steps > 0 else math.ceil)(self.cycle / CYCLES_PER_STEP)
        self.seek((start + steps * (10 if self.shift else 1)) * CYCLES_PER_STEP)
        self.paused = True

    def advance(self, cycles: float) -> None:
        if not self._dragging:
            super().advance(cycles)
            self.paused |= self.cycle == self.end  # a battle that was left unfinished, too

    def toggle_pause(self) -> None:
        if self.paused and self.cycle == self.end:
            self.seek(0)
        super().toggle_pause()

    def toggle_tints(self) -> None:
        self.tinted = not self.tinted
        if not self.replay.label_names:
            self.tell("This policy has no roles")

    def toggle_fog(self) -> None:
        self.fog = not self.fog

    def handle(self, event: pygame.Event) -> None:
        super().handle(event)
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._dragging = self.track.inflate(20, 30).collidepoint(event.pos)
            if self.field.collidepoint(event.pos):
                row = self.unit_at(event.pos)
                self.selected[:] = [] if row is None else [row]
        elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT:
            self._dragging = False
        if self._dragging and event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION):
            self.seek((event.pos[0] - self.track.left) / self.track.width * self.end)

    def odds(self, row: int) -> dict[int, float]:
        """A unit's likeliest actions in the step that is shown, and their probabilities."""
        shares = self.replay.probabilities_at(self.cycle, self.viewer.names[row])
        if shares is None:
            return {}
        likeliest = np.argsort(-shares, kind="stable")[:_LISTED].tolist()
        return {action: float(shares[action]) for action in likeliest if shares[action]}

    def draw_field(self, picture: pygame.Surface, living: dict[int, UnitState]) -> None:
        labels = self.replay.labels_at(self.cycle) if self.tinted else {}
        tints = label_tints(self.replay, self.cycle) if self.tinted else {}
        self.viewer.draw(picture, self.cycle, tints, labels, self.fog, self.selected)
        for row in living.keys() & self.selected:
            self._mark_odds(picture, row, living)

    def draw_panel(self, panel: Panel, living: dict[int, UnitState]) -> None:
        if self.selected:
            self._describe(panel, self.selected[0])
        else:
            panel.heading(self.viewer.scenario.name)
            for part in self.replay.about.split(", "):
                panel.line(part)
            panel.line("Click a unit to see its figures.", FAINT)
        panel.keys(KEYS)

    def draw_controls(self, surface: pygame.Surface) -> None:
        super().draw_controls(surface)
        track = self.track
        end = max(self.end, 1)
        played = round(track.width * self.cycle / end)
        pygame.draw.rect(surface, BUTTON, track, border_radius=3)
        pygame.draw.rect(surface, FAINT, (*track.topleft, played, track.height), border_radius=3)
        for cycle, side in self._deaths:
            mark = track.left + track.width * cycle // end, track.top + (-9, 9)[side], 2, 6
            surface.fill(lighter(SIDES[side]), mark)
        pygame.draw.aacircle(surface, TEXT, (track.left + played, track.centery), 7)
        steps = self.viewer.cycles // CYCLES_PER_STEP
        write(surface, f"{steps}", FAINT, room=44, midleft=(track.right + 12, track.centery + 1))

    def _mark_odds(self, picture: pygame.Surface, row: int, living: dict[int, UnitState]) -> None:
        """Beside each likely target, unless a likelier one's mark is there."""
        marks: list[pygame.Rect] = []
        for action, share in self.odds(row).items():
            if action in living and action != row and share >= _LEAST_MARKED:
                x, y = living[action].middle
                size = self.viewer.scenario.units["size"][action]
                mark = pygame.Rect(self.viewer.pixel((x + size / 2, y)), _MARK_SIZE)
                if mark.collidelist(marks) < 0:
                    marks.append(mark)
                    plaque(picture, f"{share:.0%}", GOLD, 16, midleft=mark.topleft)

    def _describe(self, panel: Panel, row: int) -> None:
        name = self.viewer.names[row]
        state = self.viewer.timeline.unit(row, self.cycle)
        tint = label_tints(self.replay, self.cycle).get(name) if self.tinted else None
        panel.unit(row, state, self.cycle, tint)
        if role := self.replay.labels_at(self.cycle).get(name):
            panel.table({"Role": role})
        if not state.hit_points:
            return
        target = "nobody" if state.target == NOBODY else self.viewer.names[state.target]
        panel.table({"Target": target})
        if odds := self.odds(row):
            names = [
                f"move {name}" if name in HEADING_NAMES else name
                for name in action_names(self.viewer.names, moves=True)
            ]
            names[row] = "hold"
            panel.heading("Target probabilities")
            panel.bars({names[action]: share for action, share in odds.items()}, target)
