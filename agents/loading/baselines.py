"""The trained networks that ship: several seeds of each method, for each family."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.common.errors import InputError

FOLDER = Path(__file__).parent / "data"
METHODS = {"mappo": "mappo", "learned-roles": "roles"}  # by name, what `train --method` calls it


@dataclass(frozen=True)
class Baseline:
    """One seed of a method, with its file for each family."""

    name: str
    files: Mapping[str, Path]

    def file_for(self, metadata: Mapping[str, Any]) -> Path:
        battle = metadata["description"]
        if battle["family"] not in self.files:
            raise InputError(
                f"{self.name} ships for {', '.join(self.files)}, and not for {battle['label']}; "
                f"{self.name}:{next(iter(self.files))} plays that family's networks anywhere"
            )
        return self.files[battle["family"]]


def is_baseline(name: object) -> bool:
    """Whether it is METHOD or METHOD:FAMILY. A path that exists wins."""
    if not isinstance(name, str) or Path(name).exists():
        return False
    method, colon, family = name.partition(":")
    return method in METHODS and (not colon or family in os.listdir(FOLDER / method))


def seeds_of(name: str) -> list[Baseline]:
    method, colon, family = name.partition(":")
    files = {each.name: by_seed(each, "seed-*.npz") for each in sorted((FOLDER / method).iterdir())}
    files = {family: files[family]} if colon else files
    seeds = zip(*files.values(), strict=True)
    return [Baseline(method, dict(zip(files, each, strict=True))) for each in seeds]


def by_seed(folder: Path, pattern: str) -> list[Path]:
    """The files that match, in the order of the seeds that name them."""
    return sorted(folder.glob(pattern), key=lambda file: (len(file.name), file.name))
