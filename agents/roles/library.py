"""A role library: a prior over the policies of many battles, in which recent ones count most."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from agents.evaluation import storage
from agents.roles import sampler
from agents.roles.gate import likeness
from agents.roles.prior import MAX_POLICIES, RolePrior, fit_prior, nearest_roles
from agents.roles.switching import SITUATIONS, STAY
from agents.roles.team import Recruits, Units
from agents.roles.unit_features import INNATE

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "data" / "library.npz"
HALF_LIFE = 6.0  # battles: later policies began from a better prior, and so ended better
_LEAST_STANDING = 1e-4  # so that a rare kind of unit still finds its own, however long ago
_SWEEPS = 2
_NEW_KIND = 0.2  # in scaled figures; a footman and an archer lie about 0.3 apart


@dataclass(frozen=True, eq=False)
class Library:
    prior: RolePrior
    met: np.ndarray  # (policies,) how many battles had been met when each was added
    successors: np.ndarray  # (SITUATIONS,) the role that every unit takes in each, or STAY

    @classmethod
    def founded_on(cls, prior: RolePrior) -> Self:
        return cls(prior, np.zeros(len(prior.units), int), np.full(len(SITUATIONS), STAY))

    @cached_property
    def standing(self) -> np.ndarray:
        return np.maximum(0.5 ** ((self.met.max() - self.met) / HALF_LIFE), _LEAST_STANDING)

    @cached_property
    def _membership(self) -> np.ndarray:
        """(policies, roles): each policy's standing, in its role's column."""
        return np.eye(self.prior.count)[self.prior.roles] * self.standing[:, None]

    @cached_property
    def means(self) -> np.ndarray:
        """(roles, 180)."""
        return self._membership.T @ self.prior.units.weights / self._membership.sum(axis=0)[:, None]

    @cached_property
    def shares(self) -> np.ndarray:
        """How much each role is played."""
        return self._membership.sum(axis=0) / self.standing.sum()

    def chances(self, features: np.ndarray) -> np.ndarray:
        """(units, roles), by the kernel gate on the units' own figures.

        Starting distances are left out. A library learns from its own assignments, so a chance
        link between distance and role would confirm itself for ever.
        """
        known, widths = self.prior.units.features, self.prior.state.widths
        gate = likeness(features[:, :INNATE], known[:, :INNATE], widths[:INNATE])
        masses = gate @ self._membership
        return masses / masses.sum(axis=1, keepdims=True)

    def likeliest(self, recruits: Recruits) -> np.ndarray:
        return self.chances(recruits.features).argmax(axis=1)

    def start(self, recruits: Recruits, _: np.random.Generator) -> np.ndarray:
        """Each recruit's expected policy, so that one poor role cannot take over the library."""
        return self.chances(recruits.features) @ self.means

    def grown(self, units: Units, met: int, seed: int) -> Self:
        """With more policies. The chain goes on from where it was, so roles can split or merge."""
        old = self.prior
        roles = np.append(old.roles, self._seats(units))[-MAX_POLICIES:]
        base = old.state.base._replace(strength=sampler.strength_for(len(roles)))
        start = old.state._replace(roles=sampler.renumbered(roles), base=base)
        prior = fit_prior(Units.joined([old.units, units])[-MAX_POLICIES:], seed, _SWEEPS, start)
        met_by_policy = np.append(self.met, np.full(len(units), met))[-MAX_POLICIES:]
        return type(self)(prior, met_by_policy, np.full(len(SITUATIONS), STAY))

    def _seats(self, units: Units) -> np.ndarray:
        """Where the chain starts newcomers: in the nearest role or, if of a new kind, alone.

        Several of a new kind, seated in one old role, would stretch it and keep each other there.
        """
        known = self.prior.units.features
        strange = cdist(units.features[:, :INNATE], known[:, :INNATE]).min(axis=1) > _NEW_KIND
        alone = self.prior.count + np.arange(len(units))
        return np.where(strange, alone, nearest_roles(units.weights, self.means))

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
            raise ValueError(f"{source} is damaged: its switches do not fit its roles")
        return cls(prior, met, successors)

    def save(self, path: Path) -> None:
        storage.save(path, "role library", FORMAT_VERSION, self.stored())

    @classmethod
    def load(cls, path: Path = SHIPPED) -> Self:
        return cls.from_stored(storage.load(path, "role library", FORMAT_VERSION), path)
