"""A trained network as plain arrays, and its file."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from agents.common import storage
from agents.common.errors import InputError
from agents.common.policy import Policy
from agents.ppo.settings import need

KIND = "network"
FORMAT_VERSION = 1  # also of the features' meaning


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    """What `train` returns. Give it to `evaluate`, or as a battle's `opponent`."""

    weights: Mapping[str, np.ndarray]
    scenario: str
    options: Mapping[str, Any]  # the battle's arguments that it learned under

    def for_battle(self, metadata: Mapping[str, Any], seed: int = 0) -> Policy:
        """A policy for a team of any size."""
        need("torch")
        from agents.ppo.policy import NetworkPolicy

        if self.options["moves"] and not metadata["moves"]:
            raise InputError(
                "the network was trained with move actions, and this battle has none; "
                "add --moves, or moves=True"
            )
        return NetworkPolicy(self.weights, metadata, self.options["moves"], seed)

    def save(self, path: str | PathLike[str]) -> None:
        """Write an .npz file, which `load_policy` reads."""
        content = {**self.weights, "scenario": self.scenario, "options": self.options}
        storage.save(Path(path), KIND, FORMAT_VERSION, content)

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], path: Path) -> Self:
        weights = {name: each for name, each in content.items() if isinstance(each, np.ndarray)}
        options = content.get("options")
        sound = all(
            each.dtype == np.float32 and np.isfinite(each).all() for each in weights.values()
        )
        if not (sound and isinstance(options, dict) and {"fog", "moves"} <= options.keys()):
            raise InputError(f"{path} is damaged: it holds no usable network")
        return cls(weights, str(content.get("scenario")), options)
