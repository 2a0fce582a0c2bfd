"""A trained team, as `wargus-lite train` saves it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from agents.common import storage
from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.common.observation.reader import without_unused
from agents.common.policy import Policy
from agents.common.runs import settings_of
from agents.olpomdp import SoftmaxPolicy
from agents.roles.initializers import copy_by_type
from agents.roles.policies import InitializedPolicy
from agents.roles.switching import NEVER, PolicyLayout, stored_situations
from agents.roles.units import NewUnits, Units

KIND = "team policy"
# Format 1 has no options and no switches, 2 only four written situations, and 3 no whole battle.
FORMAT_VERSION = 4
_OLDER_OPTIONS = "fog", "reward", "difficulty", "team_size", "mirrored"


@dataclass(frozen=True, eq=False)
class Team:
    """The units of one battle, and what they learned there.

    Attributes:
        units: Who they are, with their own policies.
        weights: (units, any): each one's own, and then those for each situation.
        situations: In which they switch roles.
        battle: What they were trained on, or None if that is not known.
    """

    units: Units
    weights: np.ndarray
    situations: np.ndarray = field(default_factory=NEVER.copy)
    battle: BattleDescription | None = None

    @property
    def options(self) -> dict[str, Any]:
        """The battle's arguments that it learned under."""
        if self.battle is None:
            return {}
        return {
            name: self.battle.settings[name] for name in ("reward", "fog", *self.battle.options)
        }

    def fits(self, metadata: Mapping[str, Any]) -> bool:
        """Whether the battle that has this metadata has the team's own units."""
        return set(self.units.names) == set(metadata["present_agents"] or ())

    def policy(self, metadata: Mapping[str, Any], seed: int = 0) -> Policy:
        """In a battle with other units, each takes the mean policy of the nearest type."""
        if self.battle and self.battle.whole:
            metadata = without_unused(metadata, self.battle.settings)
        features = PolicyLayout(self.units.feature_set, self.situations).features(metadata)
        if not self.fits(metadata):
            return InitializedPolicy(self._by_type, metadata, seed, features)
        known = dict(zip(self.units.names, self.weights, strict=True))
        absent = np.zeros(features.size)
        weights = np.array([known.get(agent, absent) for agent in metadata["agent_names"]])
        return SoftmaxPolicy(weights, features, seed)

    def _by_type(self, new_units: NewUnits, random: np.random.Generator) -> np.ndarray:
        return copy_by_type(replace(self.units, weights=self.weights), new_units, random)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the team, whole or not at all."""
        content = self.units.stored() | {"battle": self.battle and self.battle.stored()}
        if len(self.situations):
            switched = self.weights[:, self.units.weights.shape[1] :]
            content |= {"situations": self.situations, "switched": switched}
        storage.save(Path(path), KIND, FORMAT_VERSION, content)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a team's file."""
        return cls.from_stored(storage.load(Path(path), KIND, FORMAT_VERSION), Path(path))

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], path: Path) -> Self:
        units = Units.from_stored(content, path)
        if content.get("battle"):
            battle = BattleDescription.from_stored(content["battle"], path)
        else:  # format 1 leaves even its options to the run that it lies in
            known = content.get("options") or settings_of(path.absolute().parent.parent)
            options = {name: known[name] for name in _OLDER_OPTIONS if name in known}
            battle = BattleDescription.by_name(str(units.scenarios[0]), options)
        if "switched" not in content:
            return cls(units, units.weights, NEVER, battle)
        situations, places = stored_situations(content, path)
        switched = np.asarray(content["switched"])
        count = len(content.get("successors", situations))
        if switched.shape != (len(units), count * units.weights.shape[1]):
            raise InputError(f"{path} is damaged: its switches do not fit its units")
        blocks = switched.reshape(len(units), count, -1)[:, places].reshape(len(units), -1)
        return cls(units, np.hstack([units.weights, blocks]), situations, battle)
