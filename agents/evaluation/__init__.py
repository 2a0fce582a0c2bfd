"""Measuring policies: win rates with intervals, learning curves, and independent seeds."""

from agents.evaluation.battles import Evaluation, evaluate
from agents.evaluation.curves import draw_curves, episodes_to_reach, trailing_mean
from agents.evaluation.intervals import Estimate
from agents.evaluation.seeds import derive

__all__ = [
    "Estimate",
    "Evaluation",
    "derive",
    "draw_curves",
    "episodes_to_reach",
    "evaluate",
    "trailing_mean",
]
