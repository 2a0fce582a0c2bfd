"""Roles assigned jointly: a local search over whole assignments, guided by trial episodes."""

from collections import defaultdict

import numpy as np

from agents.roles.library.library import Library
from agents.roles.units import NewUnits

# Beta priors on a win rate, as (wins, losses): the prior's own choice is trusted more.
_FIRST_TEAM, _OTHER_TEAM = (2.0, 0.5), (1.0, 1.0)
_GOOD_ENOUGH = 0.9  # a team whose expected win rate reaches this ends the search
_WORTH_ANOTHER_TRIAL = 0.6
_CURIOSITY = 0.5  # the share of a unit's role chances that ignores its features

Assignment = tuple[int, ...]


class JointRoles:
    """Keeps a team while it wins, and otherwise gives a squad of alike units another role."""

    def __init__(self, library: Library, new_units: NewUnits, random: np.random.Generator) -> None:
        chances = library.chances(new_units.features)
        self._means = library.means
        self._random = random
        self._features = new_units.features
        self._chances = (1 - _CURIOSITY) * chances + _CURIOSITY * _flattened(library.shares)
        self._tried: Assignment = tuple(chances.argmax(axis=1))
        self._records: dict[Assignment, np.ndarray] = defaultdict(lambda: np.array(_OTHER_TEAM))
        self._records[self._tried] = np.array(_FIRST_TEAM)

    def propose(self) -> np.ndarray | None:
        leader = max(self._records, key=self._rate)
        if self._rate(leader) >= _GOOD_ENOUGH:
            return None
        if self._rate(self._tried) < _WORTH_ANOTHER_TRIAL or self._slipping(self._tried):
            self._tried = self._neighbour(leader)
        return self._means[list(self._tried)]

    def tell(self, won: bool, team_return: float) -> None:
        self._records[self._tried][0 if won else 1] += 1

    def best(self) -> np.ndarray:
        return self._means[list(max(self._records, key=self._rate))]

    def _rate(self, team: Assignment) -> float:
        wins, losses = self._records[team]
        return float(wins / (wins + losses))

    def _slipping(self, team: Assignment) -> bool:
        """After a few losses a team cannot become good enough soon, however it began."""
        return bool(self._records[team][1] >= 2.5)

    def _neighbour(self, team: Assignment) -> Assignment:
        roles = np.array(team)
        for _ in range(self._random.geometric(0.5)):
            unit = self._random.integers(len(roles))
            alike = np.linalg.norm(self._features - self._features[unit], axis=1).argsort()
            squad = alike[: self._random.integers(1, max(len(roles) - 1, 2))]
            roles[squad] = self._random.choice(len(self._means), p=self._chances[unit])
        return tuple(roles)


def _flattened(shares: np.ndarray) -> np.ndarray:
    return np.sqrt(shares) / np.sqrt(shares).sum()
