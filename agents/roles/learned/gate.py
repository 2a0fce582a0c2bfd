"""Which units take which roles."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from agents.features.duties import DUTIES, NEAREST
from agents.features.units import INNATE
from agents.roles.learned.traits import Survey
from agents.roles.model.gate import Gate, likeness

_KIND_WIDTH = np.full(INNATE, 0.01)
_MOST_SPREADS = 3  # so that a trait far beyond those of training does not decide alone
_NEVER = -1e3  # the logit of a role that was dropped


class Noise(NamedTuple):
    """What is added to the logits, to try other divisions."""

    shares: np.ndarray  # (viewers, kinds, roles), the same for the units of a kind
    units: np.ndarray  # (viewers, agents, roles), which changes who takes a role, not how many


class Division(NamedTuple):
    """An entry for each observer."""

    kind: np.ndarray
    role: np.ndarray
    scaled: np.ndarray  # its traits, in spreads from its kind's mean


@dataclass(frozen=True, eq=False)
class RoleGate:
    """A unit belongs to the kind whose figures are nearest its own. A kind has a `Gate`.

    That gate knows one typical unit for each role, which makes its logits linear in the traits.

    Attributes:
        roles: (roles, 2) each one's duty, and which of several such things it serves.
        means: (kinds, traits) in the training battles.
        spreads: (kinds, traits) likewise.
        slopes: (kinds, roles, traits) of the logits, for each spread.
        biases: (kinds, roles) the logits of a kind's mean unit.
        kept: (kinds, roles) False once a role has been dropped for a kind.
        pooled: Whether it sees what any unit of the team sees. Otherwise each unit divides the
            teammates that it sees by itself, and takes its own part.
        team_size: The largest team that it saw in training. To a unit of a larger one, each unit
            in sight counts for less, so that the network's sums stay in the range that it knows.
    """

    roles: np.ndarray
    means: np.ndarray
    spreads: np.ndarray
    slopes: np.ndarray
    biases: np.ndarray
    kept: np.ndarray
    pooled: bool
    team_size: int

    @property
    def names(self) -> list[str]:
        """Each role's: its anchor."""
        return [DUTIES[duty] + f" {n + 1}" * (n != NEAREST) for duty, n in self.roles.tolist()]

    def kind_of(self, traits: np.ndarray) -> np.ndarray:
        """The kind of each unit, from its row of traits."""
        return likeness(traits[:, :INNATE], self.means[:, :INNATE], _KIND_WIDTH).argmax(axis=1)

    def scaled(self, traits: np.ndarray, kinds: Any) -> np.ndarray:
        """In spreads from the means of these kinds."""
        scaled = (traits - self.means[kinds]) / self.spreads[kinds]
        return scaled.clip(-_MOST_SPREADS, _MOST_SPREADS)

    def divide(self, survey: Survey, noise: Noise | None = None) -> Division:
        """A kind's units divide as the sums of their probabilities do, and the fittest fill each
        role. Separate draws would often leave a role empty."""
        traits, mates = survey.traits, survey.mates
        kinds, roles = np.full(mates.shape, -1), np.zeros(mates.shape, np.int64)
        kinds[mates] = self.kind_of(traits[mates])
        scaled = self.scaled(traits, kinds)
        for kind in np.unique(kinds[mates]):
            members = kinds == kind
            logits = np.zeros((*mates.shape, len(self.roles)))
            logits[members] = self._logits(kind, scaled[members])
            tried = logits + noise.shares[:, kind, None] if noise else logits
            counts = _rounded((softmax(tried, axis=-1) * members[..., None]).sum(axis=1))
            fitness = logits + noise.units if noise else logits
            roles = np.where(members, counts.argmax(axis=1)[:, None], roles)
            for viewer in np.flatnonzero(np.count_nonzero(counts, axis=1) > 1):
                places = np.arange(len(self.roles)).repeat(counts[viewer])
                fits = fitness[viewer, members[viewer]][:, places]
                roles[viewer, members[viewer]] = places[linear_sum_assignment(fits, True)[1]]
        return Division(*map(survey.own, (kinds, roles, scaled)))

    def _logits(self, kind: int, scaled: np.ndarray) -> np.ndarray:
        typical = self.slopes[kind]
        gate = Gate(typical, np.arange(len(typical)), np.ones(typical.shape[1]))
        sizes = softmax(self.biases[kind] + np.square(typical).sum(axis=1) / 2) + 1e-100
        chances = gate.probabilities(scaled, sizes * self.kept[kind])
        return np.where(self.kept[kind], np.log(chances + 1e-200), _NEVER)

    def arrays(self) -> dict[str, Any]:
        """To be stored."""
        return {f"gate/{each.name}": np.asarray(getattr(self, each.name)) for each in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        *tables, pooled, size = (arrays[f"gate/{each.name}"] for each in fields(cls))
        return cls(*tables, bool(pooled), int(size))  # type: ignore[call-arg]


def _rounded(shares: np.ndarray) -> np.ndarray:
    """Whole numbers with the same sum in each row, by the largest remainders."""
    counts = np.floor(shares)
    left = np.rint(shares.sum(axis=1) - counts.sum(axis=1))
    order = np.argsort(counts - shares, axis=1, kind="stable").argsort(axis=1)
    return (counts + (order < left[:, None])).astype(np.int64)
