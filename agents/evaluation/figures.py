"""What all figures of results share. Matplotlib loads with the first one."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")


@contextmanager
def new_figure(width: float, height: float, title: str = "") -> Iterator["Figure"]:
    """A figure to draw on, in inches. Afterwards its text is literal, as users' names need."""
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    figure = Figure(figsize=(width, height), layout="constrained")
    if title:
        figure.suptitle(title)
    yield figure
    for axes in figure.axes:
        if not (axes.images or axes.yaxis.get_ticks_position() == "right"):
            axes.spines[["top", "right"]].set_visible(False)
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if axis.get_scale() != "linear":  # its powers of ten are formulas
            for tick in *axis.get_major_ticks(), *axis.get_minor_ticks():
                tick.label1.set_parse_math(True)


def line_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A colour and dashes for each name. Black is left for the data."""
    colours = cycle(colour for colour in COLOURS if colour != "#000000")
    dashes = cycle(("-", "--", "-."))  # they show a line that lies on another
    return {name: {"color": next(colours), "linestyle": next(dashes)} for name in names}


def legend_below(figure: "Figure | SubFigure", columns: int = 8) -> None:
    """One legend under all panels, of the lines in the first panel that has labels."""
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        if handles:
            figure.legend(handles, labels, loc="outside lower center", ncols=columns)
            return


def rate_axis(axes: "Axes") -> None:
    """Show the y-axis from 0% to 100%."""
    axes.set_ylim(-0.03, 1.03)
    axes.yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")


def stacked_bars(axes: "Axes", sizes: np.ndarray, colours: Sequence[str]) -> list[Any]:
    """A horizontal bar for each row of `sizes`. Returns a legend's handle for each column."""
    starts = np.cumsum(sizes, axis=1) - sizes
    return [
        axes.barh(range(len(sizes)), size, left=start, color=colours[column % len(colours)])
        for column, (size, start) in enumerate(zip(sizes.T, starts.T, strict=True))
    ]
