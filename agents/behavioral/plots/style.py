"""Each model's colour and dashes, and users' names as plain text."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

from matplotlib.figure import Figure
from matplotlib.text import Text

from agents.behavioral.models import MODELS

COLOURS = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#7F5F3F"
_OWN = "#6A3D9A", "#B8B800", "#555555"


def styles(models: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Dashes show a line that lies on another."""
    known, own = dict(zip(MODELS, COLOURS, strict=True)), cycle(_OWN)
    return {
        name: {"color": known.get(name) or next(own), "linestyle": dashes}
        for name, dashes in zip(models, cycle(("-", "-", "--", "--", "-", ":", "-.")))
    }


def literal(figure: Figure) -> Figure:
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    return figure
