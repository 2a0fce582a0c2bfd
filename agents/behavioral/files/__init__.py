"""Reading people's judgments and choices, as labs save them."""

from agents.behavioral.files.folders import read_tables
from agents.behavioral.files.reader import read_table

__all__ = ["read_table", "read_tables"]
