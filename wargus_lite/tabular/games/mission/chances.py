"""The normative answer: the exact chance of reaching the goal from each point of the path."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.games.mission.rules import Mission, Sector

Situation = tuple[int, int]  # the game's state, and the node of the predator's policy


def path_chances(game: Mission, predator: Controller) -> dict[Sector, list[float]]:
    """For each start of the predator, the chance before each move, given survival until then.

    The list stops at a move that the UAV cannot survive.
    """
    start = game.model.start
    chances = {}
    for state, (_, seen) in zip(start.state.tolist(), start.observations, strict=True):
        alive: dict[Situation, float] = defaultdict(float)
        for node in np.flatnonzero(predator.start):
            alive[state, predator.successor[node, seen]] += predator.start[node]
        survival, success = _fly(game, predator, alive)
        chances[game.layout.places(state)[1]] = [min(success / left, 1.0) for left in survival]
    return chances


def _fly(
    game: Mission, predator: Controller, alive: dict[Situation, float]
) -> tuple[list[float], float]:
    """The chance of being alive before each move, and of arriving."""
    survival = []
    success = 0.0
    for action in game.layout.path_actions():
        if not alive:
            break
        survival.append(float(sum(alive.values())))
        before = alive
        alive = defaultdict(float)
        for situation, chance in before.items():
            for (state, node), share in _moves(game, predator, situation, action):
                if game.infos["won"][state]:
                    success += float(chance * share)
                elif not game.model.terminal[state]:
                    alive[state, node] += chance * share
    return survival, success


def _moves(
    game: Mission, predator: Controller, situation: Situation, action: int
) -> Iterator[tuple[Situation, float]]:
    state, node = situation
    for move in np.flatnonzero(predator.actions[node]).tolist():
        _, (following,), ((_, seen),), _ = game.model.after(state, (action, move))
        yield (following, predator.successor[node, seen]), predator.actions[node, move]
