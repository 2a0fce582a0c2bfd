"""Features for roles that move and heal: the paper's 180, and more."""

from agents.roles.tactical.features import TacticalFeatures

__all__ = ["TacticalFeatures"]
