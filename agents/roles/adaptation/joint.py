"""A local search over a team's whole assignment of roles, guided by trial episodes."""

from collections import defaultdict

import numpy as np

from agents.roles.library.shelf import Shelf
from agents.roles.unit_features import INNATE
from agents.roles.units import NewUnits

# Beta priors on a win rate, as (wins, losses): the prior's own choice is trusted more.
_FIRST_TEAM, _OTHER_TEAM = (2.0, 0.5), (1.0, 1.0)
_GOOD_ENOUGH = 0.9  # a team whose expected win rate reaches this ends the search
_WORTH_ANOTHER_TRIAL = 0.6

Assignment = tuple[int, ...]


class JointRoles:
    """Keeps a team while it wins, and otherwise gives a unit or two another role of their kind."""

    def __init__(self, shelf: Shelf, new_units: NewUnits, random: np.random.Generator) -> None:
        self._shelf = shelf
        self._units = new_units
        self._random = random
        figures = np.where(np.arange(len(shelf.prior.widths)) < INNATE, shelf.prior.widths, np.inf)
        self._chances = shelf.prior.chances(new_units.features, figures)
        self._tried: Assignment = tuple(shelf.assign(new_units))
        self._records: dict[Assignment, np.ndarray] = defaultdict(lambda: np.array(_OTHER_TEAM))
        self._records[self._tried] = np.array(_FIRST_TEAM)

    def propose(self) -> np.ndarray | None:
        leader = max(self._records, key=self._rate)
        if self._rate(leader) >= _GOOD_ENOUGH:
            return None
        if self._rate(self._tried) < _WORTH_ANOTHER_TRIAL or self._slipping(self._tried):
            self._tried = self._neighbour(leader)
        return self._shelf.playing(self._units, np.array(self._tried))

    def tell(self, won: bool, team_return: float) -> None:
        self._records[self._tried][0 if won else 1] += 1

    def best(self) -> np.ndarray:
        return self._shelf.playing(self._units, np.array(max(self._records, key=self._rate)))

    def _rate(self, team: Assignment) -> float:
        wins, losses = self._records[team]
        return float(wins / (wins + losses))

    def _slipping(self, team: Assignment) -> bool:
        """After a few losses a team cannot become good enough soon, however it began."""
        return bool(self._records[team][1] >= 2.5)

    def _neighbour(self, team: Assignment) -> Assignment:
        roles = np.array(team)
        for _ in range(self._random.geometric(0.7)):
            chances = self._chances * (np.arange(self._chances.shape[1]) != roles[:, None]) + 1e-12
            unit, role = divmod(
                self._random.choice(chances.size, p=chances.ravel() / chances.sum()),
                chances.shape[1],
            )
            roles[unit] = role
        return tuple(roles)
