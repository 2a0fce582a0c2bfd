"""Choosing a team for each new battle by trying some out."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from agents.evaluation.seeds import derive
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.role_set import RoleSet


class Search(Protocol):
    """Proposes weights (units, any) for one battle's living units."""

    def propose(self) -> np.ndarray | None:
        """The next team to try, or None when it has seen enough."""

    def tell(self, won: bool, team_return: float) -> None: ...

    def best(self) -> np.ndarray: ...


def run_trials(
    battles: BattleSet, searches: Sequence[Search], budget: int, seed: int, switching: RoleSet
) -> tuple[np.ndarray, np.ndarray]:
    """Each battle's chosen weights, and how many episodes it took."""
    shape = len(searches), battles.agents, switching.means.shape[1]
    weights = np.zeros(shape)
    used = np.zeros(len(searches), int)
    places = [own for _, own in battles.new_units]
    active = list(range(len(searches)))
    busy = battles
    for episode in range(budget):
        proposals = {row: team for row in active if (team := searches[row].propose()) is not None}
        if not proposals:
            break
        if len(proposals) < len(active):
            active = list(proposals)
            busy = battles.only(list(proposals))
        for row, team in proposals.items():
            weights[row, places[row]] = team
        outcomes = busy.play_switching(weights[active], derive(seed, "trial", episode), switching)
        for row, won, team_return in zip(active, outcomes.won, outcomes.returns, strict=True):
            searches[row].tell(bool(won), float(team_return))
        used[active] += 1
    for row, search in enumerate(searches):
        weights[row, places[row]] = search.best()
    return weights, used
