"""The finite games that are registered, each with its `rules` and its `drawing`."""
