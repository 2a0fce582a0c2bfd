"""Roles with no teacher. Only training and playing load PyTorch."""
