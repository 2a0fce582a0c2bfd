"""The role prior of Wilson, Fern, Ray and Tadepalli: known roles, from which new units draw."""

from agents.roles.prior.prior import RolePrior, fit_prior

__all__ = ["RolePrior", "fit_prior"]
