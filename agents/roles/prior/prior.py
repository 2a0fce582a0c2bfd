"""The role prior: the best sample of the chain, with the policies that it was fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from agents.common import storage
from agents.common.errors import InputError
from agents.roles.prior import sampler
from agents.roles.prior.gate import likeness
from agents.roles.prior.sampler import Data, State
from agents.roles.prior.wishart import Base, Posterior
from agents.roles.unit_features import UNIT_FEATURES
from agents.roles.units import NewUnits, Units

KIND = "role prior"
FORMAT_VERSION = 1
MAX_POLICIES = 5000
SWEEPS = 30


@dataclass(frozen=True, eq=False)
class RolePrior:
    """Trained units grouped into roles, from which new units draw theirs. See `fit_prior`."""

    units: Units
    state: State
    options: Mapping[str, Any] = field(default_factory=dict)  # that all its teams learned under

    @property
    def roles(self) -> np.ndarray:
        return self.state.roles

    @property
    def count(self) -> int:
        return int(self.roles.max()) + 1

    @cached_property
    def means(self) -> np.ndarray:
        """(roles, 180)."""
        return np.array([self.members(role).weights.mean(axis=0) for role in range(self.count)])

    def members(self, role: int) -> Units:
        return self.units[self.roles == role]

    def chances(self, features: np.ndarray, gated: bool = True) -> np.ndarray:
        """(units, roles): P(c | f, φ) over the existing roles. Ungated, it is their popularity."""
        widths = self.state.widths if gated else np.full(len(UNIT_FEATURES), np.inf)
        return likeness(features, self.units.features, widths) @ np.eye(self.count)[self.roles]

    def assign(
        self, new_units: NewUnits, random: np.random.Generator, gated: bool = True
    ) -> np.ndarray:
        chances = self.chances(new_units.features, gated)
        return np.array([random.choice(self.count, p=own) for own in chances])

    def draw(
        self, new_units: NewUnits, random: np.random.Generator, gated: bool = True
    ) -> np.ndarray:
        """A role for each new unit, then a policy from that role's Gaussian."""
        roles = self.assign(new_units, random, gated)
        return self.means[roles] + np.array([self.deviation(role, random) for role in roles])

    def deviation(self, role: int, random: np.random.Generator) -> np.ndarray:
        """How a new policy of this role differs from the role's mean."""
        return self._posteriors[role].draw_deviation(random)

    @cached_property
    def _posteriors(self) -> list[Posterior]:
        policies = _data(self.units).policies
        return [Posterior(self.state.base, policies[self.roles == r]) for r in range(self.count)]

    def stored(self) -> dict[str, Any]:
        state = {
            "roles": self.roles,
            "widths": self.state.widths,
            "base": np.array(self.state.base),
        }
        return self.units.stored() | state | {"options": dict(self.options)}

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], source: object = "the result") -> Self:
        units = Units.from_stored(content, source)
        roles, widths, base = (np.asarray(content.get(key)) for key in State._fields)
        scales = (widths, len(UNIT_FEATURES)), (base, len(Base._fields))
        if not (
            all(x.shape == (size,) and x.dtype.kind == "f" and x.min() > 0 for x, size in scales)
            and roles.shape == (len(units),)
            and np.array_equal(roles, sampler.renumbered(roles))
        ):
            raise InputError(f"{source} is damaged: its roles do not fit its policies")
        state = State(roles.astype(int), widths, Base(*base.tolist()))
        return cls(units, state, content.get("options", {}))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the prior, whole or not at all."""
        storage.save(Path(path), KIND, FORMAT_VERSION, self.stored())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a prior's file."""
        return cls.from_stored(storage.load(Path(path), KIND, FORMAT_VERSION), path)


def fit_prior(
    units: Units, seed: int = 0, sweeps: int = SWEEPS, start: State | None = None
) -> RolePrior:
    """Sample roles from the units' weights and features alone, and keep the best sample."""
    if len(units) > MAX_POLICIES:
        raise InputError(f"{len(units):,} policies are too many; the limit is {MAX_POLICIES:,}")
    data = _data(units)
    random = np.random.default_rng(seed)
    samples = []
    for state in [start] if start else _first_states(data, random):
        for _ in range(sweeps):
            state = sampler.sweep(data, state, random)
            samples.append((sampler.score(data, state), state))
    return RolePrior(units, max(samples, key=lambda sample: sample[0])[1])


def nearest_roles(weights: np.ndarray, means: np.ndarray) -> np.ndarray:
    """For weights of shape (..., 180), the number of the nearest mean."""
    distances = cdist(weights.reshape(-1, means.shape[1]), means, "sqeuclidean")
    return distances.argmin(axis=1).reshape(weights.shape[:-1])


def _data(units: Units) -> Data:
    return Data(units.weights - units.weights.mean(axis=0), units.features)


def _first_states(data: Data, random: np.random.Generator) -> list[State]:
    """One chain starts from a single role and one from many, as either alone can stick."""
    count = len(data.policies)
    seeds = data.policies[random.permutation(count)[:16]]
    nearest = nearest_roles(data.policies, seeds)
    partitions = np.zeros(count, int), sampler.renumbered(nearest)
    return [sampler.first_state(data, roles) for roles in partitions]
