"""The agents climb in turn, until none has moved since the others were settled."""

from collections.abc import Callable, Sequence

import numpy as np

from agents.mces.climb import Climb
from agents.mces.results import Agent, Move, Stage
from agents.mces.rounds import Rounds
from agents.mces.sampler import samplers_for
from agents.mces.sequences import Sequences
from agents.mces.sequential_test import SequentialTest


class TeamClimb:
    """A team of one is a plain climb."""

    def __init__(
        self,
        rounds: Rounds,
        trees: Sequence[Sequences],
        starts: Sequence[np.ndarray],
        test: Callable[[Sequences, float], SequentialTest],
        allowance: float,
        delta: float,
    ) -> None:
        self._trees = trees
        self._starts = starts
        self._policies = [start.copy() for start in starts]
        self._samplers = samplers_for(rounds, trees, self._policies)
        share = delta / len(trees)
        self._climbs = [
            Climb(sampler, test(sampler.tree, share), policy, allowance, share)
            for sampler, policy in zip(self._samplers, self._policies, strict=True)
        ]
        self._earlier: list[Move] = []  # the moves of the turns that are over
        self._agent = 0

    @property
    def current(self) -> Climb:
        return self._climbs[self._agent]

    @property
    def moves(self) -> list[Move]:
        return self._earlier + [move._replace(agent=self._agent) for move in self.current.moves]

    @property
    def stages(self) -> list[Stage]:
        return [stage for climb in self._climbs for stage in climb.stages]

    @property
    def afforded(self) -> bool:
        """Whether the allowance alone decided what is pruned."""
        return all(climb.pruning.regret <= climb.allowance for climb in self._climbs)

    def agents(self) -> list[Agent]:
        parts = zip(self._trees, self._starts, self._climbs, strict=True)
        return [
            Agent(tree, start, climb.policy.copy(), climb.pruning) for tree, start, climb in parts
        ]

    def run(self, rarest: float = 0.0) -> None:
        choosers = [agent for agent, tree in enumerate(self._trees) if tree.neighbours]
        waiting = list(choosers)
        while waiting:
            self._agent = waiting.pop(0)
            self.current.run(rarest)
            if self.current.moves:
                self._earlier, self.current.moves = self.moves, []
                waiting = [agent for agent in choosers if agent != self._agent]
                for agent in waiting:
                    self._climbs[agent].forget()

    def returns(self, episodes: int) -> np.ndarray:
        """Their mean and variance, in fresh episodes."""
        return self._samplers[0].follow(self._policies[0], episodes)[1]
