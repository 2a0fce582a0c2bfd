"""Fitting the behavioral models to judgments or choices, and comparing them."""

from agents.behavioral.fitting.comparison import compare, compare_each, fit_model
from agents.behavioral.fitting.method import Method
from agents.behavioral.fitting.results import Comparison, ModelFit

__all__ = ["Comparison", "Method", "ModelFit", "compare", "compare_each", "fit_model"]
