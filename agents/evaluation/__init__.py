"""Runs, seeds, stored results, intervals and plots."""

from agents.evaluation.cache import ensure_cache

ensure_cache()
