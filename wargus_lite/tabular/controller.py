"""The one policy type of the finite games: a graph of nodes, which may have cycles."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from wargus_lite.common.errors import InputError

Memory = TypeVar("Memory", bound=Hashable)
MAX_NODES, MAX_EDGES = 1_000_000, 20_000_000


@dataclass(frozen=True, eq=False)
class SparseSuccessors:
    """A (nodes, observations) table too large to lay out: some edges, and defaults for the rest."""

    edges: np.ndarray  # (edges, 3): a node, an observation, and the node that follows
    defaults: np.ndarray  # (rows, observations)
    default_row: np.ndarray  # (nodes,)

    def __post_init__(self) -> None:
        nodes, observations = self.shape
        _check_numbers(self.edges, (nodes, observations, nodes))
        _check_numbers(self.defaults, nodes)
        _check_numbers(self.default_row, len(self.defaults))

    @property
    def shape(self) -> tuple[int, int]:
        [nodes], (_, observations) = self.default_row.shape, self.defaults.shape
        return nodes, observations

    @cached_property
    def listed(self) -> list[dict[int, int]]:
        """Each node's edges, by observation."""
        listed: list[dict[int, int]] = [{} for _ in self.default_row]
        for node, observation, following in self.edges.tolist():
            listed[node][observation] = following
        return listed

    def __getitem__(self, place: tuple[Any, Any]) -> Any:
        node, observation = place
        found = self.listed[node].get(observation)
        return self.defaults[self.default_row[node], observation] if found is None else found

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if self.shape[0] * self.shape[1] > MAX_EDGES:
            raise InputError(f"a table of the policy would pass the limit of {MAX_EDGES:,} entries")
        table = self.defaults[self.default_row]
        table[self.edges[:, 0], self.edges[:, 1]] = self.edges[:, 2]
        return table


@dataclass(frozen=True, eq=False)
class Controller:
    """A policy with finite memory: what opponents follow, the solvers return, and files hold.

    It draws a first node, acts by its node, and moves to another on each observation. The blank
    observation at a reset leaves the node as it is. See `from_rule` and `mixture`.

    Attributes:
        start: (nodes,) The probability of beginning at each node.
        actions: (nodes, actions) The probability of each action at each node.
        successor: (nodes, observations) The node that follows.
    """

    start: np.ndarray
    actions: np.ndarray
    successor: np.ndarray | SparseSuccessors

    def __post_init__(self) -> None:
        nodes = len(self.start)
        shapes = self.start.shape, self.actions.shape[:-1], self.successor.shape[:-1]
        if set(shapes) != {(nodes,)}:
            raise InputError("a controller's start, actions and successor need one row a node")
        for probs in self.start, self.actions:
            if not ((probs >= 0).all() and (abs(probs.sum(axis=-1) - 1) <= 1e-9).all()):
                raise InputError("a controller's probabilities must be from 0 up and sum to 1")
        if isinstance(self.successor, np.ndarray):
            _check_numbers(self.successor, nodes)

    def check_fit(self, actions: int, observations: int) -> None:
        found = self.actions.shape[1], self.successor.shape[1]
        if found != (actions, observations):
            raise InputError(
                f"the policy has {found[0]} actions and {found[1]} observations, "
                f"but its agent has {actions} and {observations}"
            )

    def controller(self, actions: int, observations: int) -> "Controller":
        """As `dense`, for an agent that must have so many actions and observations."""
        self.check_fit(actions, observations)
        return self.dense()

    def dense(self) -> "Controller":
        """The same, with `successor` as a plain array."""
        if isinstance(self.successor, np.ndarray):
            return self
        return Controller(self.start, self.actions, np.asarray(self.successor))

    def sparse(self) -> SparseSuccessors:
        """Its successors as edges. Those of a plain array are all listed."""
        if isinstance(table := self.successor, SparseSuccessors):
            return table
        edges = np.column_stack([*np.indices(table.shape).reshape(2, -1), table.ravel()])
        return SparseSuccessors(edges, table[:1], np.zeros(len(table), np.int64))

    @cached_property
    def choices(self) -> tuple[int, np.ndarray]:
        """A deterministic controller's first node, and each node's action."""
        if np.count_nonzero(self.start) + np.count_nonzero(self.actions) > 1 + len(self.start):
            raise InputError("only a deterministic controller can be saved, drawn or be a player")
        return int(self.start.argmax()), self.actions.argmax(axis=1)

    def graph(self) -> dict[str, Any]:
        """A deterministic controller as plain arrays, as files hold it and searches return it."""
        (start, actions), sparse = self.choices, self.sparse()
        tables = {key: getattr(sparse, key) for key in ("edges", "defaults", "default_row")}
        return {"start": start, "actions": actions, **tables}

    @classmethod
    def from_graph(cls, graph: Mapping[str, Any], actions: int, observations: int) -> Self:
        """The inverse of `graph`, for an agent with so many actions and observations."""
        edges = np.asarray(graph["edges"]) if len(graph["edges"]) else np.zeros((0, 3), np.int64)
        defaults = np.asarray(graph["defaults"]), np.asarray(graph["default_row"])
        successor = SparseSuccessors(edges.reshape(len(edges), 3), *defaults)
        controller = cls.deterministic(graph["start"], graph["actions"], successor, actions)
        controller.check_fit(actions, observations)
        return controller

    @classmethod
    def deterministic(
        cls, start: int, chosen: ArrayLike, successor: np.ndarray | SparseSuccessors, actions: int
    ) -> Self:
        """Begins at the node `start`, and takes each node's `chosen` one of so many actions."""
        chosen = np.asarray(chosen)
        _check_numbers(chosen, actions)
        certain = chosen.reshape(len(chosen), 1) == np.arange(actions)
        return cls(np.eye(1, len(chosen), start)[0], certain.astype(float), successor)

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
        probs = [choice if choice.ndim else certain[choice] for choice in choices]
        return cls(np.eye(1, len(nodes))[0], np.array(probs, float), np.array(successor))

    @classmethod
    def together(cls, parts: Sequence["Controller"]) -> Self:
        """Several agents as one, each following its own part. The last one's counts fastest."""
        start, actions, successor = np.ones(1), np.ones((1, 1)), np.zeros((1, 1), np.int64)
        for part in parts:
            nodes, observations = part.successor.shape
            if len(start) * nodes > MAX_NODES or successor.size * nodes * observations > MAX_EDGES:
                raise InputError(f"together these policies have more than {MAX_NODES:,} memories")
            start, actions = np.kron(start, part.start), np.kron(actions, part.actions)
            pairs = successor[:, None, :, None] * nodes + np.asarray(part.successor)[:, None]
            successor = pairs.reshape(len(start), successor.shape[1] * observations)
        return cls(start, actions, successor)

    @classmethod
    def mixture(cls, parts: Sequence["Controller"], weights: ArrayLike | None = None) -> Self:
        """Follows one of `parts`, drawn anew for each episode; by default all are as likely."""
        shares = np.ones(len(parts)) if weights is None else np.asarray(weights, float)
        offsets = np.cumsum([0, *(len(part.start) for part in parts)])[:-1]
        starts = [part.start * share for part, share in zip(parts, shares, strict=True)]
        successors = [np.add(part.successor, at) for part, at in zip(parts, offsets, strict=True)]
        actions = np.concatenate([part.actions for part in parts])
        return cls(np.concatenate(starts) / shares.sum(), actions, np.concatenate(successors))


class Player:
    """Plays one agent's policy: `reset()` before an episode, then a call with each observation."""

    def __init__(self, policy: Controller, blank_start: bool) -> None:
        self._start, self._actions = policy.choices
        self._successor = policy.successor
        self._observations = range(policy.successor.shape[1])
        self._blank_start = blank_start
        self.reset()

    def reset(self) -> None:
        self._node, self._blank = self._start, self._blank_start

    def __call__(self, observation: int) -> int:
        seen = int(observation)
        moves = not self._blank and seen in self._observations
        self._node = self._successor[self._node, seen] if moves else self._start
        self._blank = False
        return self._actions.item(self._node)


def _check_numbers(numbers: np.ndarray, counts: ArrayLike) -> None:
    # Compiled code indexes with these unchecked.
    if numbers.dtype.kind != "i" or (numbers < 0).any() or (numbers >= np.asarray(counts)).any():
        raise InputError("a controller's successors and actions must be numbers of those it has")
