"""The one reader of a battle's observations, and what is built directly on it."""

from agents.common.observation.reader import Reader, View

__all__ = ["Reader", "View"]
