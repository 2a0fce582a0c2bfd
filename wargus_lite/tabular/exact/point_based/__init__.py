"""Bounds on one agent's optimum, from backups at the beliefs that matter."""
