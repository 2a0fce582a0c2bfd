"""Finding a good policy from samples, before any is certified."""

from agents.mces.exploration.phases import Exploration

__all__ = ["Exploration"]
