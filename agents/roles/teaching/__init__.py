"""Filling a shelf with the roles of a teacher, which may be any policy."""
