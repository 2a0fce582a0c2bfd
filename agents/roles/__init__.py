"""Roles: a Dirichlet-process prior over units' policies, and what builds on it."""

from agents.roles.library import Library
from agents.roles.model import RoleFit, fit_roles
from agents.roles.policies import LibraryPolicy, PriorPolicy
from agents.roles.prior import RolePrior, fit_prior
from agents.roles.team import Team
from agents.roles.units import Units

__all__ = [
    "Library",
    "LibraryPolicy",
    "PriorPolicy",
    "RoleFit",
    "RolePrior",
    "Team",
    "Units",
    "fit_prior",
    "fit_roles",
]
