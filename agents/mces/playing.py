"""Playing whole policies, of any kind, and what they earn."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from agents.mces.rounds import Round, Rounds
from agents.mces.sequences import OVER, Memories

Noise = tuple[np.random.Generator, np.ndarray]  # and the rates of random actions, to draw from


class Policies(NamedTuple):
    """By agent: its sequences or nodes, and the action at each."""

    trees: Sequence[Memories]
    policies: Sequence[np.ndarray]


def play_round(
    rounds: Rounds, own: Policies | None, purpose: str, episodes: int, noise: Noise | None = None
) -> tuple[Round, list[list[np.ndarray]]]:
    """Also where each agent was at each step. Without policies, the `noise` decides all."""
    visited: list[list[np.ndarray]] = [[] for _ in rounds.team]

    def act(step: int, heard: np.ndarray, _: np.ndarray) -> np.ndarray:
        actions = []
        for agent, (count, _observations) in enumerate(rounds.team):
            chosen = np.full(len(heard), OVER)
            if own:
                seen = (rounds.own(agent, heard) if len(visited) > 1 else heard).clip(0)
                at = own.trees[agent].children(visited[agent][-1], seen) if step else seen
                visited[agent].append(at)
                chosen = own.policies[agent][at]
            if noise:
                random, rates = noise
                astray = (chosen == OVER) | (
                    random.random(len(heard)) < np.resize(rates, len(heard))
                )
                chosen[astray] = random.integers(count, size=np.count_nonzero(astray))
            actions.append(chosen)
        return rounds.joint(actions) if len(actions) > 1 else actions[0]

    return rounds.play(purpose, episodes, act), visited


class Record(NamedTuple):
    """Policies, and their play in fresh episodes."""

    policies: Policies
    returns: np.ndarray
    visits: list[np.ndarray]  # by agent: the decisions at each sequence or node

    @classmethod
    def of(cls, rounds: Rounds, policies: Policies, purpose: str, episodes: int) -> Self:
        """At least so many episodes, in whole rounds."""
        discounts = rounds.problem.discount ** np.arange(rounds.problem.horizon)
        visits = [np.zeros(len(tree), np.int64) for tree in policies.trees]
        returns: list[np.ndarray] = []
        while not returns or len(returns) * len(returns[0]) < episodes:
            played, visited = play_round(rounds, policies, purpose, 8 * episodes)
            returns.append(discounts @ played.rewards)
            for counts, places in zip(visits, visited, strict=True):
                going = played.heard[: len(places)] != OVER
                counts += np.bincount(np.array(places)[going], minlength=len(counts))
        return cls(policies, np.concatenate(returns), visits)

    @property
    def mean(self) -> float:
        return float(self.returns.mean())

    def lead_over(self, other: "Record") -> float:
        """In standard errors."""
        variance = sum(each.returns.var() / len(each.returns) for each in (self, other))
        return (self.mean - other.mean) / (math.sqrt(variance) + 1e-9 * abs(self.mean) + 1e-300)
