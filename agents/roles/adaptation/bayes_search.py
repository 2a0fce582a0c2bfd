"""Bayesian policy search: a Gaussian process over returns, within the roles' own spread."""

import numpy as np
from scipy import linalg, stats
from scipy.spatial.distance import cdist

from agents.roles.library.role_set import RoleSet
from agents.roles.units import NewUnits

_AXES = 12  # directions in which each role's policy may move
_CANDIDATES = 200
_SPREAD = 3.0  # of the candidates, in the role's standard deviations
_SIGNAL, _NOISE = 0.4, 0.3  # standard deviations of a team's mean score, and of one episode's
_RETURN_SCALE = 100.0
_PRIOR_PULL = 0.02  # how much the score expected of a team falls with its log prior density
_STREAK = 6  # this many wins of one team, and three more for each loss, end the search


def gaussian_process(
    known: np.ndarray, values: np.ndarray, wanted: np.ndarray, length: float
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean and deviation at `wanted`, for a zero mean and a squared exponential."""

    def kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return _SIGNAL**2 * np.exp(-0.5 * cdist(first, second, "sqeuclidean") / length**2)

    across = kernel(known, wanted)
    solved = linalg.solve(kernel(known, known) + _NOISE**2 * np.eye(len(known)), across)
    return solved.T @ values, np.sqrt(np.maximum(_SIGNAL**2 - np.sum(across * solved, 0), 1e-12))


class BayesSearch:
    """A team is a point: for each of its roles, an offset along draws from its Gaussian."""

    def __init__(self, role_set: RoleSet, new_units: NewUnits, random: np.random.Generator) -> None:
        roles, self._parts = np.unique(role_set.assign(new_units), return_inverse=True)
        self._centre = role_set.initialize(new_units, random)
        self._random = random
        moves = [role_set.deviations(role, _AXES, random) for role in roles]
        self._moves = np.array(moves) / np.sqrt(_AXES)  # (roles, axes, weights)
        self._point = np.zeros(len(roles) * _AXES)
        self._length = _SPREAD * np.sqrt(len(self._point)) / 1.5
        self._points: list[np.ndarray] = []
        self._scores: list[float] = []
        self._won: list[bool] = []

    def propose(self) -> np.ndarray | None:
        record = [won for won, at in zip(self._won, self._points, strict=True) if at is self._point]
        if sum(record) >= _STREAK + 3 * record.count(False):
            return None
        if record and not record[-1]:
            self._point = self._most_promising()
        return self._team(self._point)

    def tell(self, won: bool, team_return: float) -> None:
        self._points.append(self._point)
        self._won.append(won)
        self._scores.append(won + 0.3 * float(np.tanh(team_return / _RETURN_SCALE)))

    def best(self) -> np.ndarray:
        if not self._points or self.propose() is None:
            return self._team(self._point)
        tried = np.array(self._points)
        return self._team(tried[self._predict(tried)[0].argmax()])

    def _team(self, point: np.ndarray) -> np.ndarray:
        offsets = np.einsum("ra,raw->rw", point.reshape(-1, _AXES), self._moves)
        return self._centre + offsets[self._parts]

    def _predict(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known = np.array(self._points)
        residuals = np.array(self._scores) - _log_prior(known)
        level = residuals.mean()
        mean, deviation = gaussian_process(known, residuals - level, wanted, self._length)
        return mean + level + _log_prior(wanted), deviation

    def _most_promising(self) -> np.ndarray:
        """By expected improvement, among draws from the prior and steps from the leader."""
        tried = np.array(self._points)
        expected = self._predict(tried)[0]
        draws = _SPREAD * self._random.standard_normal((_CANDIDATES, tried.shape[1]))
        draws[::2] = tried[expected.argmax()] + draws[::2] / 2
        mean, deviation = self._predict(draws)
        lead = (mean - expected.max()) / deviation
        return draws[np.argmax(deviation * (lead * stats.norm.cdf(lead) + stats.norm.pdf(lead)))]


def _log_prior(points: np.ndarray) -> np.ndarray:
    return -_PRIOR_PULL * 0.5 * np.sum((points / _SPREAD) ** 2, axis=1)
