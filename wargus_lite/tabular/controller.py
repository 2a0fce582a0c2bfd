"""Policies as finite-state controllers, which the engine and the exact solvers both run."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from wargus_lite.common.errors import InputError

Memory = TypeVar("Memory", bound=Hashable)
MAX_NODES = 1_000_000


@dataclass(frozen=True, eq=False)
class Controller:
    """A policy with finite memory, such as an opponent follows. See `from_rule` and `mixture`.

    Draws a first node, acts by its node, and moves to another on each observation.

    The blank observation at a reset leaves the node as it is.
    """

    start: np.ndarray  # (nodes,) probabilities
    actions: np.ndarray  # (nodes, actions) probabilities
    successor: np.ndarray  # (nodes, observations) nodes

    def __post_init__(self) -> None:
        nodes = len(self.start)
        shapes = self.start.shape, self.actions.shape[:-1], self.successor.shape[:-1]
        if set(shapes) != {(nodes,)}:
            raise InputError("a controller's start, actions and successor need one row a node")
        for chances in self.start, self.actions:
            if not ((chances >= 0).all() and np.allclose(chances.sum(axis=-1), 1, 0, 1e-9)):
                raise InputError("a controller's probabilities must be from 0 up and sum to 1")
        successor = self.successor
        if successor.dtype.kind != "i" or successor.min() < 0 or successor.max() >= nodes:
            raise InputError("a controller's successors must be the numbers of its nodes")

    def check_fit(self, actions: int, observations: int) -> None:
        found = self.actions.shape[1], self.successor.shape[1]
        if found != (actions, observations):
            raise InputError(
                f"the policy has {found[0]} actions and {found[1]} observations, "
                f"but its agent has {actions} and {observations}"
            )

    @classmethod
    def blind(cls, chances: ArrayLike, observations: int) -> Self:
        """Draws every action from the same distribution."""
        return cls(np.ones(1), np.array([chances], float), np.zeros((1, observations), np.int64))

    @classmethod
    def from_rule(
        cls,
        memory: Memory,
        act: Callable[[Memory], int | Sequence[float]],
        update: Callable[[Memory, int], Memory],
        actions: int,
        observations: int,
    ) -> Self:
        """Tabulate a rule from its first memory. `act` gives an action or the chance of each."""
        memories = [memory]
        nodes = {memory: 0}
        successor = []
        for current in memories:
            following = [update(current, observation) for observation in range(observations)]
            for new in following:
                if new not in nodes:
                    nodes[new] = len(memories)
                    memories.append(new)
            successor.append([nodes[new] for new in following])
            if len(memories) > MAX_NODES:
                raise InputError(f"the rule has more than {MAX_NODES:,} memories")
        certain = np.eye(actions)
        choices = map(np.asarray, map(act, memories))
        chances = [choice if choice.ndim else certain[choice] for choice in choices]
        return cls(np.eye(1, len(nodes))[0], np.array(chances, float), np.array(successor))

    @classmethod
    def together(cls, parts: Sequence["Controller"]) -> Self:
        """Several agents as one, each following its own part. The last one's counts fastest."""
        start, actions, successor = np.ones(1), np.ones((1, 1)), np.zeros((1, 1), np.int64)
        for part in parts:
            nodes, observations = part.successor.shape
            if (
                len(start) * nodes > MAX_NODES
                or successor.size * part.successor.size > 20 * MAX_NODES
            ):
                raise InputError(f"together these policies have more than {MAX_NODES:,} memories")
            start, actions = np.kron(start, part.start), np.kron(actions, part.actions)
            pairs = successor[:, None, :, None] * nodes + part.successor[:, None]
            successor = pairs.reshape(len(start), successor.shape[1] * observations)
        return cls(start, actions, successor)

    @classmethod
    def mixture(cls, parts: Sequence["Controller"], weights: ArrayLike | None = None) -> Self:
        """Follows one of `parts`, drawn anew for each episode; by default all are as likely."""
        shares = np.ones(len(parts)) if weights is None else np.asarray(weights, float)
        offsets = np.cumsum([0, *(len(part.start) for part in parts)])[:-1]
        starts = [part.start * share for part, share in zip(parts, shares, strict=True)]
        return cls(
            np.concatenate(starts) / shares.sum(),
            np.concatenate([part.actions for part in parts]),
            np.concatenate([part.successor + at for part, at in zip(parts, offsets, strict=True)]),
        )
