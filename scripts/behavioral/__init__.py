"""The behavioral models' commands."""
