"""A role library: a set of roles for each kind of battle that it has learned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from agents.common import storage
from agents.common.errors import InputError
from agents.roles.library.role_set import RoleSet

KIND = "role library"
FORMAT_VERSION = 2  # format 1 is one set of roles
SHIPPED = Path(__file__).parents[1] / "data" / "library.npz"
# What tells kinds of battle apart. Each counts for more than all that follow it.
TRAITS = "a building to keep", "made for moves, with the ground in sight", "one to destroy", "fog"
_WORTH = 2 ** np.arange(len(TRAITS))[::-1]


def traits_of(kind: Mapping[str, bool]) -> np.ndarray:
    """TRAITS, from one of the metadata's `battle_kinds`."""
    return np.array(
        [kind["defends"], kind["moves"] and kind["terrain"], kind["attacks"], kind["fog"]]
    )


@dataclass(frozen=True, eq=False)
class Library:
    """Roles learned over many battles. `Library.load()` gives the one that ships.

    Attributes:
        role_sets: One for each kind of battle.
        kinds: (role sets, 4) booleans, of the battles that each was learned on: whether they have a
            building to keep, moves with the ground in sight, a building to destroy, and fog.
    """

    role_sets: Sequence[RoleSet]
    kinds: np.ndarray

    @classmethod
    def joined(cls, libraries: Sequence[Self]) -> Self:
        """One library that plays each battle by the part that learned the most similar kind."""
        role_sets = [role_set for library in libraries for role_set in library.role_sets]
        kinds = np.vstack([library.kinds for library in libraries])
        if len(np.unique(kinds, axis=0)) < len(kinds):
            raise InputError(
                "two of these libraries are for the same kind of battle; leave one out"
            )
        return cls(role_sets, kinds)

    def suited(self, kind: Mapping[str, bool]) -> int:
        """The number of the role set for one of the metadata's `battle_kinds`."""
        return int(((traits_of(kind) != self.kinds) @ _WORTH).argmin())

    def uses(self, number: int) -> dict[str, bool]:
        """The abilities that a role set has learned with."""
        return dict.fromkeys(("moves", "terrain"), bool(self.kinds[number, 1]))

    def stored(self) -> dict[str, Any]:
        parts = {str(number): each.stored() for number, each in enumerate(self.role_sets)}
        return storage.nested(parts) | {"outlines": self.kinds}

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], source: object = "the result") -> Self:
        if "outlines" not in content:
            return cls([RoleSet.from_stored(content, source)], np.array([[0, 0, 1, 0]], bool))
        kinds = np.asarray(content["outlines"])
        if kinds.dtype != bool or kinds.shape[1:] != (len(TRAITS),) or not len(kinds):
            raise InputError(f"{source} is damaged: it names no kind of battle")
        parts = (storage.part_of(content, str(number)) for number in range(len(kinds)))
        return cls([RoleSet.from_stored(part, source) for part in parts], kinds)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the library, whole or not at all."""
        storage.save(Path(path), KIND, FORMAT_VERSION, self.stored())

    @classmethod
    def load(cls, path: str | PathLike[str] = SHIPPED) -> Self:
        """Read a library's file; by default the one that ships."""
        return cls.from_stored(storage.load(Path(path), KIND, FORMAT_VERSION), path)
