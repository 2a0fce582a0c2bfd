"""Several methods on the same battles: the tables and figures of a paper."""

from agents.comparison.playing import compare
from agents.comparison.results import Comparison
from agents.comparison.shipped import scoreboard

__all__ = ["Comparison", "compare", "scoreboard"]
