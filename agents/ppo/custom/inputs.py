"""The inputs of a user's own network, as tensors."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from agents.common.observation.headings import HEADINGS
from agents.features.network import DIRECTION, FULL, Layout, Packer
from agents.features.packed import Packed
from agents.ppo.ragged import owners, pool
from agents.ppo.returns import STATE
from agents.ppo.settings import Settings

_ILLEGAL = -1e9


class Sizes(NamedTuple):
    """What your network is built from. None depends on the number of units.

    Attributes:
        own, pair: The widths of `Inputs.own` and `Inputs.pairs`.
        state: The width of the state that the critic gets.
        own_actions: 1 for holding, or 9 in a battle with the eight moves.
        embedding, context: The widths that `Settings` asks for, which you may ignore.
        feature_set: The name of these inputs.
    """

    own: int
    pair: int
    state: int
    own_actions: int
    embedding: int
    context: int
    feature_set: str

    @classmethod
    def of(cls, layout: Layout, moves: bool, embedding: int, context: int) -> Self:
        actions = 1 + HEADINGS * moves
        return cls(layout.own, layout.pair, STATE, actions, embedding, context, layout.name)


class Inputs:
    """What the living agents of some battles see. A pair is an agent and a unit in its sight.

    Attributes:
        own: (agents, sizes.own) of each agent itself.
        pairs: (pairs, sizes.pair) of each enemy, objective, siege engine and patient that it sees.
        place: (agents,) each one's index in a flattened array of the battle's (rows, agents).
        packed: The same as NumPy arrays.
        device: Where the tensors lie.
    """

    def __init__(self, packed: Packed, device: str | torch.device = "cpu") -> None:
        self.packed, self.device, self.place = packed, device, packed.place
        self.own, self.pairs = self._tensor(packed.own), self._tensor(packed.pairs)

    @cached_property
    def owner(self) -> Tensor:
        """(pairs,) each pair's agent."""
        return owners(self.packed.bounds, self.pairs)

    @property
    def directions(self) -> Tensor:
        """(pairs, 2) the way from the agent to the unit: east and south, of length 1."""
        return self.pairs[:, DIRECTION]

    def sum_pairs(self, by_pair: Tensor) -> Tensor:
        """From (pairs, width) to each agent's sum, (agents, width)."""
        return pool(by_pair, self.packed.bounds) * self._tensor(self.packed.weight)

    def masked_logits(self, target_logits: Tensor, own_logits: Tensor, actions: int) -> Tensor:
        """(agents, actions), in the order of a battle that has so many. Illegal ones get -1e9."""
        packed, moves = self.packed, own_logits.shape[1] - 1
        logits = own_logits.new_full((len(own_logits), actions), _ILLEGAL)
        legal = self._tensor(np.flatnonzero(packed.target_row >= 0))
        logits[self.owner[legal], self._tensor(packed.target_row)[legal]] = target_logits[legal]
        logits[torch.arange(len(logits)), self._tensor(packed.own_row)] = own_logits[:, 0]
        if moves:
            blocked = self._tensor(packed.moves == 0)
            logits[:, -moves:] = own_logits[:, 1:].masked_fill(blocked, _ILLEGAL)
        return logits

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


class InputReader:
    """For a loop of your own: called with an observation, it gives our networks' `Inputs`.

    Args:
        metadata: The battle's. It must have the full or the shared form.

    Attributes:
        sizes: Those of its inputs.
    """

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._pack = Packer(metadata, FULL)
        self.sizes = Sizes.of(FULL, metadata["moves"], Settings.embedding, Settings.context)

    def __call__(self, observation: Any) -> Inputs:
        return Inputs(self._pack(observation))
