"""Multiagent Tiger and Dec-Tiger."""
