"""Commanding the team with the mouse."""

from typing import Any

import pygame

from wargus_lite.battle.drawing.lettering import write
from wargus_lite.battle.drawing.palette import FAINT, GOLD, WHITE
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.replay.timeline import Point, UnitState
from wargus_lite.battle.types import CYCLES_PER_STEP, ENEMY
from wargus_lite.battle.windows.orders import Attack, Go, Hold, Orders
from wargus_lite.battle.windows.panel import Panel
from wargus_lite.battle.windows.stage import Stage

KEYS = {
    "Click, drag": "select; Shift adds",
    "Double click": "all of that type",
    "A, Tab": "select all, the next",
    "Right click": "attack, heal or walk",
    "H": "hold, and hold fire",
    "Space": "pause or go on",
    "Right": "one step",
    "Up, Down": "faster, slower",
    "Q": "quit",
}
_CLICK_PIXELS = 5  # a shorter drag is a click
_DOUBLE_CLICK_SECONDS = 0.4
_LISTED = 10  # of the selected units


class Playing(Stage):
    """Steps a Gymnasium battle, made with `record=True`, as the clock reaches each step."""

    def __init__(self, env: Any, seed: int | None = None, speed: float = 1) -> None:
        self._env = env
        (self._observation, _) = env.reset(seed=seed)
        self.recording: Recording = env.unwrapped.recording()
        super().__init__(self.recording, speed, env.metadata["fog"], paused=True)
        self.orders = Orders(self.recording.scenario)
        self._moves = env.metadata["moves"]
        self._drag: tuple[Point, Point] | None = None
        self._clicked: int | None = None
        self._since_click = 0.0
        self.buttons = {
            "pause": self.toggle_pause,
            "step": self.step,
            "slower": self.slower,
            "faster": self.faster,
        }
        self.keys |= {
            pygame.K_RIGHT: self.step,
            pygame.K_a: self.select_all,
            pygame.K_TAB: lambda: self.select_next(list(self._ours())),
            pygame.K_h: lambda: self.orders.give(self._commanded(), Hold()),
        }

    def tick(self, seconds: float) -> None:
        self._since_click += seconds
        super().tick(seconds)

    def advance(self, cycles: float) -> None:
        while self.cycle + cycles > self.viewer.cycles and not self.viewer.over:
            self._play_step()
        super().advance(cycles)

    def step(self) -> None:
        """Pause on the next boundary between steps."""
        self.cycle -= self.cycle % CYCLES_PER_STEP
        self.advance(CYCLES_PER_STEP)
        self.paused = True

    def select_all(self) -> None:
        self.selected[:] = self._ours()

    def handle(self, event: pygame.Event) -> None:
        super().handle(event)
        if event.type == pygame.MOUSEBUTTONDOWN and self.field.collidepoint(event.pos):
            if event.button == pygame.BUTTON_LEFT:
                self._drag = event.pos, event.pos
            elif event.button == pygame.BUTTON_RIGHT:
                self._order(event.pos)
        elif event.type == pygame.MOUSEMOTION and self._drag:
            self._drag = self._drag[0], event.pos
        elif (
            event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT and self._drag
        ):
            self._select(_box(self._drag[0], event.pos))
            self._drag = None

    def draw_field(self, picture: pygame.Surface, living: dict[int, UnitState]) -> None:
        self.viewer.draw(picture, self.cycle, fog=self.fog, selected=self.selected)
        for row in living.keys() & self.selected:
            order = self.orders.given.get(row)
            if isinstance(order, Go):
                goal = (order.tile[0] + 0.5, order.tile[1] + 0.5)
                colour = WHITE
            elif isinstance(order, Attack) and order.row in living:
                goal = living[order.row].middle
                colour = GOLD
            else:
                continue
            end = self.viewer.pixel(goal)
            pygame.draw.aaline(picture, colour, self.viewer.pixel(living[row].middle), end)
            pygame.draw.aacircle(picture, colour, end, max(self.viewer.tile // 3, 3), 2)
        if self._drag:
            pygame.draw.rect(
                picture, WHITE, _box(*self._drag).move(-self.field.x, -self.field.y), 1
            )

    def draw_panel(self, panel: Panel, living: dict[int, UnitState]) -> None:
        rows = [row for row in self.selected if row in living]
        if len(rows) == 1:
            panel.unit(rows[0], living[rows[0]], self.cycle)
            if rows[0] in self.orders.agents:
                panel.table({"Order": self._order_text(rows[0], living)})
        elif rows:
            panel.heading(f"{len(rows)} units")
            listed = {
                self.viewer.names[row]: self._order_text(row, living) for row in rows[:_LISTED]
            }
            panel.table(listed, 92)
            if len(rows) > _LISTED:
                panel.line(f"and {len(rows) - _LISTED} more", FAINT)
        else:
            self._state_goal(panel, living)
        panel.keys(KEYS)

    def draw_controls(self, surface: pygame.Surface) -> None:
        super().draw_controls(surface)
        if self.viewer.over and self.cycle >= self.viewer.cycles:
            hint = "The battle is over. Q quits."
        elif self.paused:
            hint = "Paused. Give your orders, then press Space."
        else:
            return
        left = self.button("faster").right + 16
        write(
            surface,
            hint,
            GOLD,
            20,
            self.controls.right - left,
            midleft=(left, self.controls.centery + 1),
        )

    def _play_step(self) -> None:
        cycle = self.viewer.cycles
        known = len(self.recording.events)
        living = self.viewer.living(cycle, self.fog)
        actions = self.orders.actions(living, self._observation["action_mask"], cycle)
        self._observation, *_ = self._env.step(actions)
        self.recording = recording = self._env.unwrapped.recording()
        self.viewer.extend(recording.events[known:], recording.cycles, recording.winner)

    def _ours(self) -> dict[int, UnitState]:
        living = self.viewer.living(self.cycle)
        return {row: living[row] for row in self.orders.agents if row in living}

    def _commanded(self) -> dict[int, UnitState]:
        return {row: unit for row, unit in self._ours().items() if row in self.selected}

    def _select(self, box: pygame.Rect) -> None:
        ours = self._ours()
        kinds = self.viewer.scenario.kinds
        clicked = self.unit_at(box.center) if max(box.size) < _CLICK_PIXELS else None
        if clicked is None:
            rows = [row for row, unit in ours.items() if box.collidepoint(self.pixel(unit.middle))]
        elif (
            clicked == self._clicked
            and clicked in ours
            and self._since_click < _DOUBLE_CLICK_SECONDS
        ):
            rows = [row for row in ours if kinds[row] == kinds[clicked]]
        else:
            rows = [clicked]
        self._clicked = clicked
        self._since_click = 0.0
        adding = self.shift and ours.keys() >= set(rows)
        self.selected[:] = sorted({*rows, *(self._commanded() if adding else ())})

    def _order(self, pixel: Point) -> None:
        units = self._commanded()
        row = self.unit_at(pixel)
        if not units:
            self.tell("First select some of your units")
        elif row is not None and self.viewer.scenario.units["side"][row] == ENEMY:
            self.orders.give(units, Attack(row))
            masks = self._observation["action_mask"][[self.orders.agents.index(r) for r in units]]
            if self.fog and not self._moves and not masks[:, row].all():
                self.tell("Each unit can attack only what it sees itself")
        elif row is not None and (healers := self.orders.healers(units.keys() - {row})):
            if self.orders.is_beyond_healing(self.viewer.timeline.unit(row, self.cycle)):
                self.tell("Only wounded soldiers can be healed")
            else:
                self.orders.give(healers, Attack(row))
        elif not self._moves:
            self.tell("This battle has no moves: pick an enemy")
        else:
            x, y = (pygame.Vector2(pixel) - self.pixel((0, 0))) // self.viewer.tile
            if not self.orders.send(units.values(), (int(x), int(y))):
                self.tell("There is no way there")

    def _order_text(self, row: int, living: dict[int, UnitState]) -> str:
        order = self.orders.given.get(row)
        if isinstance(order, Attack) and order.row in living:
            verb = "attack" if self.viewer.scenario.units["side"][order.row] == ENEMY else "heal"
            return f"{verb} {self.viewer.names[order.row].removeprefix('enemy_')}"
        if isinstance(order, Go):
            return f"walk to {list(order.tile)}"
        return "hold" if isinstance(order, Hold) else "on guard"

    def _state_goal(self, panel: Panel, living: dict[int, UnitState]) -> None:
        scenario = self.viewer.scenario
        enemies = [row for row in self.viewer.timeline.rows if scenario.units["side"][row] == ENEMY]
        goals = [row for row in enemies if scenario.units["objective"][row]]
        panel.heading(f"In {scenario.max_steps} steps, destroy")
        names = [self.viewer.names[row] for row in goals[:_LISTED]]
        for name in ["every enemy"] if goals == enemies else names:
            panel.line(name)
        units = scenario.units
        ours = [r for r in self.viewer.timeline.rows if units["objective"][r] and r not in enemies]
        if ours and not set(self.orders.agents) & set(self.viewer.timeline.rows) <= set(ours):
            panel.heading("and keep" if len(ours) == 1 else "and keep one of")
            for row in ours[:_LISTED]:
                panel.line(self.viewer.names[row])


def _box(start: Point, end: Point) -> pygame.Rect:
    box = pygame.Rect(start, (end[0] - start[0], end[1] - start[1]))
    box.normalize()
    return box
