"""The role prior of Wilson, Fern, Ray and Tadepalli, and the sampler that fits it."""

from agents.roles.prior.prior import RolePrior, fit_prior

__all__ = ["RolePrior", "fit_prior"]
