"""Monte Carlo exploring starts: local policy search with a PAC guarantee. See docs/search.md."""

from agents.mces.opponents import OpponentModels
from agents.mces.problem import METHODS, Problem, Settings
from agents.mces.results import Result
from agents.mces.search import search

__all__ = ["METHODS", "OpponentModels", "Problem", "Result", "Settings", "search"]
