"""The roles for one kind of battle: a prior over many battles' policies, and its switches."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.optimize import linear_sum_assignment

from agents.common.errors import InputError
from agents.features.units import INNATE
from agents.roles.model.fit import MAX_UNITS
from agents.roles.model.gate import fit_widths
from agents.roles.prior.prior import RolePrior, fit_prior, nearest_roles
from agents.roles.switching import NEVER, STAY, PolicyLayout, stored_situations
from agents.roles.units import NewUnits, Units

HALF_LIFE = 6.0  # battles: later policies began from a better prior, and so ended better
_LEAST_RECENCY = 1e-4  # so that a rare kind of unit still finds its own, however long ago


@dataclass(frozen=True, eq=False)
class RoleSet:
    prior: RolePrior
    met: np.ndarray  # (policies,) how many battles had been met when each was added
    # Those that foretell how many of a team play each role. Without any, a unit starts from its
    # expected policy, so that one poor role cannot take over a library that learns from itself.
    team_widths: np.ndarray | None
    situations: np.ndarray
    successors: np.ndarray  # (situations, roles) the role that each takes then, or STAY

    @classmethod
    def of(cls, prior: RolePrior, met: np.ndarray | None, team_widths: np.ndarray | None) -> Self:
        met = np.zeros(len(prior.units), int) if met is None else met
        return cls(prior, met, team_widths, NEVER, np.zeros((0, prior.count), int))

    @classmethod
    def taught(cls, units: Units, roles: np.ndarray) -> Self:
        """From a teacher's policies, whose roles are meant to differ."""
        team_widths = fit_widths(units.features, roles, units.scenarios, by_team=True)
        return cls.of(RolePrior.of(units, roles), None, team_widths)

    @classmethod
    def learned(cls, units: Units, seed: int, met: np.ndarray | None = None) -> Self:
        """From OLPOMDP's policies.

        With the paper's features the gate reads no starting distance. Its own assignments shape
        what is learned next, so a chance link between distance and role would confirm itself.
        """
        return cls.of(fit_prior(units, seed, reads=None if units.tactical else INNATE), met, None)

    def grown(self, units: Units, met: int, seed: int) -> Self:
        """With more of OLPOMDP's policies, and its roles found anew."""
        met_by_policy = np.append(self.met, np.full(len(units), met))[-MAX_UNITS:]
        return self.learned(
            Units.joined([self.prior.units, units])[-MAX_UNITS:], seed, met_by_policy
        )

    @property
    def layout(self) -> PolicyLayout:
        """Of the weights that `with_switches` gives."""
        return PolicyLayout(self.prior.units.feature_set, self.situations)

    @property
    def own_layout(self) -> PolicyLayout:
        """Of a unit's own weights, without switches."""
        return PolicyLayout(self.prior.units.feature_set)

    @property
    def blended(self) -> bool:
        return self.team_widths is None

    @cached_property
    def recency(self) -> np.ndarray:
        """(policies,): how much each counts."""
        return np.maximum(0.5 ** ((self.met.max() - self.met) / HALF_LIFE), _LEAST_RECENCY)

    @cached_property
    def _membership(self) -> np.ndarray:
        """(policies, roles): each policy's recency, in its role's column."""
        return np.eye(self.prior.count)[self.prior.roles] * self.recency[:, None]

    @cached_property
    def means(self) -> np.ndarray:
        """(roles, weights)."""
        return self._membership.T @ self.prior.units.weights / self._membership.sum(axis=0)[:, None]

    @cached_property
    def popularity(self) -> np.ndarray:
        """How much each role is played."""
        return self._membership.sum(axis=0) / self.recency.sum()

    def probabilities(self, new_units: NewUnits) -> np.ndarray:
        """(units, roles), by the kernel gate."""
        return self.prior.probabilities(new_units.features, weight=self.recency)

    def assign(self, new_units: NewUnits) -> np.ndarray:
        """Jointly: each role gets as many as in like teams, and the likeliest units fill it."""
        probabilities = self.probabilities(new_units)
        expected = self.prior.probabilities(new_units.features, self.team_widths, self.recency).sum(
            axis=0
        )
        counts = np.floor(expected).astype(int)
        counts[
            np.argsort(counts - expected, kind="stable")[: len(probabilities) - counts.sum()]
        ] += 1
        places = np.repeat(np.arange(len(counts)), counts)
        return places[linear_sum_assignment(-np.log(probabilities[:, places]))[1]]

    def playing(self, new_units: NewUnits, roles: np.ndarray) -> np.ndarray:
        """Each unit's weights in the role that it is given."""
        return self._expected(new_units, np.eye(self.prior.count)[roles])

    def initialize(self, new_units: NewUnits, _: np.random.Generator) -> np.ndarray:
        if self.blended:
            return self._expected(new_units, self.probabilities(new_units))
        return self.playing(new_units, self.assign(new_units))

    def initialize_by_lot(self, new_units: NewUnits, random: np.random.Generator) -> np.ndarray:
        """As in the paper, each unit draws its role without regard to the others'."""
        roles = [random.choice(len(own), p=own) for own in self.probabilities(new_units)]
        return self.playing(new_units, np.array(roles))

    def initialize_switching(self, new_units: NewUnits, random: np.random.Generator) -> np.ndarray:
        return self.with_switches(self.initialize(new_units, random))

    def _expected(self, new_units: NewUnits, probabilities: np.ndarray) -> np.ndarray:
        return (
            self.prior.shares(new_units.features, probabilities, self.recency)
            @ self.prior.units.weights
        )

    def deviations(self, role: int, count: int, random: np.random.Generator) -> np.ndarray:
        """Draws of how a policy of this role may differ from its mean, as its members do."""
        own = self.prior.roles == role
        shares = self.recency[own] / self.recency[own].sum()
        mixes = random.standard_normal((count, len(shares))) * np.sqrt(shares)
        return mixes @ self.prior.units.weights[own] - mixes.sum(axis=1)[:, None] * self.means[role]

    def with_switches(self, weights: np.ndarray) -> np.ndarray:
        """Units' own weights, followed by those that they have in each situation."""
        taken = self.successors[:, nearest_roles(weights, self.means)]
        blocks = [np.where(each[..., None] == STAY, weights, self.means[each]) for each in taken]
        return np.concatenate([weights, *blocks], axis=-1)

    def switching(self, situation: np.ndarray, successors: np.ndarray) -> Self:
        """With one more switch, which gives way to the earlier ones."""
        situations = np.concatenate([self.situations, [situation]])
        return replace(
            self, situations=situations, successors=np.vstack([self.successors, successors])
        )

    def without_switching(self) -> Self:
        return self.of(self.prior, self.met, self.team_widths)

    def stored(self) -> dict[str, Any]:
        own = {
            name: vars(self)[name] for name in ("met", "team_widths", "situations", "successors")
        }
        return self.prior.stored() | own

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], source: object = "the result") -> Self:
        prior = RolePrior.from_stored(content, source)
        situations, places = stored_situations(content, source)
        met, successors = (np.asarray(content.get(key)) for key in ("met", "successors"))
        if "situations" not in content:  # format 1: all roles switch alike, and no distance is read
            successors = np.repeat(successors[places, None], prior.count, axis=1)
            widths = np.where(np.arange(len(prior.widths)) < INNATE, prior.widths, np.inf)
            prior = replace(prior, widths=widths)
        fits = met.shape == prior.roles.shape and successors.shape == (len(situations), prior.count)
        known = np.isin(successors, range(STAY, prior.count)).all()
        team_widths = content.get("team_widths")
        if team_widths is not None:
            fits &= np.shape(team_widths) == prior.widths.shape and bool(np.min(team_widths) > 0)
        if not (fits and known and met.dtype.kind == successors.dtype.kind == "i"):
            raise InputError(f"{source} is damaged: its switches do not fit its roles")
        return cls(prior, met, team_widths, situations, successors)
