"""Runs, seeds, stored results, intervals and plots."""
