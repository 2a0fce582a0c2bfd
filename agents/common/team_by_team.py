"""A policy for one team, made to play a batch."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.episodes import EpisodeStarts
from agents.common.policy import Observation, Policy


class TeamByTeam:
    """Calls the policy once for each row. One with a `reset` gets a copy for each row."""

    def __init__(self, policy: Policy, metadata: Mapping[str, Any] | None = None) -> None:
        """With a battle's `metadata`, it notices new episodes even if nobody calls `reset`."""
        self._policy = policy
        self._remembers = hasattr(policy, "reset")
        self._starts = EpisodeStarts(metadata) if metadata and self._remembers else None
        self._copies: list[Any] = []
        self._due: Any = True  # the rows whose copy is still to be reset

    def __getattr__(self, name: str) -> Any:
        if name not in ("roles", "probabilities"):
            raise AttributeError(name)
        getattr(self._policy, name)  # fails unless the policy has it
        return lambda observation: getattr(self._copies[0], name)(observation)

    def reset(self, rows: np.ndarray | None = None) -> None:
        self._due = True if rows is None else self._due | np.asarray(rows)

    def __call__(self, observation: Observation) -> np.ndarray:
        shape = np.shape(observation["action_mask"])[:-1]
        rows = list(np.ndindex(shape[:-1]))
        if len(self._copies) != len(rows):
            self._copies = [self._own_copy() for _ in rows]
            self._due = True
        due = self._due | self._starts(observation) if self._starts else self._due
        due = np.broadcast_to(due, shape[:-1])
        self._due = False
        actions = []
        for row, policy in zip(rows, self._copies, strict=True):
            if self._remembers and due[row]:
                policy.reset()
            actions.append(policy({key: value[row] for key, value in observation.items()}))
            if (found := np.shape(actions[-1])) != shape[-1:]:
                raise ValueError(
                    f"the policy must return actions of shape {shape[-1:]}, not {found}"
                )
        return np.reshape(actions, shape)

    def _own_copy(self) -> Policy:
        return copy.deepcopy(self._policy) if self._remembers else self._policy
