"""The colours that more than one drawing uses."""

from collections.abc import Iterable, Mapping

Colour = tuple[int, int, int]

SIDES: tuple[Colour, Colour] = (48, 110, 232), (214, 44, 40)
PANEL, TEXT, FAINT, GOLD = (27, 30, 36), (238, 236, 228), (152, 158, 168), (250, 204, 70)
STEEL, IRON, WOOD, TIMBER = (208, 216, 226), (84, 90, 102), (176, 124, 66), (108, 70, 38)
WHITE, BLACK = (250, 250, 246), (22, 20, 22)
# Far from the grass, from each other and from the enemy's red.
TINTS: tuple[Colour, ...] = (
    (255, 200, 30),
    (40, 214, 240),
    (226, 96, 240),
    (122, 96, 255),
    (255, 136, 40),
    (176, 255, 120),
    (255, 164, 186),
    (245, 245, 245),
)


def mix(colour: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(colour, other, strict=True))
    return red, green, blue


def darker(colour: Colour, share: float = 0.3) -> Colour:
    return mix(colour, BLACK, share)


def lighter(colour: Colour, share: float = 0.3) -> Colour:
    return mix(colour, WHITE, share)


def tints_for(labels: Mapping[str, str], order: Iterable[str] = ()) -> dict[str, Colour]:
    """A tint for each unit, the same for equal labels.

    Args:
        labels: By unit name.
        order: Labels that get the first tints. The others follow alphabetically.

    Returns:
        Red, green and blue from 0 to 255, by unit name.
    """
    known = list(dict.fromkeys([*order, *sorted(labels.values())]))
    return {name: TINTS[known.index(label) % len(TINTS)] for name, label in labels.items()}
