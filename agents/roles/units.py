"""Teams before and after training: who the units are, and the policies that they learned."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from agents.common import storage
from agents.common.observation import columns_of
from agents.olpomdp import BattleFeatures
from agents.roles.unit_features import UNIT_FEATURES, is_alive, unit_features

KIND = "team policy"
FORMAT_VERSION = 1
TARGET_KINDS = ("hold", "friend", "mobile enemy", "tower", "mill")
PHASES = ("while mobile enemies live", "afterwards")


class NewUnits(NamedTuple):
    """Units that need a first policy."""

    features: np.ndarray  # (units, UNIT_FEATURES)
    types: Sequence[str]


# Gives each new unit its first weights, as (units, 180).
Initializer = Callable[[NewUnits, np.random.Generator], np.ndarray]


def new_units_of(
    observation: Mapping[str, np.ndarray], metadata: Mapping[str, Any]
) -> tuple[NewUnits, np.ndarray]:
    """One team's living units, and their places among its agents."""
    columns = columns_of(metadata)
    places = np.flatnonzero(is_alive(observation, columns))
    rows = observation["observation"][places, :, columns.self].argmax(axis=-1)
    types = [metadata["unit_types"][row] for row in rows]
    return NewUnits(unit_features(observation, columns)[places], types), places


@dataclass(frozen=True, eq=False)
class Units:
    """Trained units, from one team or many: the paper's {(π_u, f_u)}."""

    weights: np.ndarray  # (units, 180)
    features: np.ndarray  # (units, UNIT_FEATURES) at the start of the battle
    attention: np.ndarray  # (units, PHASES, TARGET_KINDS): the share of its choices in each
    names: np.ndarray  # (units,) text; these last three only explain, and are never fitted
    types: np.ndarray
    scenarios: np.ndarray

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(**{name: column[which] for name, column in vars(self).items()})

    def weights_for(self, agents: Sequence[str]) -> np.ndarray:
        """(agents, 180) by name; an agent that was absent from the battle gets zeros."""
        known = dict(zip(self.names, self.weights, strict=True))
        return np.array([known.get(agent, np.zeros(BattleFeatures.size)) for agent in agents])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], source: object = "the result") -> Self:
        count = len(np.atleast_1d(content.get("names", ())))
        widths = [BattleFeatures.size], [len(UNIT_FEATURES)], [len(PHASES), len(TARGET_KINDS)]
        shapes = [(count, *width) for width in widths] + [(count,)] * 3
        for field, shape in zip(fields(cls), shapes, strict=True):
            column = np.asarray(content.get(field.name))
            text = column.dtype.kind == "U" and len(shape) == 1
            numbers = column.dtype.kind == "f" and len(shape) > 1 and np.isfinite(column).all()
            if not count or column.shape != shape or not (text or numbers):
                raise ValueError(f"{source} is damaged: its {field.name} do not fit")
        return cls(*(np.asarray(content[field.name]) for field in fields(cls)))


def save_team(path: Path, team: Units, win_rate: float) -> None:
    storage.save(path, KIND, FORMAT_VERSION, vars(team) | {"win_rate": win_rate})


def load_team(path: str | PathLike[str]) -> Units:
    """The units of a team that `wargus-lite train` saved."""
    return Units.from_stored(storage.load(Path(path), KIND, FORMAT_VERSION), path)
