"""Collecting one person's judgments in a window."""
