"""Gibbs sampling of the roles under a Dirichlet process, on a given number of principal axes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.special import gammaln, logsumexp

from agents.common.jit import kernel
from agents.roles.model.evidence import Tallies, log_ratio, move, tally

MOST_ROLES = 24
# A role's spread is a level that all share, times a factor of its own.
_LEVELS = 10.0 ** np.arange(-6, 0.1, 0.5)
_LEVEL_PRIOR = np.log(np.where(_LEVELS < 5e-5, 0.25, 1) / np.where(_LEVELS < 5e-5, 0.25, 1).sum())
_FACTORS = 2.0 ** np.arange(-10, 11)
_FACTOR_PRIOR = np.log(np.where(_FACTORS == 1, 0.8, 0.2 / (len(_FACTORS) - 1)))
SWEEPS = 4


class Candidate(NamedTuple):
    roles: np.ndarray
    log_ratio: float  # with the prior on the spreads and on the number of axes


def log_chinese_restaurant(roles: np.ndarray) -> float:
    """The Dirichlet process's prior of a partition, with α = 1."""
    return float(gammaln(np.bincount(roles)).sum() - gammaln(len(roles) + 1))


def renumbered(roles: np.ndarray) -> np.ndarray:
    """The same partition, with roles numbered in the order of their first members."""
    _, first, inverse = np.unique(roles, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def candidates(
    places: np.ndarray, random: np.random.Generator, sweeps: int = SWEEPS
) -> Iterator[Candidate]:
    """The best sample on the first axis, on the first two, and so on."""
    earlier: list[np.ndarray] = []
    for axes in range(1, places.shape[1] + 1):
        own = np.ascontiguousarray(places[:, :axes])
        tree = ward(own)
        counts = {min(count, len(own) - 1) for count in (axes + 1, axes + 2)}
        starts = [renumbered(fcluster(tree, count, "maxclust")) for count in sorted(counts)]
        best = max((_scored(own, roles) for roles in starts + earlier), key=_merit)
        sample, spreads = best
        for _ in range(sweeps):
            roles = sample.roles.copy()
            order, draws = random.permutation(len(roles)), random.random(len(roles))
            sweep(own, roles, tally(own, roles, MOST_ROLES), spreads, order, draws)
            if not np.array_equal(roles := renumbered(roles), sample.roles):
                sample, spreads = _scored(own, roles)
                best = max(best, (sample, spreads), key=_merit)
        if not any(np.array_equal(best[0].roles, roles) for roles in earlier):
            earlier.append(best[0].roles)
        yield best[0]


def _merit(scored: tuple[Candidate, np.ndarray]) -> float:
    return scored[0].log_ratio + log_chinese_restaurant(scored[0].roles)


def _scored(places: np.ndarray, roles: np.ndarray) -> tuple[Candidate, np.ndarray]:
    """Summed over the levels, at the best factors; so never more than the full evidence."""
    count = roles.max() + 1
    tallies = tally(places, roles, count)
    chosen = np.full(count, _FACTOR_PRIOR.argmax())

    def by_level() -> np.ndarray:
        return _LEVEL_PRIOR + [log_ratio(tallies, level * _FACTORS[chosen]) for level in _LEVELS]

    level = _LEVELS[by_level().argmax()]
    for role in np.flatnonzero(tallies.counts > 1):
        trials = np.tile(chosen, (len(_FACTORS), 1))
        trials[:, role] = range(len(_FACTORS))
        chosen[role] = np.argmax(
            _FACTOR_PRIOR + [log_ratio(tallies, level * _FACTORS[t]) for t in trials]
        )
    # K roles mostly differ along K - 1 axes.
    axes = np.log(0.8 if places.shape[1] == count - 1 else 0.2 / 12)
    total = logsumexp(by_level()) + _FACTOR_PRIOR[chosen].sum() + axes
    spreads = np.append(level * _FACTORS[chosen], np.full(MOST_ROLES - count, level))
    return Candidate(roles, float(total)), spreads


@kernel(allocates=True)
def sweep(
    places: np.ndarray,
    roles: np.ndarray,
    tallies: Tallies,
    spreads: np.ndarray,
    order: np.ndarray,
    draws: np.ndarray,
) -> None:
    """Redraw each unit's role, given all the others."""
    for unit in order:
        move(tallies, places[unit], roles[unit], -1)
        logs = np.full(len(spreads), -np.inf)
        fresh = roles[unit] if tallies.counts[roles[unit]] == 0 else tallies.counts.argmin()
        for role in range(len(spreads)):
            if tallies.counts[role] or role == fresh:
                size = max(tallies.counts[role], 1)
                move(tallies, places[unit], role, +1)
                logs[role] = np.log(size) + log_ratio(tallies, spreads)
                move(tallies, places[unit], role, -1)
        totals = np.exp(logs - logs.max()).cumsum()
        roles[unit] = np.searchsorted(totals, draws[unit] * totals[-1], side="right")
        move(tallies, places[unit], roles[unit], +1)
