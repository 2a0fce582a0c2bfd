"""Units before and after training: who they are, and the policies that they learned."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from agents.common import storage
from agents.common.columns import columns_of
from agents.common.errors import InputError
from agents.common.forms import full_tables
from agents.olpomdp.features import BattleFeatures, Features
from agents.roles.tactical import TacticalFeatures
from agents.roles.unit_features import START_FEATURES, UNIT_FEATURES, is_alive, start_features

# Names what the weights and the unit features mean. Any edit to their definitions changes it.
FEATURE_SET = "targets-" + storage.digest(repr((BattleFeatures.definition, UNIT_FEATURES)).encode())
TACTICAL_SET = "tactical-" + storage.digest(
    repr((FEATURE_SET, TacticalFeatures.definition, START_FEATURES)).encode()
)
_RELUCTANCE = -2.0  # to move, of a policy that has only ever chosen targets
_FIRST_FEATURE_SET = "targets-3bd533eacc1f35c9"  # of the files that name none
TARGET_KINDS = ("hold", "friend", "mobile enemy", "tower", "mill")
PHASES = ("while mobile enemies live", "afterwards")


class NewUnits(NamedTuple):
    """Units that need a first policy."""

    features: np.ndarray  # (units, START_FEATURES)
    types: Sequence[str]


# Gives each new unit its first weights, as (units, any).
Initializer = Callable[[NewUnits, np.random.Generator], np.ndarray]


def new_units_of(
    observation: Mapping[str, np.ndarray], metadata: Mapping[str, Any]
) -> tuple[NewUnits, np.ndarray]:
    """One team's living units, and their places among its agents."""
    columns = columns_of(metadata)
    places = np.flatnonzero(is_alive(observation, columns))
    rows = full_tables(observation, columns)[places, :, columns.self].argmax(axis=-1)
    types = [metadata["unit_types"][row] for row in rows]
    return NewUnits(start_features(observation, columns)[places], types), places


def features_read(size: int) -> int:
    """How many of START_FEATURES go with policies of so many weights."""
    return len(UNIT_FEATURES if size == BattleFeatures.size else START_FEATURES)


def choice_features(metadata: Mapping[str, Any], size: int) -> Features:
    """Those that policies of so many weights read."""
    return BattleFeatures(metadata) if size == BattleFeatures.size else TacticalFeatures(metadata)


@dataclass(frozen=True, eq=False)
class Units:
    """Trained units, from one team or many: the paper's {(π_u, f_u)}."""

    weights: np.ndarray  # (units, 180), or wider if they are `tactical`
    features: np.ndarray  # (units, feature_names) at the start of the battle
    attention: np.ndarray  # (units, PHASES, TARGET_KINDS): the share of its choices in each
    names: np.ndarray  # (units,) text; these last three only explain, and are never fitted
    types: np.ndarray
    scenarios: np.ndarray

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(**{name: column[which] for name, column in vars(self).items()})

    @property
    def tactical(self) -> bool:
        """Whether the policies can also move and heal."""
        return self.weights.shape[1] == TacticalFeatures.size

    @property
    def feature_names(self) -> tuple[str, ...]:
        return START_FEATURES[: self.features.shape[1]]

    def made_tactical(self) -> Self:
        """The paper's policies, with room to learn moves. They had no home, and started as one."""
        weights = np.pad(self.weights, ((0, 0), (0, TacticalFeatures.size - BattleFeatures.size)))
        weights[:, TacticalFeatures.moving] = _RELUCTANCE
        places = np.ones((len(self), len(START_FEATURES) - len(UNIT_FEATURES)))
        return replace(self, weights=weights, features=np.hstack([self.features, places]))

    def stored(self) -> dict[str, Any]:
        return vars(self) | {"feature_set": TACTICAL_SET if self.tactical else FEATURE_SET}

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len({part.tactical for part in parts}) > 1:
            raise InputError(
                "some of these teams can move and heal, and others only choose targets; "
                "their weights cannot be compared"
            )
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], source: object = "the result") -> Self:
        if (theirs := content.get("feature_set", _FIRST_FEATURE_SET)) not in (
            FEATURE_SET,
            TACTICAL_SET,
        ):
            raise InputError(
                f"{source} was learned with the feature set {theirs}, and this code has "
                f"{FEATURE_SET} and {TACTICAL_SET}, in which its weights would mean something else"
            )
        count = len(np.atleast_1d(content.get("names", ())))
        size = BattleFeatures.size if theirs == FEATURE_SET else TacticalFeatures.size
        widths = [size], [features_read(size)], [len(PHASES), len(TARGET_KINDS)]
        shapes = [(count, *width) for width in widths] + [(count,)] * 3
        for field, shape in zip(fields(cls), shapes, strict=True):
            column = np.asarray(content.get(field.name))
            text = column.dtype.kind == "U" and len(shape) == 1
            numbers = column.dtype.kind == "f" and len(shape) > 1 and np.isfinite(column).all()
            if not count or column.shape != shape or not (text or numbers):
                raise InputError(f"{source} is damaged: its {field.name} do not fit")
        return cls(*(np.asarray(content[field.name]) for field in fields(cls)))
