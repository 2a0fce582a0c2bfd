"""Battles before they begin: scenario files, their checks, and the generator."""
