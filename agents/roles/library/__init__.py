"""A library of roles that grows over many battles, and switches between them."""

from agents.roles.library.library import Library

__all__ = ["Library"]
