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
    """

    def __init__(self, recording: Recording, tile: int | None = None) -> None:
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
        self.size = max(width * self.tile, _MIN_WIDTH), height * self.tile + BAR_HEIGHT
        self.board = pygame.Rect(0, BAR_HEIGHT, width * self.tile, height * self.tile)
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
        surface.fill(PANEL, (0, 0, self.size[0], self.size[1] if self.board.x else BAR_HEIGHT))
        board = surface.subsurface(self.board)
        shown = self._field.draw(board, cycle, colours, frozenset(selected), fog)
        self._label(board, shown, colours, texts)
        self._bar(surface, shown, cycle, fog)
        if self.over and cycle >= self.cycles:
            colour = {TEAM: GOLD, ENEMY: lighter(SIDES[ENEMY])}.get(self.winner, TEXT)
            place = self.board.centerx, BAR_HEIGHT + 10
            plaque(surface, _VERDICTS[self.winner], colour, 40, midtop=place)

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
                plaque(board, text, size=16, midtop=self._field.outline(shown[row]).midbottom)
        legend(board, entries)

    def _bar(
        self, surface: pygame.Surface, shown: Mapping[int, UnitState], cycle: float, fog: bool
    ) -> None:
        middle = BAR_HEIGHT // 2 + 1
        width, _ = self.size
        step = math.ceil(min(cycle, self.cycles) / CYCLES_PER_STEP)
        write(
            surface,
            f"step {step}",
            FAINT,
            midleft=(width - 78 - 8 * max(len(str(step)) - 3, 0), middle),
        )
        write(surface, self.scenario.name, room=width // 2 - 90, midleft=(8, middle))
        for side, name, place in (
            (TEAM, "team", "midright"),
            (ENEMY, "in sight" if fog else "enemy", "midleft"),
        ):
            count = sum(
                self._sides[row] == side and unit.hit_points > 0 for row, unit in shown.items()
            )
            anchor = {place: (width // 2 + (8 if side == ENEMY else -8), middle)}
            write(surface, f"{name} {count}", lighter(SIDES[side], 0.4), 20, width, **anchor)


def _colour(tint: Sequence[int]) -> Colour:
    if isinstance(tint, str) or len(tint) != 3 or not all(0 <= part <= 255 for part in tint):
        raise InputError(f"a tint is red, green and blue from 0 to 255, not {tint!r}")
    return int(tint[0]), int(tint[1]), int(tint[2])
