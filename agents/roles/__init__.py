"""Roles: a Dirichlet-process prior over units' policies, and what builds on it."""

from agents.roles.library import Library
from agents.roles.policies import LibraryPolicy, PriorPolicy
from agents.roles.prior import RolePrior, fit_prior
from agents.roles.units import Units, load_team

__all__ = [
    "Library",
    "LibraryPolicy",
    "PriorPolicy",
    "RolePrior",
    "Units",
    "fit_prior",
    "load_team",
]
