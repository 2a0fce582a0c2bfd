"""A role library: a shelf of roles for each kind of battle that it has learned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from agents.common import storage
from agents.common.columns import columns_of
from agents.common.errors import InputError
from agents.common.forms import full_tables
from agents.roles.library.shelf import Shelf

KIND = "role library"
FORMAT_VERSION = 2  # format 1 is one shelf
SHIPPED = Path(__file__).parents[1] / "data" / "library.npz"
# What tells kinds of battle apart. Each counts for more than all that follow it.
OUTLINE = "a building to keep", "moves and the ground in sight", "a building to destroy", "fog"
_WORTH = 2 ** np.arange(len(OUTLINE))[::-1]


def outline_of(observation: Mapping[str, Any], metadata: Mapping[str, Any]) -> np.ndarray:
    """(..., OUTLINE) bool, from each team's first observation."""
    columns = columns_of(metadata)
    tables = full_tables(observation, columns)
    stakes = (tables[..., columns.objective] > 0) & (tables[..., columns.speed] == 0)
    enemy = tables[..., columns.enemy] > 0
    ours, theirs = ((stakes & side).any(axis=(-2, -1)) for side in (~enemy, enemy))
    walks = bool(metadata["moves"] and metadata["terrain"])
    return np.stack(np.broadcast_arrays(ours, walks, theirs, bool(metadata["fog"])), axis=-1)


@dataclass(frozen=True, eq=False)
class Library:
    """Roles learned over many battles. `Library.load()` gives the one that ships."""

    shelves: Sequence[Shelf]
    outlines: np.ndarray  # (shelves, OUTLINE) of the battles that each was learned on

    @classmethod
    def joined(cls, libraries: Sequence[Self]) -> Self:
        """One library that plays each battle by the part that learned the most similar kind."""
        shelves = [shelf for library in libraries for shelf in library.shelves]
        outlines = np.vstack([library.outlines for library in libraries])
        if len(np.unique(outlines, axis=0)) < len(outlines):
            raise InputError(
                "two of these libraries are for the same kind of battle; leave one out"
            )
        return cls(shelves, outlines)

    def suited(self, observation: Mapping[str, Any], metadata: Mapping[str, Any]) -> np.ndarray:
        """The number of the shelf for each team."""
        unlike = outline_of(observation, metadata)[..., None, :] != self.outlines
        return (unlike @ _WORTH).argmin(axis=-1)

    def stored(self) -> dict[str, Any]:
        parts = {str(number): shelf.stored() for number, shelf in enumerate(self.shelves)}
        return storage.nested(parts) | {"outlines": self.outlines}

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], source: object = "the result") -> Self:
        if "outlines" not in content:
            return cls([Shelf.from_stored(content, source)], np.array([[0, 0, 1, 0]], bool))
        outlines = np.asarray(content["outlines"])
        if outlines.dtype != bool or outlines.shape[1:] != (len(OUTLINE),) or not len(outlines):
            raise InputError(f"{source} is damaged: it names no kind of battle")
        parts = (storage.part_of(content, str(number)) for number in range(len(outlines)))
        return cls([Shelf.from_stored(part, source) for part in parts], outlines)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the library, whole or not at all."""
        storage.save(Path(path), KIND, FORMAT_VERSION, self.stored())

    @classmethod
    def load(cls, path: str | PathLike[str] = SHIPPED) -> Self:
        """Read a library's file; by default the one that ships."""
        return cls.from_stored(storage.load(Path(path), KIND, FORMAT_VERSION), path)
