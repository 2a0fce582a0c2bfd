"""A trained network as a `Policy`, and a pool of past networks as an opponent."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from agents.common.episodes import EpisodeStarts
from agents.common.forms import shared_form
from agents.common.policy import Observation
from agents.ppo.features import Packer
from agents.ppo.network import Memory, Network, as_tensors, draw, one_thread

Weights = Mapping[str, np.ndarray]


class NetworkPolicy:
    """Draws each agent's action. Its memory is wiped at each new episode, told or not."""

    def __init__(
        self, weights: Weights, metadata: Mapping[str, Any], moves: bool, seed: int
    ) -> None:
        self._network = Network.holding(weights, moves).requires_grad_(False)
        self._metadata = metadata
        self._pack = Packer(metadata, self._network.extras)
        self._starts = EpisodeStarts(metadata) if self._network.memory else None
        self._random = np.random.default_rng(seed)
        self._memory = torch.zeros(0, 0)
        self._due: Any = True
        self._last: Any = None

    def reset(self, rows: np.ndarray | None = None) -> None:
        self._due = True if rows is None else self._due | np.asarray(rows)

    @one_thread()
    def __call__(self, observation: Observation) -> np.ndarray:
        shared = shared_form(observation, self._metadata)
        packed = self._pack(shared)
        actions = shared["own_row"].astype(np.int64)
        if len(self._memory) != actions.size:
            self._memory = torch.zeros(actions.size, self._network.memory)
            self._due = True
        due = self._due | self._starts(observation) if self._starts else False
        kept = np.broadcast_to(~np.asarray(due)[..., None], actions.shape).astype(np.float32)
        memory = Memory(self._memory, torch.from_numpy(kept).reshape(1, -1, 1))
        logits, _, self._memory = self._network(as_tensors(packed, torch.device("cpu")), memory)
        self._due = False
        self._last = packed.place, logits.softmax(1)
        actions.flat[packed.place] = draw(self._last[1], self._random).numpy()
        return actions

    def probabilities(self, observation: Observation) -> np.ndarray:
        """Each agent's chance of each action, in the last call."""
        chances = np.array(observation["action_mask"], float)  # a dead agent can only hold
        chances.reshape(-1, chances.shape[-1])[self._last[0]] = self._last[1].numpy()
        return chances


class PastSelves:
    """An opponent for a batch. Each network commands the enemy in its own share of the rows."""

    def __init__(self, pool: Sequence[Weights], moves: bool, seed: int) -> None:
        self._pool = pool
        self._moves = moves
        self._seed = seed
        self._players: list[NetworkPolicy] = []

    def for_battle(self, metadata: Mapping[str, Any]) -> "PastSelves":
        self._players = [
            NetworkPolicy(weights, metadata, self._moves, self._seed + place)
            for place, weights in enumerate(self._pool)
        ]
        return self

    def reset(self, rows: np.ndarray | None = None) -> None:
        for place, player in enumerate(self._players):
            player.reset(None if rows is None else rows[place :: len(self._pool)])

    def __call__(self, observation: Observation) -> np.ndarray:
        actions = np.zeros(observation["action_mask"].shape[:-1], np.int64)
        for place, player in enumerate(self._players[: len(actions)]):
            rows = slice(place, None, len(self._pool))
            actions[rows] = player({key: each[rows] for key, each in observation.items()})
        return actions
