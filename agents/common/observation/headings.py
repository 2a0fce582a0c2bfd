"""The eight move actions' headings, clockwise from north, and the room that each has."""

import numpy as np

from agents.common.jit import part

EAST = np.array([0, 1, 1, 1, 0, -1, -1, -1])
SOUTH = np.array([-1, -1, 0, 1, 1, 1, 0, -1])
HEADINGS = len(EAST)
SIGHT = 4  # how far the `terrain` window reaches from its unit
WINDOW = 2 * SIGHT + 1


@part
def room(window: np.ndarray, heading: int) -> int:
    """The free tiles in a line. With an empty window, all that it could see."""
    for tiles in range(1, SIGHT + 1 if len(window) else 0):
        if window[SIGHT + SOUTH[heading] * tiles, SIGHT + EAST[heading] * tiles]:
            return tiles - 1
    return SIGHT
