"""The observation sequences that a policy maps to actions, numbered with the shorter ones first."""

import numpy as np

from agents.common.errors import InputError

MAX_ENTRIES = 2_000_000  # sequences times actions


class Sequences:
    """Sequence n followed by observation o is `roots + n * observations + o`.

    After a blank start there is one root, the empty sequence. Otherwise each first observation is
    a root. A sequence's depth is the step at which the agent acts on it.
    """

    def __init__(self, observations: int, actions: int, horizon: int, blank_start: bool) -> None:
        self.observations = observations
        self.actions = actions
        self.horizon = horizon
        self.blank_start = blank_start
        self.roots = 1 if blank_start else observations
        sizes = [self.roots]
        while len(sizes) < horizon and sum(sizes) * actions <= MAX_ENTRIES:
            sizes.append(sizes[-1] * observations)
        if sum(sizes) * actions > MAX_ENTRIES:
            raise InputError(
                f"a policy at horizon {horizon:,} is too large to search: the limit is "
                f"{MAX_ENTRIES:,} pairs of an observation sequence and an action, "
                f"so this game's longest horizon is {len(sizes) - 1}"
            )
        self.depth = np.repeat(np.arange(horizon), sizes)

    def __len__(self) -> int:
        return len(self.depth)

    @property
    def neighbours(self) -> int:
        """N: how many policies differ from a given one at exactly one sequence."""
        return len(self) * (self.actions - 1)

    def child(self, sequence: int, observation: int) -> int:
        return self.roots + sequence * self.observations + observation

    def split(self, sequence: int) -> tuple[int, int]:
        """The parent and the last observation of a sequence that is not a root."""
        return divmod(sequence - self.roots, self.observations)

    def spell(self, sequence: int) -> tuple[int, ...]:
        if sequence < self.roots:
            return () if self.blank_start else (sequence,)
        heard = []
        while sequence >= self.roots:
            sequence, last = self.split(sequence)
            heard.append(last)
        return (*self.spell(sequence), *reversed(heard))

    def ancestors(self, sequences: np.ndarray) -> np.ndarray:
        """All proper prefixes of these sequences, with repeats."""
        found = [sequences[:0]]
        while len(sequences := sequences[sequences >= self.roots]):
            sequences = (sequences - self.roots) // self.observations
            found.append(sequences)
        return np.concatenate(found)

    def line(self, sequence: int) -> np.ndarray:
        """The sequence, its prefixes and its extensions: where a move at it can change Q."""
        found = [self.ancestors(np.array([sequence]))]
        low, high = sequence, sequence + 1
        while low < len(self):
            found.append(np.arange(low, high))
            low, high = self.child(low, 0), self.child(high, 0)
        return np.concatenate(found)
