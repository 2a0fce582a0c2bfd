"""Units before and after training: who they are, and the policies that they learned."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np

from agents.common import storage
from agents.common.columns import columns_of
from agents.common.errors import InputError
from agents.common.forms import full_tables
from agents.olpomdp import BattleFeatures
from agents.roles.unit_features import UNIT_FEATURES, is_alive, unit_features

# Names what the weights and the unit features mean. Any edit to their definitions changes it.
FEATURE_SET = "targets-" + storage.digest(repr((BattleFeatures.definition, UNIT_FEATURES)).encode())
_FIRST_FEATURE_SET = "targets-3bd533eacc1f35c9"  # of the files that name none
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
    rows = full_tables(observation, columns)[places, :, columns.self].argmax(axis=-1)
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

    def stored(self) -> dict[str, Any]:
        return vars(self) | {"feature_set": FEATURE_SET}

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], source: object = "the result") -> Self:
        if (theirs := content.get("feature_set", _FIRST_FEATURE_SET)) != FEATURE_SET:
            raise InputError(
                f"{source} was learned with the feature set {theirs}, and this code has "
                f"{FEATURE_SET}, in which its weights would mean something else"
            )
        count = len(np.atleast_1d(content.get("names", ())))
        widths = [BattleFeatures.size], [len(UNIT_FEATURES)], [len(PHASES), len(TARGET_KINDS)]
        shapes = [(count, *width) for width in widths] + [(count,)] * 3
        for field, shape in zip(fields(cls), shapes, strict=True):
            column = np.asarray(content.get(field.name))
            text = column.dtype.kind == "U" and len(shape) == 1
            numbers = column.dtype.kind == "f" and len(shape) > 1 and np.isfinite(column).all()
            if not count or column.shape != shape or not (text or numbers):
                raise InputError(f"{source} is damaged: its {field.name} do not fit")
        return cls(*(np.asarray(content[field.name]) for field in fields(cls)))
