"""Finite games: one model type, one engine, its API views, a file reader and exact solvers."""
