"""Behavioral Q-learning: the agent, and its fit to people's judgments and choices."""

import agents.evaluation  # noqa: F401  (finds a home for compiled code)
