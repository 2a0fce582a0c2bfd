"""Behavioral Q-learning: the agent, and its fit to people's judgments and choices."""
