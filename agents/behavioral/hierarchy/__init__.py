"""Fitting people who differ: each under a group distribution that is learned with them."""

from agents.behavioral.hierarchy.fit import fit_hierarchical
from agents.behavioral.hierarchy.results import Hierarchy

__all__ = ["Hierarchy", "fit_hierarchical"]
