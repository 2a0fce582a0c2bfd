"""The layout of a unit's actions: one for each unit's row, then the moves if there are any.

Naming a row attacks that unit, and naming one's own holds.
"""

from collections.abc import Sequence

from wargus_lite.battle.types import HEADING_NAMES


def action_names(unit_names: Sequence[str], moves: bool) -> tuple[str, ...]:
    return (*unit_names, *(HEADING_NAMES if moves else ()))


def action_count(units: int, moves: bool) -> int:
    return units + len(HEADING_NAMES) * moves


def move_action(units: int, heading: int) -> int:
    """The action that walks in this heading, in a battle of so many units."""
    return units + heading


def heading_of(units: int, action: int) -> int:
    """The heading that an action walks in. It is negative if the action names a unit."""
    return action - units
