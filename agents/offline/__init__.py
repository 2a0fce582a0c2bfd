"""Recorded episodes, in the arrays that offline methods take."""

from agents.offline.reading import read_episodes

__all__ = ["read_episodes"]
