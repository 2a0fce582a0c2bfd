"""The battlefield at one moment: ground, units and what flies between them."""

from collections.abc import Mapping

import numpy as np
import pygame

from wargus_lite.battle.drawing import effects
from wargus_lite.battle.drawing.figures import Pose, Stance
from wargus_lite.battle.drawing.ground import ground_picture
from wargus_lite.battle.drawing.palette import SIDES, WHITE, Colour, lighter
from wargus_lite.battle.drawing.sprites import HEIGHTS, unit_sprite
from wargus_lite.battle.replay.timeline import Point, Timeline, UnitState, figures_by_row
from wargus_lite.battle.scenarios.scenario import Scenario
from wargus_lite.battle.types import ENEMY, TEAM, Missile

_FOLLOW_THROUGH = 8  # cycles for which a blow or a shot still shows
_FIRES = (0.66, -0.2, -0.05), (0.4, 0.2, -0.2), (0.2, 0.02, 0.2)  # health, and where it burns
_SMALLEST_SPRITE = 10  # pixels across; a smaller unit is a plain square
_FOG = 26, 12, 8, 120  # blue, green, red, opacity


class Field:
    def __init__(self, scenario: Scenario, timeline: Timeline, tile: int) -> None:
        self._timeline = timeline
        self._tile = tile
        self._looks = scenario.looks
        self._ground = ground_picture(scenario.ground, tile)
        self._shape = scenario.ground.shape
        self._figures = figures_by_row(scenario)
        posts = scenario.units[scenario.units["present"] != 0]
        team, enemy = (posts["post_x"][posts["side"] == side] for side in (TEAM, ENEMY))
        self._team_is_east = bool(team.sum() * len(enemy) > enemy.sum() * len(team))

    def draw(
        self,
        surface: pygame.Surface,
        cycle: float,
        tints: Mapping[int, Colour],
        selected: frozenset[int],
        fog: bool,
    ) -> dict[int, UnitState]:
        """Returns the units that it showed."""
        surface.blit(self._ground, (0, 0))
        everyone = self._timeline.units(cycle)
        units = self.in_sight(everyone) if fog else everyone
        if fog:
            self._veil(surface, units)
        by_depth = sorted(units.values(), key=lambda unit: (unit.hit_points > 0, unit.middle[1]))
        colours = {row: tints.get(row, SIDES[self._figures[row]["side"]]) for row in units}
        living = [unit for unit in by_depth if unit.hit_points]
        for unit in living:
            if unit.target in units:
                start, end = self.pixel(unit.middle), self._edge(units[unit.target], unit.middle)
                effects.aim_line(surface, start, end, lighter(colours[unit.row], 0.55), self._tile)
            if unit.row in selected or unit.row in tints:
                colour = WHITE if unit.row in selected else colours[unit.row]
                width = self._footprint(unit) * (5 if unit.row in selected else 4) // 4
                effects.ring(colour, width).put(surface, *self.pixel(unit.middle))
        for unit in by_depth:
            self._body(surface, unit, colours[unit.row], cycle)
        for unit in living:
            self._health(surface, unit, cycle)
            self._glow(surface, unit, colours[unit.row], cycle)
        for unit in living:
            if selected == {unit.row}:  # in a crowd, its ring would be hidden
                pygame.draw.rect(surface, WHITE, self.outline(unit).inflate(8, 6), 2, 5)
        for unit in units.values():
            self._wound(surface, unit, cycle)
        for unit in everyone.values():
            if unit.launch is not None and (unit.row in units or unit.launch.other in units):
                self._shot(surface, unit, cycle)
        return units

    def in_sight(self, units: Mapping[int, UnitState]) -> dict[int, UnitState]:
        """The team, the buildings, and whoever stands where one of the team's agents sees."""
        lit = self._lit(units)
        return {
            row: unit
            for row, unit in units.items()
            if self._figures[row]["side"] == TEAM
            or not self._figures[row]["walk_cycles"]
            or lit[unit.tile[::-1]]
        }

    def pixel(self, point: Point) -> Point:
        return point[0] * self._tile, point[1] * self._tile

    def outline(self, unit: UnitState) -> pygame.FRect:
        """Roughly the pixels that a unit covers."""
        x, y = self.pixel(unit.middle)
        width = self._footprint(unit)
        above = width * HEIGHTS[self._looks[unit.row]]
        return pygame.FRect(x - width / 2, y - above, width, above + width / 2)

    def _footprint(self, unit: UnitState) -> int:
        return self._figures[unit.row]["size"] * self._tile

    def _edge(self, unit: UnitState, towards: Point) -> Point:
        """The middle of the unit's tile that is nearest to a point."""
        spread = (self._figures[unit.row]["size"] - 1) / 2
        x, y = (
            min(max(far, near - spread), near + spread)
            for near, far in zip(unit.middle, towards, strict=True)
        )
        return self.pixel((x, y))

    def _body(self, surface: pygame.Surface, unit: UnitState, colour: Colour, cycle: float) -> None:
        figures = self._figures[unit.row]
        x, y = self.pixel(unit.middle)
        width = self._footprint(unit)
        if width < _SMALLEST_SPRITE:
            effects.marker(
                surface, x, y, width, colour, unit.hit_points / figures["max_hit_points"]
            )
            return
        if not unit.hit_points:
            remains = "fallen" if figures["walk_cycles"] else "ruins"
            unit_sprite(remains, colour, Pose(), width).put(surface, x, y)
            return
        unit_sprite(self._looks[unit.row], colour, self._pose(unit, cycle), width).put(
            surface, x, y
        )
        for number, (health, across, down) in enumerate(() if figures["walk_cycles"] else _FIRES):
            if unit.hit_points < health * figures["max_hit_points"]:
                flames = effects.fire(int(cycle / 4 + number) % 4, self._tile)
                flames.put(surface, x + across * width, y + down * width)

    def _pose(self, unit: UnitState, cycle: float) -> Pose:
        figures = self._figures[unit.row]
        stance = Stance.READY
        stride = 0
        if unit.walk is not None and cycle <= unit.walk.value:
            stride = (1, 0, -1, 0)[int(cycle / 4 + unit.row) % 4]
        elif unit.swing is not None and cycle <= unit.swing.value:
            stance = Stance.DRAWN
        elif unit.swing is not None:
            reloading = figures["attack_cycles"] / 2 * (self._looks[unit.row] == "ballista")
            if cycle <= unit.swing.value + max(_FOLLOW_THROUGH, reloading):
                stance = Stance.SPENT
        bearing = self._timeline.bearing(unit, cycle)
        if bearing is None:
            bearing = 180 * (self._team_is_east == (figures["side"] == TEAM))
        return Pose(stance, stride, bearing)

    def _health(self, surface: pygame.Surface, unit: UnitState, cycle: float) -> None:
        share = unit.hit_points / self._figures[unit.row]["max_hit_points"]
        area = self.outline(unit)
        if area.width >= _SMALLEST_SPRITE:
            width = round(area.width * 0.7)
            place = area.centerx, max(area.top - 1, 4), width
            effects.health_bar(surface, *place, share)
            if most := self._figures[unit.row]["max_mana"]:
                effects.mana_bar(surface, *place, self._timeline.mana(unit.row, cycle) / most)

    def _glow(self, surface: pygame.Surface, unit: UnitState, colour: Colour, cycle: float) -> None:
        place = self.pixel(unit.middle)
        if unit.heal and (age := cycle - unit.heal.cycle) < effects.GLOW_CYCLES:
            effects.healing(age, self._tile).put(surface, *place)
        if unit.arrival and (age := cycle - unit.arrival.cycle) < effects.GLOW_CYCLES:
            effects.arrival(age, lighter(colour), self._tile).put(surface, *place)

    def _wound(self, surface: pygame.Surface, unit: UnitState, cycle: float) -> None:
        if unit.hurt is None:
            return
        age = cycle - unit.hurt.cycle
        x, y = self.pixel(unit.middle)
        figures = self._figures[unit.row]
        if not unit.hit_points and not figures["walk_cycles"] and age < 2 * effects.BLAST_CYCLES:
            effects.blast(age / 2, self._footprint(unit) // 2).put(surface, x, y)
        elif age < effects.SPARK_CYCLES:
            x, y = self._edge(unit, self._timeline.middle(unit.hurt.other, unit.hurt.cycle))
            effects.spark(self._tile).put(surface, x, y - 0.25 * self._tile)

    def _shot(self, surface: pygame.Surface, unit: UnitState, cycle: float) -> None:
        launch = unit.launch
        look = self._looks[unit.row]
        assert launch is not None
        splashes = self._figures[unit.row]["missile"] == Missile.BOLT
        end = self.pixel((launch.x + 0.5, launch.y + 0.5))
        if cycle > launch.value:
            if splashes and cycle < launch.value + effects.BLAST_CYCLES:
                effects.blast(cycle - launch.value, self._tile).put(surface, *end)
            return
        if not splashes and self._figures[launch.other]["walk_cycles"]:  # an arrow always hits
            end = self.pixel(self._timeline.middle(launch.other, cycle))
        x, y = self.pixel(self._timeline.middle(unit.row, launch.cycle))
        start = (x, y - 0.3 * self._footprint(unit))
        share = (cycle - launch.cycle) / (launch.value - launch.cycle)
        kind = "arrow" if not splashes else "ball" if look == "cannon_tower" else "bolt"
        effects.missile(
            surface, kind, start, (end[0], end[1] - 0.2 * self._tile), share, self._tile
        )

    def _lit(self, units: Mapping[int, UnitState]) -> np.ndarray:
        lit = np.zeros(self._shape, bool)
        for unit in units.values():
            figures = self._figures[unit.row]
            if figures["side"] == TEAM and figures["attack_cycles"] and unit.hit_points:
                sight = figures["sight"]
                size = figures["size"]
                spans = []
                gaps = []
                for near, side in zip(unit.tile[::-1], self._shape, strict=True):
                    tiles = np.arange(max(near - sight, 0), min(near + size + sight, side))
                    spans.append(slice(tiles[0], tiles[-1] + 1))
                    gaps.append(tiles - np.clip(tiles, near, near + size - 1))
                lit[tuple(spans)] |= gaps[0][:, None] ** 2 + gaps[1] ** 2 < (sight + 1) ** 2
        return lit

    def _veil(self, surface: pygame.Surface, units: Mapping[int, UnitState]) -> None:
        cells = np.empty((*self._shape, 4), np.uint8)
        cells[:] = _FOG
        cells[self._lit(units), 3] = 0
        veil = pygame.image.frombuffer(cells.data, self._shape[::-1], "BGRA")
        # Enlarging in two stages keeps the soft edge on the tiles' borders.
        veil = pygame.transform.smoothscale(pygame.transform.scale_by(veil, 3), surface.size)
        surface.blit(veil, (0, 0))
