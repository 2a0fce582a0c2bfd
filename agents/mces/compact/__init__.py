"""Small controllers for long horizons, planned in a model that is fitted to the samples."""

from agents.mces.compact.generations import CompactSearch

__all__ = ["CompactSearch"]
