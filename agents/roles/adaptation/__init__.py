"""Searches that adapt a library's team to one battle in a few trial episodes."""
