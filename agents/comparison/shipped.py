"""The raw results that ship."""

from os import PathLike
from pathlib import Path

from agents.comparison.results import RAW, Comparison

FOLDER = Path(__file__).parent / "data"


def scoreboard(*folders: str | PathLike[str]) -> Comparison:
    """Our methods' results on every family and split, with their learning curves.

    Args:
        *folders: What `compare` wrote, to join them.

    Returns:
        All as one. Its `results`, `curves` and `tables()` allow for methods that lack some splits.
    """
    ours = Comparison.read(FOLDER)
    return Comparison.joined([ours, *(_set_apart(Comparison.read(each), ours) for each in folders)])


def _set_apart(theirs: Comparison, ours: Comparison) -> Comparison:
    """A user's run may be called mappo too, and must not pass for ours."""
    other = theirs.policies[~theirs.policies["policy"].isin(ours.policies["policy"])]
    names = {
        name: f"{name} (yours)" for name in set(other["method"]) & set(ours.policies["method"])
    }
    return Comparison(*(getattr(theirs, name).replace({"method": names}) for name in RAW))
