"""A role library: a prior over the policies of many battles, in which recent ones count most."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from agents.common import storage
from agents.common.errors import InputError
from agents.roles.library.switching import SITUATIONS, STAY
from agents.roles.prior import sampler
from agents.roles.prior.gate import likeness
from agents.roles.prior.prior import MAX_POLICIES, RolePrior, fit_prior, nearest_roles
from agents.roles.unit_features import INNATE
from agents.roles.units import NewUnits, Units

KIND = "role library"
FORMAT_VERSION = 1
SHIPPED = Path(__file__).parents[1] / "data" / "library.npz"
HALF_LIFE = 6.0  # battles: later policies began from a better prior, and so ended better
_LEAST_RECENCY = 1e-4  # so that a rare kind of unit still finds its own, however long ago
_SWEEPS = 2
_NEW_KIND = 0.2  # in scaled figures; a footman and an archer lie about 0.3 apart


@dataclass(frozen=True, eq=False)
class Library:
    """Roles learned over many battles. `Library.load()` gives the one that ships."""

    prior: RolePrior
    met: np.ndarray  # (policies,) how many battles had been met when each was added
    successors: np.ndarray  # (SITUATIONS,) the role that every unit takes in each, or STAY

    @classmethod
    def founded_on(cls, prior: RolePrior) -> Self:
        return cls(prior, np.zeros(len(prior.units), int), np.full(len(SITUATIONS), STAY))

    @cached_property
    def recency(self) -> np.ndarray:
        """(policies,): how much each counts in its role's mean."""
        return np.maximum(0.5 ** ((self.met.max() - self.met) / HALF_LIFE), _LEAST_RECENCY)

    @cached_property
    def _membership(self) -> np.ndarray:
        """(policies, roles): each policy's recency, in its role's column."""
        return np.eye(self.prior.count)[self.prior.roles] * self.recency[:, None]

    @cached_property
    def means(self) -> np.ndarray:
        """(roles, 180)."""
        return self._membership.T @ self.prior.units.weights / self._membership.sum(axis=0)[:, None]

    @cached_property
    def shares(self) -> np.ndarray:
        """How much each role is played."""
        return self._membership.sum(axis=0) / self.recency.sum()

    def chances(self, features: np.ndarray) -> np.ndarray:
        """(units, roles), by the kernel gate on the units' own figures.

        Starting distances are left out. A library learns from its own assignments, so a chance
        link between distance and role would confirm itself for ever.
        """
        known = self.prior.units.features
        widths = self.prior.state.widths
        gate = likeness(features[:, :INNATE], known[:, :INNATE], widths[:INNATE])
        masses = gate @ self._membership
        return masses / masses.sum(axis=1, keepdims=True)

    def likeliest(self, new_units: NewUnits) -> np.ndarray:
        return self.chances(new_units.features).argmax(axis=1)

    def initialize(self, new_units: NewUnits, _: np.random.Generator) -> np.ndarray:
        """Each new unit's expected policy, so that one poor role cannot take over the library."""
        return self.chances(new_units.features) @ self.means

    def initialize_switching(self, new_units: NewUnits, random: np.random.Generator) -> np.ndarray:
        """The same, with the weights of the roles that they switch to."""
        return self.with_switches(self.initialize(new_units, random))

    def grown(self, units: Units, met: int, seed: int) -> Self:
        """With more policies. The chain goes on from where it was, so roles can split or merge."""
        old = self.prior
        roles = np.append(old.roles, self._first_roles(units))[-MAX_POLICIES:]
        base = old.state.base._replace(strength=sampler.strength_for(len(roles)))
        start = old.state._replace(roles=sampler.renumbered(roles), base=base)
        prior = fit_prior(Units.joined([old.units, units])[-MAX_POLICIES:], seed, _SWEEPS, start)
        met_by_policy = np.append(self.met, np.full(len(units), met))[-MAX_POLICIES:]
        return type(self)(prior, met_by_policy, np.full(len(SITUATIONS), STAY))

    def _first_roles(self, units: Units) -> np.ndarray:
        """Where the chain starts newcomers: in the nearest role or, if of a new kind, alone.

        Several of a new kind, put in one old role, would stretch it and keep each other there.
        """
        known = self.prior.units.features
        strange = cdist(units.features[:, :INNATE], known[:, :INNATE]).min(axis=1) > _NEW_KIND
        alone = self.prior.count + np.arange(len(units))
        return np.where(strange, alone, nearest_roles(units.weights, self.means))

    def with_switches(self, weights: np.ndarray) -> np.ndarray:
        """Units' own weights (..., 180), followed by those of the role taken in each situation."""
        taken = self.means[self.successors].ravel()  # a block that is never used may hold anything
        blocks = np.broadcast_to(taken, (*weights.shape[:-1], taken.size))
        return np.concatenate([weights, blocks], axis=-1)

    def without_switching(self) -> Self:
        return replace(self, successors=np.full(len(SITUATIONS), STAY))

    def stored(self) -> dict[str, Any]:
        return self.prior.stored() | {"met": self.met, "successors": self.successors}

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], source: object = "the result") -> Self:
        prior = RolePrior.from_stored(content, source)
        met, successors = (np.asarray(content.get(key)) for key in ("met", "successors"))
        fits = met.shape == prior.roles.shape and successors.shape == (len(SITUATIONS),)
        known = np.isin(successors, range(STAY, prior.count)).all()
        if not (fits and known and met.dtype.kind == successors.dtype.kind == "i"):
            raise InputError(f"{source} is damaged: its switches do not fit its roles")
        return cls(prior, met, successors)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the library, whole or not at all."""
        storage.save(Path(path), KIND, FORMAT_VERSION, self.stored())

    @classmethod
    def load(cls, path: str | PathLike[str] = SHIPPED) -> Self:
        """Read a library's file; by default the one that ships."""
        return cls.from_stored(storage.load(Path(path), KIND, FORMAT_VERSION), path)
