"""The role prior: trained policies, their roles, and the gate that gives a new unit one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from agents.common import storage
from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.features.units import INNATE
from agents.roles.model.fit import MAX_UNITS, comparable, partition
from agents.roles.model.gate import Gate, fit_widths, likeness
from agents.roles.model.partitions import SWEEPS, renumbered
from agents.roles.model.relevance import UnitSample
from agents.roles.prior.wishart import Base, Spread
from agents.roles.units import NewUnits, Units

KIND = "role prior"
FORMAT_VERSION = 2  # in format 1, a role's policy is the same for every unit
_KINSHIP = 0.06  # in scaled figures: a type varies by 0.02, and types lie about 0.3 apart
_MEAN_WEIGHT = 0.01  # κ₀: roles may lie much further apart than the policies within one


@dataclass(frozen=True, eq=False)
class RolePrior:
    """Trained units grouped into roles, from which new units draw theirs. `fit_prior` makes one.

    Attributes:
        units: The trained units.
        roles: Each one's, numbered from 0 in the order of their first members.
        widths: The gate's φ for each unit feature; infinite for one that it does not read.
        base: The Gaussian-Wishart prior of a role's policies.
        kinship: The width within which a role's member counts as a new unit's like.
        options: The battle's options that all its teams learned under.
        battles: What they learned on, as far as that is known.
    """

    units: Units
    roles: np.ndarray
    widths: np.ndarray
    base: Base
    kinship: float | None = _KINSHIP
    options: Mapping[str, Any] = field(default_factory=dict)
    battles: Sequence[BattleDescription] = ()

    @classmethod
    def of(cls, units: Units, roles: np.ndarray, reads: int | None = None) -> Self:
        """Around roles that are known. The gate `reads` so many features, or all."""
        widths = np.full(units.features.shape[1], np.inf)
        widths[:reads] = fit_widths(units.features[:, :reads], roles, units.scenarios)
        size = units.weights.shape[1]
        draft = cls(units, roles, widths, Base(1.0, _MEAN_WEIGHT, float(size)))
        shares = draft.shares(units.features, np.eye(draft.count)[roles])
        residual = np.eye(len(units)) - shares
        variance = np.sum((residual @ units.weights) ** 2) / size / max(np.sum(residual**2), 1e-20)
        return cls(units, roles, widths, draft.base._replace(variance=max(float(variance), 1e-8)))

    @property
    def count(self) -> int:
        return int(self.roles.max()) + 1

    @cached_property
    def means(self) -> np.ndarray:
        """(roles, weights)."""
        return np.array([self.members(role).weights.mean(axis=0) for role in range(self.count)])

    def members(self, role: int) -> Units:
        return self.units[self.roles == role]

    def probabilities(
        self, features: np.ndarray, widths: Any = None, weight: Any = 1.0
    ) -> np.ndarray:
        """(units, roles): P(c | f, φ) over the existing roles, with its own or other `widths`.

        `weight` says how much each known policy counts.
        """
        widths = np.broadcast_to(self.widths if widths is None else widths, self.widths.shape)
        gate = Gate(self.units.features, self.roles, widths)
        return gate.probabilities(features[:, : len(widths)], weight)

    def shares(
        self, features: np.ndarray, probabilities: np.ndarray, weight: Any = 1.0
    ) -> np.ndarray:
        """(units, known policies): what each new unit's policy is a mean of.

        Within a role the members of like figures count. So where the policies are too few to show
        that two kinds of unit differ, neither is given the other's.
        """
        widths = np.full(INNATE, self.kinship or np.inf)
        kin = likeness(features[:, :INNATE], self.units.features[:, :INNATE], widths, weight)
        return kin * (probabilities / (kin @ np.eye(self.count)[self.roles]))[:, self.roles]

    def draw(
        self, new_units: NewUnits, random: np.random.Generator, gated: bool = True
    ) -> np.ndarray:
        """A role for each new unit, then a policy from that role's Gaussian.

        Unless `gated`, the unit's features count for nothing, and a role is drawn by its size.
        """
        features = new_units.features
        probabilities = self.probabilities(features, None if gated else np.inf)
        roles = [random.choice(self.count, p=own) for own in probabilities]
        centres = self.means[roles]
        if gated and self.kinship:
            # A role's mean is uncertain, so the unit's expected policy counts as one more member.
            sizes = np.bincount(self.roles)[roles, None]
            mixed = (sizes * np.eye(self.count)[roles] + probabilities) / (sizes + 1)
            centres = self.shares(features, mixed) @ self.units.weights
        return centres + np.array([self._spreads[role].draw(random) for role in roles])

    @cached_property
    def _spreads(self) -> list[Spread]:
        policies = self.units.weights - self.units.weights.mean(axis=0)
        return [Spread(self.base, policies[self.roles == role]) for role in range(self.count)]

    def stored(self) -> dict[str, Any]:
        state = {"roles": self.roles, "widths": self.widths, "base": np.array(self.base)}
        origin = {
            "options": dict(self.options),
            "battles": [each.stored() for each in self.battles],
        }
        return self.units.stored() | state | origin | {"kinship": self.kinship}

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], source: object = "the result") -> Self:
        units = Units.from_stored(content, source)
        roles, widths, base = (np.asarray(content.get(key)) for key in ("roles", "widths", "base"))
        kinship = content.get("kinship")
        scales = (widths, units.features.shape[1]), (base, len(Base._fields))
        if not (
            all(x.shape == (size,) and x.dtype.kind == "f" and x.min() > 0 for x, size in scales)
            and roles.shape == (len(units),)
            and np.array_equal(roles, renumbered(roles))
            and isinstance(kinship, float | None)
        ):
            raise InputError(f"{source} is damaged: its roles do not fit its policies")
        options = content.get("options", {})
        battles = [
            BattleDescription.from_stored(each, source) for each in content.get("battles", ())
        ]
        return cls(
            units, roles.astype(int), widths, Base(*base.tolist()), kinship, options, battles
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the prior, whole or not at all."""
        storage.save(Path(path), KIND, FORMAT_VERSION, self.stored())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a prior's file."""
        return cls.from_stored(storage.load(Path(path), KIND, FORMAT_VERSION), path)


def fit_prior(
    units: Units, seed: int = 0, sweeps: int = SWEEPS, reads: int | None = None
) -> RolePrior:
    """Find the units' roles as `fit_roles` does, and the gate that predicts them.

    Args:
        units: Trained units, such as `Team.units`, or several teams' from `Units.joined`.
        seed: For the sampler.
        sweeps: Of Gibbs sampling, in each chain.
        reads: How many of the units' first features the gate reads. By default all.

    Returns:
        The prior.
    """
    if len(units) > MAX_UNITS:
        raise InputError(f"{len(units):,} policies are too many; the limit is {MAX_UNITS:,}")
    random = np.random.default_rng(seed)
    sample = UnitSample.of(units.features[:, :reads], random)
    policies = comparable(units.weights, units.feature_set)
    roles, _ = partition(policies, sample, random, sweeps)
    return RolePrior.of(units, roles, reads)


def nearest_roles(weights: np.ndarray, means: np.ndarray) -> np.ndarray:
    """For weights of shape (..., any), the number of the nearest mean."""
    return (np.sum(means**2, axis=1) - 2 * weights @ means.T).argmin(axis=-1)
