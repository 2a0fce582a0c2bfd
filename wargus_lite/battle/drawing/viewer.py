"""A recorded battle, drawn at any cycle."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pygame

from wargus_lite.battle.drawing.field import Field
from wargus_lite.battle.drawing.lettering import legend, plaque, to_array, write
from wargus_lite.battle.drawing.palette import FAINT, GOLD, PANEL, SIDES, TEXT, Colour, lighter
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.replay.timeline import Point, Timeline, UnitState
from wargus_lite.battle.types import CYCLES_PER_STEP, DRAW, ENEMY, TEAM, UNDECIDED
from wargus_lite.common.arguments import whole_number
from wargus_lite.common.errors import InputError

Tints = Mapping[str, Sequence[int]]
Labels = Mapping[str, str]
BAR_HEIGHT = 26
MAX_PIXELS = 4096  # along either side of the field
_MIN_WIDTH = 400
_VERDICTS = {TEAM: "Victory", ENEMY: "Defeat", DRAW: "Draw", UNDECIDED: "Out of time"}


def fitting_tile(shape: tuple[int, ...], width: int = 1100, height: int = 800) -> int:
    """The pixels a tile, from 4 to 32 and even, with which a map best fits so many pixels."""
    return min(max(min(width // shape[1], height // shape[0]) // 2 * 2, 4), 32)


class Viewer:
    """Draws the field under a bar with the map's name, the survivors and the step.

    Args:
        recording: The battle.
        tile: A tile's side in pixels; by default the frame is at most about 1100 wide.
        text_scale: How many times their usual size the bar, labels and legend are.
    """

    def __init__(self, recording: Recording, tile: int | None = None, text_scale: int = 1) -> None:
        self._text_scale = whole_number("text_scale", text_scale, 1, 8)
        self.scenario = scenario = recording.scenario
        self.cycles = recording.cycles
        self.winner = recording.winner
        self.timeline = Timeline(scenario)
        self.timeline.extend(recording.events)
        self.names = scenario.unit_names
        self._rows = {name: row for row, name in enumerate(self.names)}
        self._sides = scenario.units["side"].tolist()
        self.zoom(fitting_tile(scenario.ground.shape) if tile is None else tile)

    def zoom(self, tile: int) -> None:
        """Draw with tiles of so many pixels from now on."""
        height, width = self.scenario.ground.shape
        self.tile = whole_number("tile", tile, 2, min(MAX_PIXELS // max(height, width), 128))
        bar = BAR_HEIGHT * self._text_scale
        self.size = max(width * self.tile, _MIN_WIDTH * self._text_scale), height * self.tile + bar
        self.board = pygame.Rect(0, bar, width * self.tile, height * self.tile)
        self.board.centerx = self.size[0] // 2
        self._field = Field(self.scenario, self.timeline, self.tile)

    @property
    def over(self) -> bool:
        return self.winner != UNDECIDED or self.cycles >= self.scenario.max_steps * CYCLES_PER_STEP

    def extend(self, events: np.ndarray, cycles: int, winner: int) -> None:
        """Follow a battle that is still being played: add the events since the last call."""
        self.timeline.extend(events)
        self.cycles = cycles
        self.winner = winner

    def frame(
        self,
        cycle: float,
        tints: Tints | None = None,
        labels: Labels | None = None,
        fog: bool = False,
    ) -> np.ndarray:
        """The picture as (height, width, 3) uint8. `cycle` may be fractional.

        `tints` and `labels` are by unit name. A label that all units of one tint share goes in
        the legend, and any other under its unit. `fog` shows only what the team sees.
        """
        surface = pygame.Surface(self.size, depth=32)
        self.draw(surface, cycle, tints, labels, fog)
        return to_array(surface)

    def draw(
        self,
        surface: pygame.Surface,
        cycle: float,
        tints: Tints | None = None,
        labels: Labels | None = None,
        fog: bool = False,
        selected: Iterable[int] = (),
    ) -> None:
        """As `frame`, onto a surface of `size`, with a ring around the `selected` rows."""
        if math.isnan(cycle):
            raise InputError("cycle must be a number, not nan")
        # Once the battle is over, one more step lets the last blows play out.
        cycle = min(max(float(cycle), 0), self.cycles + CYCLES_PER_STEP * self.over)
        colours = {self._row(name): _colour(tint) for name, tint in (tints or {}).items()}
        texts = {self._row(name): str(label) for name, label in (labels or {}).items()}
        surface.fill(PANEL, (0, 0, self.size[0], self.size[1] if self.board.x else self.board.top))
        board = surface.subsurface(self.board)
        shown = self._field.draw(board, cycle, colours, frozenset(selected), fog)
        self._label(board, shown, colours, texts)
        self._bar(surface, shown, cycle, fog)
        if self.over and cycle >= self.cycles:
            colour = {TEAM: GOLD, ENEMY: lighter(SIDES[ENEMY])}.get(self.winner, TEXT)
            place = self.board.centerx, self.board.top + 10 * self._text_scale
            plaque(surface, _VERDICTS[self.winner], colour, 40 * self._text_scale, midtop=place)

    def living(self, cycle: float, fog: bool = False) -> dict[int, UnitState]:
        """The living units that a frame shows, by row."""
        units = self.timeline.units(cycle)
        units = self._field.in_sight(units) if fog else units
        return {row: unit for row, unit in units.items() if unit.hit_points}

    def unit_at(self, pixel: Point, cycle: float, fog: bool = False) -> int | None:
        """The row of the living unit under a pixel of the frame."""
        spot = pygame.Vector2(pixel) - self.board.topleft
        areas = {row: self._field.outline(unit) for row, unit in self.living(cycle, fog).items()}
        under = [row for row, area in areas.items() if area.inflate(4, 4).collidepoint(spot)]
        return min(under, key=lambda row: spot.distance_to(areas[row].center), default=None)

    def pixel(self, point: Point) -> Point:
        """Where a point in tiles lies in the frame."""
        return self.board.x + point[0] * self.tile, self.board.y + point[1] * self.tile

    def _row(self, name: str) -> int:
        if name not in self._rows:
            raise InputError(f"{self.scenario.name} has no unit {name!r}")
        return self._rows[name]

    def _label(
        self,
        board: pygame.Surface,
        shown: Mapping[int, UnitState],
        colours: Mapping[int, Colour],
        texts: Mapping[int, str],
    ) -> None:
        meanings: dict[Colour, set[str]] = {}
        for row in colours.keys() & shown.keys():
            meanings.setdefault(colours[row], set()).add(texts.get(row, ""))
        entries = {
            tint: min(said) for tint, said in meanings.items() if len(said) == 1 and min(said)
        }
        for row, text in texts.items():
            if text and row in shown and shown[row].hit_points and colours.get(row) not in entries:
                under = self._field.outline(shown[row]).midbottom
                plaque(board, text, size=16 * self._text_scale, midtop=under)
        legend(board, entries, self._text_scale)

    def _bar(
        self, surface: pygame.Surface, shown: Mapping[int, UnitState], cycle: float, fog: bool
    ) -> None:
        scale = self._text_scale
        middle = self.board.top // 2 + scale
        width, _ = self.size
        size, gap = 20 * scale, 8 * scale
        step = math.ceil(min(cycle, self.cycles) / CYCLES_PER_STEP)
        left = width - 78 * scale - gap * max(len(str(step)) - 3, 0)
        write(surface, f"step {step}", FAINT, size, midleft=(left, middle))
        room = width // 2 - 90 * scale
        write(surface, self.scenario.name, TEXT, size, room, midleft=(gap, middle))
        for side, name, place in (
            (TEAM, "team", "midright"),
            (ENEMY, "in sight" if fog else "enemy", "midleft"),
        ):
            count = sum(
                self._sides[row] == side and unit.hit_points > 0 for row, unit in shown.items()
            )
            anchor = {place: (width // 2 + (gap if side == ENEMY else -gap), middle)}
            write(surface, f"{name} {count}", lighter(SIDES[side], 0.4), size, width, **anchor)


def _colour(tint: Sequence[int]) -> Colour:
    if isinstance(tint, str) or len(tint) != 3 or not all(0 <= part <= 255 for part in tint):
        raise InputError(f"a tint is red, green and blue from 0 to 255, not {tint!r}")
    return int(tint[0]), int(tint[1]), int(tint[2])
