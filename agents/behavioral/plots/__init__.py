"""Matplotlib figures of the fits."""

from agents.behavioral.plots.behaviour import behaviour_figure
from agents.behavioral.plots.comparison import comparison_figure
from agents.behavioral.plots.people import people_figure

__all__ = ["behaviour_figure", "comparison_figure", "people_figure"]
