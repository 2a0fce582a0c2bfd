"""The network's inputs for many agents, each with its own number of pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agents.common.jit import kernel


class Packed(NamedTuple):
    """A pair is an agent and one unit that it sees."""

    own: np.ndarray  # (living, columns) float32
    pairs: np.ndarray  # (pairs, columns) float32, agent by agent
    bounds: np.ndarray  # (living + 1,) agent i has the pairs from bounds[i] to bounds[i + 1]
    place: np.ndarray  # (living,) each agent's place among the observers
    own_row: np.ndarray  # (living,)
    target_row: np.ndarray  # (pairs,) or ~row, for a friend that needs no healing and is no target
    moves: np.ndarray  # (living, 8 or 0) int8: the mask of the move actions
    weight: np.ndarray  # (living, 1) float32: what a unit in sight counts for in its sums

    def take(self, agents: np.ndarray) -> "Packed":
        """Some of the living agents, by their indices."""
        bounds, pairs = _pairs_of(self.bounds, agents)
        return Packed(
            self.own.take(agents, 0),
            self.pairs.take(pairs, 0),
            bounds,
            self.place[agents],
            self.own_row[agents],
            self.target_row[pairs],
            self.moves.take(agents, 0),
            self.weight.take(agents, 0),
        )

    @classmethod
    def joined(cls, steps: Sequence["Packed"], observers: int) -> "Packed":
        """Several steps of so many observers each, as if they were one larger batch."""
        shifted = []
        pairs = 0
        for number, step in enumerate(steps):
            bounds = step.bounds[number > 0 :] + pairs
            shifted.append(step._replace(bounds=bounds, place=step.place + number * observers))
            pairs += len(step.pairs)
        return cls(*map(np.concatenate, zip(*shifted, strict=True)))


@kernel(allocates=True)
def _pairs_of(bounds: np.ndarray, agents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The agents' new bounds, and the indices of their pairs."""
    kept = np.zeros(len(agents) + 1, np.int64)
    for index, agent in enumerate(agents):
        kept[index + 1] = kept[index] + bounds[agent + 1] - bounds[agent]
    pairs = np.empty(kept[-1], np.int64)
    for index, agent in enumerate(agents):
        for pair in range(kept[index], kept[index + 1]):
            pairs[pair] = bounds[agent] + pair - kept[index]
    return kept, pairs
