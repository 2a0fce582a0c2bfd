"""Recorded episodes, in the arrays that offline methods take."""

from agents.offline.layouts import to_odis, to_og_marl
from agents.offline.reading import read_episodes

__all__ = ["read_episodes", "to_odis", "to_og_marl"]
