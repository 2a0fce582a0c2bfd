"""Finding roles among policies, and the features that assign them, with nothing set by hand."""

from agents.roles.model.fit import RoleFit, fit_roles

__all__ = ["RoleFit", "fit_roles"]
