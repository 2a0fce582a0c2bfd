"""The observation sequences that a policy maps to actions, numbered with the shorter ones first."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np

from agents.common.errors import InputError
from agents.common.jit import kernel, part

MAX_ENTRIES = 2_000_000  # sequences times actions
MOST_LISTED = 50_000  # of the sequences that occur
OVER = -1


class Links(NamedTuple):
    """What compiled code needs to follow the sequences."""

    keys: np.ndarray  # of each listed one but the roots: its parent × observations + the last
    roots: int
    observations: int


class Memories(ABC):
    """What an agent can tell apart when it acts: observation sequences, or a controller's nodes.

    The roots come first. `depth` is the step at which it acts on each.
    """

    depth: np.ndarray
    listed: int

    def __init__(self, observations: int, actions: int, horizon: int, blank_start: bool) -> None:
        self.observations = observations
        self.actions = actions
        self.horizon = horizon
        self.blank_start = blank_start
        self.roots = 1 if blank_start else observations

    def __len__(self) -> int:
        return len(self.depth)

    def first(self, seen: Any) -> Any:
        """The root for a reset's observation."""
        return seen * (not self.blank_start)

    def child(self, sequence: int, observation: int) -> int:
        """The sequence that follows. After the last step there is none, and it stays."""
        return int(self.children(np.array([sequence]), np.array([observation]))[0])

    def children(self, sequences: np.ndarray, observations: np.ndarray) -> np.ndarray:
        if not 0 <= observations.min(initial=0) <= observations.max(initial=0) < self.observations:
            raise InputError(f"an observation must lie from 0 to {self.observations - 1}")
        found = sequences.astype(np.int64)
        self._follow(found, observations.astype(np.int64))
        return found

    def successors(self) -> np.ndarray:
        """(sequences, observations)."""
        if len(self) * self.observations > 10 * MAX_ENTRIES:
            raise InputError(
                f"a table of the policy would pass the limit of {10 * MAX_ENTRIES:,} entries"
            )
        pairs = np.divmod(np.arange(len(self) * self.observations), self.observations)
        return self.children(*pairs).reshape(len(self), -1)

    def graph(self, policy: np.ndarray) -> dict[str, Any]:
        """A policy in the layout of `Controller.graph`. After the last step it starts again.

        Its nodes are the sequences and, if a reset shows something, one more that waits for that.
        """
        edges, unlisted = self._links()
        waiting = np.zeros(int(not self.blank_start), np.int64)
        return {
            "start": 0 if self.blank_start else len(self),
            "actions": np.append(policy, waiting),
            "edges": edges,
            "defaults": np.vstack([self.first(np.arange(self.observations)), unlisted]),
            "default_row": np.append((self.depth + 1) * (self.depth < len(unlisted)), waiting),
        }

    @abstractmethod
    def _follow(self, sequences: np.ndarray, observations: np.ndarray) -> None:
        """In place."""

    @abstractmethod
    def _links(self) -> tuple[np.ndarray, np.ndarray]:
        """The listed edges, and for each step what follows any other observation."""


class Sequences(Memories):
    """All sequences, or only those that were seen to occur.

    After a blank start there is one root, the empty sequence. Otherwise each first observation is
    a root. A sequence's depth is the step at which the agent acts on it. After the `listed` ones
    comes one for each later depth and last observation, which stands for all that are not.
    """

    def __init__(
        self,
        observations: int,
        actions: int,
        horizon: int,
        blank_start: bool,
        levels: list[np.ndarray] | None = None,
    ) -> None:
        """`levels` has the keys of the sequences to list at each depth from 1; by default all."""
        super().__init__(observations, actions, horizon, blank_start)
        count = self.count(observations, horizon, blank_start)
        spare = 0 if levels is None else (horizon - 1) * observations
        if (count if levels is None else self.roots + spare) * actions > MAX_ENTRIES:
            raise InputError(
                f"a policy at horizon {horizon:,} with {observations:,} observations is too large: "
                f"the limit is {MAX_ENTRIES:,} pairs of an observation sequence and an action"
            )
        if levels is None:
            sizes = [self.roots * observations**depth for depth in range(horizon)]
            keys = np.arange(count - self.roots)
        else:
            sizes = [self.roots, *map(len, levels)]
            keys = np.concatenate([np.zeros(0, np.int64), *levels])
        self.links = Links(keys, self.roots, observations)
        self.listed = sum(sizes)
        others = 1 + np.arange(spare) // observations
        self.depth = np.append(np.repeat(np.arange(horizon), sizes), others)

    @staticmethod
    def count(observations: int, horizon: int, blank_start: bool) -> int:
        """Of all sequences."""
        return (1 if blank_start else observations) * sum(observations**n for n in range(horizon))

    @classmethod
    def occurring(
        cls, observations: int, actions: int, blank_start: bool, heard: np.ndarray
    ) -> Self:
        """The commonest in some episodes. `heard` is (horizon, episodes), and OVER after an end."""
        horizon = len(heard)
        most = min(MOST_LISTED, MAX_ENTRIES // actions)
        least = 1
        while True:
            levels = []
            first = 1 if blank_start else observations
            at = heard[0] * (not blank_start)
            for seen in heard[1:]:
                keys = np.where((at == OVER) | (seen == OVER), OVER, at * observations + seen)
                found, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
                kept = (found != OVER) & (counts >= least)
                levels.append(found[kept])
                at = np.where(kept, first + np.cumsum(kept) - 1, OVER)[which]
                first += len(levels[-1])
            if sum(map(len, levels)) <= most:
                return cls(observations, actions, horizon, blank_start, levels)
            least *= 2

    @property
    def neighbours(self) -> int:
        """N: how many policies differ from a given one at exactly one listed sequence."""
        return self.listed * (self.actions - 1)

    def _follow(self, sequences: np.ndarray, observations: np.ndarray) -> None:
        _follow(self.links, self.depth[sequences], self.horizon, observations, sequences)

    def _links(self) -> tuple[np.ndarray, np.ndarray]:
        children = np.arange(self.roots, self.listed)
        unlisted = np.arange(self.listed, len(self)).reshape(-1, self.observations)
        return np.column_stack([*self.split(children), children]), unlisted

    def split(self, sequence: Any) -> tuple[Any, Any]:
        """The parent and the last observation of a listed sequence that is not a root."""
        return np.divmod(self.links.keys[sequence - self.roots], self.observations)

    def below(self, low: int, high: int) -> tuple[int, int]:
        """The range of the listed children of a range of sequences."""
        ends = np.searchsorted(self.links.keys, np.multiply([low, high], self.observations))
        return self.roots + int(ends[0]), self.roots + int(ends[1])

    def spell(self, sequence: int) -> tuple[int, ...]:
        heard = []
        while sequence >= self.roots:
            sequence, last = divmod(int(self.links.keys[sequence - self.roots]), self.observations)
            heard.append(last)
        return (*[sequence] * (not self.blank_start), *reversed(heard))

    def ancestors(self, sequences: np.ndarray) -> np.ndarray:
        """All proper prefixes of these listed sequences, with repeats."""
        found = [sequences[:0]]
        while len(sequences := sequences[sequences >= self.roots]):
            sequences = self.split(sequences)[0]
            found.append(sequences)
        return np.concatenate(found)

    def line(self, sequence: int) -> np.ndarray:
        """The sequence, its prefixes and its extensions: where a move at it can change Q."""
        found = [self.ancestors(np.array([sequence]))]
        low, high = sequence, sequence + 1
        while low < high:
            found.append(np.arange(low, high))
            low, high = self.below(low, high)
        return np.concatenate(found)


@part
def following(links: Links, sequence: int, depth: int, observation: int) -> int:
    """The child of a sequence of this depth."""
    keys = links.keys
    key = sequence * links.observations + observation
    if key < len(keys) and keys[key] == key:  # as it is where all are listed
        return links.roots + key
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    if low < len(keys) and keys[low] == key:
        return links.roots + low
    return links.roots + len(keys) + depth * links.observations + observation


@kernel
def _follow(
    links: Links, depths: np.ndarray, horizon: int, seen: np.ndarray, sequences: np.ndarray
) -> None:
    for row in range(len(sequences)):
        if depths[row] + 1 < horizon:
            sequences[row] = following(links, sequences[row], depths[row], seen[row])
