"""The column beside the field: a unit's figures, its policy's odds, and the keys."""

from collections.abc import Mapping

import pygame

from wargus_lite.battle.drawing.figures import Pose
from wargus_lite.battle.drawing.lettering import write
from wargus_lite.battle.drawing.palette import FAINT, GOLD, PANEL, SIDES, TEXT, Colour, lighter
from wargus_lite.battle.drawing.sprites import FIGURES, unit_sprite
from wargus_lite.battle.drawing.viewer import Viewer
from wargus_lite.battle.replay.timeline import UnitState
from wargus_lite.battle.types import CYCLES_PER_STEP, Missile, Record

WIDTH = 260
_MARGIN, _LINE = 14, 19


def figures_of(unit: Record, hit_points: int, mana: int) -> dict[str, str]:
    figures = {
        "Hit points": f"{hit_points} of {unit['max_hit_points']}",
        "Armor": f"{unit['armor']}",
    }
    if unit["attack_cycles"]:
        least = f"{unit['min_range']} to " if unit["min_range"] else ""
        splash = ", splash" if unit["missile"] == Missile.BOLT else ""
        piercing = f" + {unit['piercing_damage']} piercing" if unit["piercing_damage"] else ""
        figures["Damage"] = f"{unit['basic_damage']}{piercing}{splash}"
        figures["Attacks"] = f"every {unit['attack_cycles'] / CYCLES_PER_STEP:.1f} steps"
        figures["Range"] = f"{least}{unit['range']}"
    if unit["heal_range"]:
        figures["Mana"] = f"{mana} of {unit['max_mana']}"
        figures["Heals"] = f"{unit['heal_cost']} mana a point, range {unit['heal_range']}"
    figures["Sight"] = f"{unit['sight']}"
    if unit["walk_cycles"]:
        figures["Speed"] = f"{CYCLES_PER_STEP / unit['walk_cycles']:.1f} tiles a step"
    return figures


class Panel:
    """Writes downward, each call under the last."""

    def __init__(self, surface: pygame.Surface, viewer: Viewer) -> None:
        self._surface = surface
        self._viewer = viewer
        self._y = _MARGIN
        self._left, self._right = surface.width - WIDTH + _MARGIN, surface.width - _MARGIN
        surface.fill(PANEL, (surface.width - WIDTH, 0, WIDTH, surface.height))
        surface.fill(lighter(PANEL, 0.12), (surface.width - WIDTH, 0, 1, surface.height))

    def heading(self, text: str) -> None:
        self._y += 10 * (self._y > _MARGIN)
        self.line(text, GOLD)

    def line(self, text: str, colour: Colour = TEXT) -> None:
        write(
            self._surface, text, colour, 19, self._right - self._left, topleft=(self._left, self._y)
        )
        self._y += _LINE

    def table(self, rows: Mapping[str, str], indent: int = 78) -> None:
        for name, value in rows.items():
            write(self._surface, name, FAINT, 19, indent, topleft=(self._left, self._y))
            x = self._left + indent
            write(self._surface, value, TEXT, 19, self._right - x + 8, topleft=(x, self._y))
            self._y += _LINE

    def unit(self, row: int, state: UnitState, cycle: float, tint: Colour | None = None) -> None:
        """A portrait, a name and the figures."""
        scenario = self._viewer.scenario
        unit = scenario.units[row]
        look = scenario.looks[row]
        frame = pygame.Rect(self._left, self._y, 64, 64)
        pygame.draw.rect(self._surface, (92, 144, 66), frame, border_radius=6)
        portrait = unit_sprite(
            look, tint or SIDES[unit["side"]], Pose(), 36 if look in FIGURES else 42
        )
        self._surface.blit(portrait.picture, portrait.picture.get_rect(center=frame.center))
        x = frame.right + 10
        room = self._right - frame.right - 2
        write(self._surface, self._viewer.names[row], TEXT, 20, room, bottomleft=(x, frame.centery))
        status = "dead" if not state.hit_points else "enemy" if unit["side"] else "team"
        status += ", an objective" * bool(unit["objective"])
        write(self._surface, status, FAINT, 19, room, topleft=(x, frame.centery + 4))
        self._y = frame.bottom + 10
        self.table(figures_of(unit, state.hit_points, self._viewer.timeline.mana(row, cycle)))

    def bars(self, shares: Mapping[str, float], marked: str = "") -> None:
        for name, share in shares.items():
            bar = pygame.Rect(
                self._left - 4, self._y - 2, (self._right - self._left + 8) * share, _LINE - 2
            )
            pygame.draw.rect(self._surface, (44, 78, 138), bar, border_radius=3)
            colour = GOLD if name == marked else TEXT
            write(self._surface, f"{share:.1%}", colour, 19, topright=(self._right, self._y))
            write(self._surface, name, colour, 19, 180, topleft=(self._left, self._y))
            self._y += _LINE

    def keys(self, keys: Mapping[str, str]) -> None:
        """At the bottom, if there is room left."""
        top = self._surface.height - _LINE * len(keys) - 8
        if top >= self._y + 6:
            self._y = top
            self.table(keys, 92)
