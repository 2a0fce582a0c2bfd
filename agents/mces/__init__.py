"""Policy search from samples: explore, then climb with a PAC guarantee. See docs/search.md."""

from agents.mces.any_env import AnyEnv
from agents.mces.opponents import OpponentModels
from agents.mces.problem import METHODS, Problem, Settings
from agents.mces.results import Result
from agents.mces.search import search

__all__ = ["METHODS", "AnyEnv", "OpponentModels", "Problem", "Result", "Settings", "search"]
