"""Roles: a Dirichlet-process prior over units' policies, and what builds on it."""

from agents.roles.experiments.undivided import learn_without_roles
from agents.roles.imitation.finding import find_recorded_roles, find_roles
from agents.roles.imitation.report import FoundRoles
from agents.roles.learned.settings import RoleSettings
from agents.roles.learned.trained import LearnedRoles
from agents.roles.learned.training import learn_roles
from agents.roles.library import Library
from agents.roles.model import RoleFit, fit_roles
from agents.roles.policies import LibraryPolicy, PriorPolicy
from agents.roles.prior import RolePrior, fit_prior
from agents.roles.team import Team
from agents.roles.units import Units

__all__ = [
    "FoundRoles",
    "LearnedRoles",
    "Library",
    "LibraryPolicy",
    "PriorPolicy",
    "RoleFit",
    "RolePrior",
    "RoleSettings",
    "Team",
    "Units",
    "find_recorded_roles",
    "find_roles",
    "fit_prior",
    "fit_roles",
    "learn_roles",
    "learn_without_roles",
]
