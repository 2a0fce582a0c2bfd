"""The raw results that ship."""

from os import PathLike
from pathlib import Path

from agents.comparison.results import Comparison

FOLDER = Path(__file__).parent / "data"


def scoreboard(*folders: str | PathLike[str]) -> Comparison:
    """Our methods' results on every family and split, with their learning curves.

    Args:
        *folders: What `compare` wrote, to join them.

    Returns:
        All as one. Its `results`, `curves` and `tables()` allow for methods that lack some splits.
    """
    return Comparison.read(FOLDER, *folders)
