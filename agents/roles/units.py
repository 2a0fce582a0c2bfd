"""Units before and after training: who they are, and the policies that they learned."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from agents.common.errors import InputError
from agents.common.observation.reader import Reader
from agents.features.sets import FEATURE_SETS, TACTICAL, TARGETS, feature_set
from agents.features.tactical import TacticalFeatures
from agents.features.units import START_FEATURES, start_features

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
) -> list[tuple[NewUnits, np.ndarray]]:
    """For each team of a batch, or the one: its living units, and their places among its agents."""
    view = Reader(metadata)(observation)
    agents = np.shape(observation["action_mask"])[-2]
    features = start_features(view, agents).reshape(-1, agents, len(START_FEATURES))
    types = np.array(metadata["unit_types"])[view.own_row].reshape(-1, agents)
    return [
        (NewUnits(features[team, alive], types[team, alive].tolist()), np.flatnonzero(alive))
        for team, alive in enumerate(view.alive.reshape(-1, agents))
    ]


_COLUMNS = "weights", "features", "attention", "names", "types", "scenarios"


@dataclass(frozen=True, eq=False)
class Units:
    """Trained units, from one team or many: the paper's {(π_u, f_u)}.

    Attributes:
        weights: (units, the feature set's size), each unit's policy.
        features: (units, `feature_names`), at the start of its battle.
        attention: (units, 2, 5), the share of its choices by phase and kind of target.
        names: (units,) text. This and the next two only explain, and are never fitted.
        types: (units,) text.
        scenarios: (units,) text, the name of each one's battle.
        feature_set: What the weights are for: "targets", the paper's; or "tactical", which also
            moves and heals. None is for weights of your own, which can be fitted but not played.
    """

    weights: np.ndarray
    features: np.ndarray
    attention: np.ndarray
    names: np.ndarray
    types: np.ndarray
    scenarios: np.ndarray
    feature_set: str | None = TARGETS.name

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, which: Any) -> Self:
        return replace(self, **{name: getattr(self, name)[which] for name in _COLUMNS})

    @property
    def tactical(self) -> bool:
        """Whether the policies can also move and heal."""
        return self.feature_set == TACTICAL.name

    @property
    def feature_names(self) -> tuple[str, ...]:
        return START_FEATURES[: self.features.shape[1]]

    def made_tactical(self) -> Self:
        """The paper's policies, with room to learn moves. They had no home, and started as one."""
        weights = np.pad(self.weights, ((0, 0), (0, TACTICAL.size - TARGETS.size)))
        weights[:, TacticalFeatures.moving] = _RELUCTANCE
        more = len(TACTICAL.unit_features) - len(TARGETS.unit_features)
        features = np.hstack([self.features, np.ones((len(self), more))])
        return replace(self, weights=weights, features=features, feature_set=TACTICAL.name)

    def stored(self) -> dict[str, Any]:
        return vars(self) | {"feature_set": feature_set(self.feature_set).stored_name}

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len({part.feature_set for part in parts}) > 1:
            raise InputError(
                "some of these teams can move and heal, and others only choose targets; "
                "their weights cannot be compared"
            )
        columns: Any = {
            name: np.concatenate([vars(part)[name] for part in parts]) for name in _COLUMNS
        }
        return replace(parts[0], **columns)

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], source: object = "the result") -> Self:
        known = {each.stored_name: each for each in FEATURE_SETS.values()}
        if (theirs := str(content.get("feature_set", _FIRST_FEATURE_SET))) not in known:
            raise InputError(
                f"{source} was learned with the feature set {theirs}, and this code has "
                f"{' and '.join(known)}, in which its weights would mean something else"
            )
        own = known[theirs]
        count = len(np.atleast_1d(content.get("names", ())))
        widths = [own.size], [len(own.unit_features)], [len(PHASES), len(TARGET_KINDS)]
        shapes = [(count, *width) for width in widths] + [(count,)] * 3
        columns: dict[str, Any] = {name: np.asarray(content.get(name)) for name in _COLUMNS}
        for (name, column), shape in zip(columns.items(), shapes, strict=True):
            text = column.dtype.kind == "U" and len(shape) == 1
            numbers = column.dtype.kind == "f" and len(shape) > 1 and np.isfinite(column).all()
            if not count or column.shape != shape or not (text or numbers):
                raise InputError(f"{source} is damaged: its {name} do not fit")
        return cls(**columns, feature_set=own.name)
