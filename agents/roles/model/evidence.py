"""How much better some roles explain the policies than any single Gaussian does.

If the policies come from one Gaussian, whatever its mean and covariance, the units' places on the
principal axes form an orthonormal frame that is uniformly random. If they come from Gaussian roles,
we model the span of the first axes by a matrix angular central Gaussian density (Chikuse, 1990),
which is exact only if no axis is dropped. The ratio of the two needs no scale and no prior on the
covariance, and its mean is exactly 1 when there are no roles.
"""

from typing import NamedTuple

import numpy as np

from agents.common.jit import kernel, part

MOST_AXES = 12


class Tallies(NamedTuple):
    """Each role's sums over its members' places."""

    counts: np.ndarray  # (roles,)
    sums: np.ndarray  # (roles, axes)
    squares: np.ndarray  # (roles, axes, axes)
    scratch: np.ndarray  # (axes + 1, axes)


def principal_places(policies: np.ndarray) -> np.ndarray:
    """(units, axes) with orthonormal columns. It has no axes if all policies are equal."""
    size = np.abs(policies).max(initial=0) or 1
    places, lengths, _ = np.linalg.svd(policies / size - (policies / size).mean(axis=0), False)
    rank = int(np.sum(lengths > 1e-11 * np.sqrt(policies.size)))
    return places[:, : max(min(rank, len(policies) - 2, MOST_AXES), 0)]


def tally(places: np.ndarray, roles: np.ndarray, room: int) -> Tallies:
    members = np.eye(room)[roles].T
    squares = np.einsum("ru,ua,ub->rab", members, places, places, optimize=True)
    scratch = np.empty((places.shape[1] + 1, places.shape[1]))
    return Tallies(members.sum(axis=1), members @ places, np.ascontiguousarray(squares), scratch)


@kernel
def log_ratio(tallies: Tallies, spreads: np.ndarray) -> float:
    """`spreads` are the variances within each role, as shares of that between the roles' means."""
    counts, sums, squares, scratch = tallies
    axes = sums.shape[1]
    scratch[:] = 0
    units = total = volume = 0.0
    for role in range(len(counts)):
        count, spread = counts[role], spreads[role]
        if count == 0:
            continue
        weight = 1 / (spread / count + 1)
        units += count
        total += weight
        volume += (count - 1) * np.log(spread) + np.log(spread + count)
        for one in range(axes):
            scratch[axes, one] += weight * sums[role, one] / count
            for other in range(one + 1):
                means = sums[role, one] * sums[role, other] / count**2
                within = squares[role, one, other] - count * means
                scratch[one, other] += within / spread + weight * means
    for one in range(axes):
        for other in range(one + 1):
            scratch[one, other] -= scratch[axes, one] * scratch[axes, other] / total
    volume += np.log(total / units)
    return -axes / 2 * volume - (units - 1) / 2 * _log_determinant(scratch, axes)


@part
def _log_determinant(lower: np.ndarray, size: int) -> float:
    """Of a positive definite matrix, given as its lower triangle, which is overwritten."""
    total = 0.0
    for pivot in range(size):
        total += np.log(lower[pivot, pivot])
        for row in range(pivot + 1, size):
            share = lower[row, pivot] / lower[pivot, pivot]
            for column in range(pivot + 1, row + 1):
                lower[row, column] -= share * lower[column, pivot]
    return total


@part
def move(tallies: Tallies, place: np.ndarray, role: int, change: int) -> None:
    """Add a unit to a role (+1), or take it out (-1)."""
    tallies.counts[role] += change
    for one in range(len(place)):
        tallies.sums[role, one] += change * place[one]
        for other in range(len(place)):
            tallies.squares[role, one, other] += change * place[one] * place[other]
