"""Asking the data whether the task was another than the one that is to be fitted."""
