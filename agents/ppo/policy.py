"""A trained network as a `Policy`, and a pool of past networks as an opponent."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import torch

from agents.common.draws import Draws
from agents.common.policy import Observation, episode_starts
from agents.features.network import Packer
from agents.ppo.distribution import Distribution
from agents.ppo.network import AnyNetwork, Memory, one_thread


class NetworkPolicy:
    """Draws each agent's action. Its memory is wiped at each new episode, told or not."""

    def __init__(
        self,
        network: AnyNetwork,
        metadata: Mapping[str, Any],
        seed: int,
        pack: Packer | None = None,
    ) -> None:
        self._network = network.requires_grad_(False).eval()
        self._pack = pack or Packer(metadata, network.layout)
        self._units = len(metadata["unit_names"])
        self._draws = Draws(seed)
        self._memory = torch.zeros(0, 0)
        self._due: Any = True
        self._last: Any = None

    def reset(self, rows: np.ndarray | None = None) -> None:
        self._due = True if rows is None else self._due | np.asarray(rows)

    def reseed(self, seeds: Sequence[int | None]) -> None:
        self._draws.reseed(seeds)

    @one_thread()
    def __call__(self, observation: Observation) -> np.ndarray:
        view = self._pack.read(observation)
        seen = self._pack(observation, view)
        actions = view.own_row.reshape(np.shape(observation["action_mask"])[:-1]).copy()
        memory = self._recalled(observation, actions.shape) if self._network.memory else None
        logits, _, self._memory = self._network(seen, memory)
        distribution = Distribution(logits, seen)
        self._last = seen.place, distribution
        choices, _ = distribution.sample(self._draws.uniform(actions.shape)[seen.place])
        actions.put(seen.place, distribution.actions(choices, self._units))
        return actions

    def probabilities(self, observation: Observation) -> np.ndarray:
        """Each agent's probability of each action, in the last call."""
        place, distribution = self._last
        own = distribution.probabilities(self._units)
        every = np.array(observation["action_mask"], float)  # a dead agent can only hold
        every.reshape(-1, every.shape[-1])[place] = np.pad(
            own, ((0, 0), (0, every.shape[-1] - own.shape[1]))
        )
        return every

    def _recalled(self, observation: Observation, shape: tuple[int, ...]) -> Memory:
        if len(self._memory) != prod(shape):
            self._memory = torch.zeros(prod(shape), self._network.memory)
            self._due = True
        due, self._due = self._due | episode_starts(observation), False
        kept = np.broadcast_to(~np.asarray(due)[..., None], shape or 1).astype(np.float32)
        return Memory(self._memory, torch.from_numpy(kept).reshape(1, -1, 1))


class PastSelves:
    """An opponent for a batch. Each network commands the enemy in its own share of the rows."""

    name = "past selves"

    def __init__(self, pool: Sequence[AnyNetwork], seed: int) -> None:
        self._pool = pool
        self._seed = seed
        self._players: list[NetworkPolicy] = []

    def for_battle(self, metadata: Mapping[str, Any]) -> "PastSelves":
        self._players = [
            NetworkPolicy(network, metadata, self._seed + place)
            for place, network in enumerate(self._pool)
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
