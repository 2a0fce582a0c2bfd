"""The finite games' commands."""
