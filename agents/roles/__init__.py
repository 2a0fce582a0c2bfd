"""Roles: a Dirichlet-process prior over units' policies, and what builds on it."""
