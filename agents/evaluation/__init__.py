"""Measuring policies: win rates with intervals, learning curves, and independent seeds."""

from agents.evaluation.aggregates import interquartile_mean, probability_of_improvement
from agents.evaluation.battles import Evaluation, evaluate
from agents.evaluation.curves import draw_curves, episodes_to_reach, trailing_mean
from agents.evaluation.intervals import Estimate, difference, interval
from agents.evaluation.seeds import derive

__all__ = [
    "Estimate",
    "Evaluation",
    "derive",
    "difference",
    "draw_curves",
    "episodes_to_reach",
    "evaluate",
    "interquartile_mean",
    "interval",
    "probability_of_improvement",
    "trailing_mean",
]
