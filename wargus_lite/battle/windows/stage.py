"""What both windows have: the field, a panel beside it, controls below, and a clock."""

from collections.abc import Callable, Sequence

import pygame

from wargus_lite.battle.drawing.lettering import plaque, write
from wargus_lite.battle.drawing.palette import BLACK, GOLD, PANEL, TEXT, lighter
from wargus_lite.battle.drawing.viewer import BAR_HEIGHT, MAX_PIXELS, Viewer
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.replay.timeline import Point, UnitState
from wargus_lite.battle.types import CYCLES_PER_STEP
from wargus_lite.battle.windows.panel import WIDTH, Panel

SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)  # steps a second; the game's own is 1
CONTROLS_HEIGHT = 44
SMALLEST = 720, 580
BUTTON = lighter(PANEL, 0.14)
_FPS = 60
_LONGEST_TICK = 0.25  # seconds, so that a stall does not skip a part of the battle
_NOTICE_SECONDS = 3.0
_ICONS = {  # triangles and bars, in pixels from a button's middle
    "start": ([(6, -6), (6, 6), (-3, 0)], [(-6, -6), (-4, -6), (-4, 6), (-6, 6)]),
    "back": ([(1, -6), (1, 6), (-7, 0)], [(4, -6), (6, -6), (6, 6), (4, 6)]),
    "step": ([(-1, -6), (-1, 6), (7, 0)], [(-6, -6), (-4, -6), (-4, 6), (-6, 6)]),
    "play": ([(-4, -7), (-4, 7), (7, 0)],),
    "pause": ([(-5, -6), (-2, -6), (-2, 6), (-5, 6)], [(2, -6), (5, -6), (5, 6), (2, 6)]),
    "slower": ([(-5, -1), (5, -1), (5, 1), (-5, 1)],),
    "faster": ([(-5, -1), (5, -1), (5, 1), (-5, 1)], [(-1, -5), (1, -5), (1, 5), (-1, 5)]),
}


class Stage:
    """Takes events and elapsed time, and draws itself. It opens no window: `run` does."""

    def __init__(self, recording: Recording, speed: float, fog: bool, paused: bool) -> None:
        self.viewer = Viewer(recording)
        self.cycle = 0.0
        self.speed = speed
        self.fog = fog
        self.paused = paused
        self.selected: list[int] = []
        self.closed = False
        self.notice = ""
        self._notice_left = 0.0
        self.keys: dict[int, Callable[[], None]] = {
            pygame.K_SPACE: self.toggle_pause,
            pygame.K_ESCAPE: self.selected.clear,
            pygame.K_q: self.close,
        }
        self.keys |= dict.fromkeys(
            (pygame.K_UP, pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS), self.faster
        )
        self.keys |= dict.fromkeys((pygame.K_DOWN, pygame.K_MINUS, pygame.K_KP_MINUS), self.slower)
        self.buttons: dict[str, Callable[[], None]] = {}
        self.shift = False
        self.resize(self.natural_size())

    @property
    def end(self) -> int:
        """The last cycle that can be shown so far."""
        return self.viewer.cycles + CYCLES_PER_STEP * self.viewer.over

    def natural_size(self) -> tuple[int, int]:
        width, height = self.viewer.size
        return max(width + WIDTH, SMALLEST[0]), max(height + CONTROLS_HEIGHT, SMALLEST[1])

    def resize(self, size: tuple[int, int]) -> None:
        """Fit the field to a window of this size."""
        self.size = size
        room = pygame.Rect(0, 0, size[0] - WIDTH, size[1] - CONTROLS_HEIGHT)
        rows, columns = self.viewer.scenario.ground.shape
        fitting = min(room.width // columns, (room.height - BAR_HEIGHT) // rows)
        self.viewer.zoom(min(max(fitting, 2), 64, MAX_PIXELS // max(rows, columns)))
        self._picture = pygame.Surface(self.viewer.size, depth=32)
        self.field = self._picture.get_rect(center=room.center)
        self.controls = pygame.Rect(0, room.bottom, room.width, CONTROLS_HEIGHT)

    def handle(self, event: pygame.Event) -> None:
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self.close()
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
            self.shift = bool(event.mod & pygame.KMOD_SHIFT)
            if event.type == pygame.KEYDOWN and event.key in self.keys:
                self.keys[event.key]()
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            for name, press in self.buttons.items():
                if self.button(name).collidepoint(event.pos):
                    press()

    def tick(self, seconds: float) -> None:
        self._notice_left -= seconds
        if self._notice_left <= 0:
            self.notice = ""
        if not self.paused:
            self.advance(seconds * self.speed * CYCLES_PER_STEP)

    def advance(self, cycles: float) -> None:
        self.cycle = min(max(self.cycle + cycles, 0), self.end)
        self.paused |= self.viewer.over and self.cycle == self.end

    def toggle_pause(self) -> None:
        self.paused = not self.paused

    def faster(self) -> None:
        self.speed = min((speed for speed in SPEEDS if speed > self.speed), default=self.speed)

    def slower(self) -> None:
        self.speed = max((speed for speed in SPEEDS if speed < self.speed), default=self.speed)

    def close(self) -> None:
        self.closed = True

    def tell(self, notice: str) -> None:
        self.notice = notice
        self._notice_left = _NOTICE_SECONDS

    def select_next(self, rows: Sequence[int]) -> None:
        later = [row for row in rows if row > max(self.selected, default=-1)]
        self.selected[:] = (later or rows)[:1]

    def button(self, name: str) -> pygame.Rect:
        place = list(self.buttons).index(name)
        readout = 50 * (name == "faster")  # the speed is written between the last two
        return pygame.Rect(8 + 36 * place + readout, self.controls.top + 8, 32, 28)

    def unit_at(self, pixel: Point) -> int | None:
        spot = pixel[0] - self.field.x, pixel[1] - self.field.y
        return self.viewer.unit_at(spot, self.cycle, self.fog)

    def pixel(self, point: Point) -> Point:
        """Where a point in tiles lies in the window."""
        x, y = self.viewer.pixel(point)
        return x + self.field.x, y + self.field.y

    def draw(self, surface: pygame.Surface) -> None:
        surface.fill(BLACK)
        living = self.viewer.living(self.cycle, self.fog)
        self.draw_field(self._picture, living)
        if self.notice:
            plaque(
                self._picture,
                self.notice,
                GOLD,
                24,
                midbottom=(self.field.width // 2, self.field.height - 36),
            )
        surface.blit(self._picture, self.field)
        self.draw_controls(surface)
        self.draw_panel(Panel(surface, self.viewer), living)

    def draw_field(self, picture: pygame.Surface, living: dict[int, UnitState]) -> None:
        raise NotImplementedError

    def draw_panel(self, panel: Panel, living: dict[int, UnitState]) -> None:
        raise NotImplementedError

    def draw_controls(self, surface: pygame.Surface) -> None:
        surface.fill(PANEL, self.controls)
        for name in self.buttons:
            area = self.button(name)
            pygame.draw.rect(surface, BUTTON, area, border_radius=5)
            for corners in _ICONS["play" if name == "pause" and self.paused else name]:
                pygame.draw.polygon(
                    surface, TEXT, [(area.centerx + x, area.centery + y) for x, y in corners]
                )
        faster = self.button("faster")
        write(surface, f"{self.speed:g}×", room=50, center=(faster.left - 27, faster.centery + 1))


def run(stage: Stage, title: str) -> None:
    """Show a stage in a window until it is closed."""
    pygame.display.init()
    desktop = pygame.display.get_desktop_sizes()[0]
    width, height = (
        max(min(wanted, room - 80), least)
        for wanted, room, least in zip(stage.natural_size(), desktop, SMALLEST, strict=True)
    )
    window = pygame.Window(title, (width, height), resizable=True)
    window.minimum_size = SMALLEST
    clock = pygame.time.Clock()
    stale = True
    try:
        while not stage.closed:
            surface = window.get_surface()
            if surface.size != stage.size:
                stage.resize(surface.size)
            if stale:
                stage.draw(surface)
                window.flip()
            events = pygame.event.get()
            for event in events:
                stage.handle(event)
            stale = bool(events or stage.notice or not stage.paused)
            stage.tick(min(clock.tick(_FPS) / 1000, _LONGEST_TICK))
    finally:
        window.destroy()
