"""A policy for one team, made to play a batch."""

import copy
from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

import numpy as np

from agents.common.errors import InputError
from agents.common.policy import NO_MASK, Observation, Policy, episode_starts

_GENERATORS = "Generator", "RandomState", "Random"  # NumPy's, PyTorch's and Python's

_IN_PLAY: "WeakSet[TeamByTeam]" = WeakSet()  # so that two environments share no memory


class TeamByTeam:
    """Calls the policy once for each row.

    A policy with a `reset` is copied for each episode, unless it plays one team and nothing else.
    """

    def __init__(self, policy: Policy, opposed: bool = False) -> None:
        """`opposed` says that it plays in a battle with an opponent, which others may share."""
        self._policy = policy
        self._remembers = hasattr(policy, "reset")
        self._shared = False
        if opposed and self._remembers:
            self._shared = any(each._policy is policy for each in _IN_PLAY)
            _IN_PLAY.add(self)
        self._seeds: dict[int, int] = {}  # by row, until its policy has been given them
        self._players: list[Any] = []
        self._due: Any = True  # the rows that begin an episode with the next observation

    def __getattr__(self, name: str) -> Any:
        if name in ("roles", "probabilities"):
            found = getattr(self._policy, name)
            if self._shared and callable(found):  # ask the copy that plays
                return lambda seen: getattr(self._only_player(), name)(seen)
            return found
        raise AttributeError(name)

    def _only_player(self) -> Any:
        return self._players[0] if len(self._players) == 1 else self._policy

    def reset(self, rows: np.ndarray | None = None) -> None:
        self._due = True if rows is None else self._due | np.asarray(rows)

    def reseed(self, seeds: Sequence[int | None]) -> None:
        if hasattr(self._policy, "reseed"):
            self._seeds |= {place: seed for place, seed in enumerate(seeds) if seed is not None}

    def __call__(self, observation: Observation) -> np.ndarray:
        if isinstance(observation, np.ndarray):
            raise InputError(f"{NO_MASK}. Your function can make one by agents.common.flat_form")
        shape = np.shape(observation["action_mask"])[:-1]
        rows = list(np.ndindex(shape[:-1]))
        if len(self._players) != len(rows):
            self._players = [self._policy] * len(rows)
            self._due = True
        due = self._due | episode_starts(observation) if "elapsed" in observation else self._due
        due = np.broadcast_to(due, shape[:-1])
        self._due = False
        actions = []
        for place, row in enumerate(rows):
            seed = self._seeds.pop(place, None)
            if (len(rows) > 1 or self._shared) and (
                seed is not None or (self._remembers and due[row])
            ):
                self._players[place] = _copy_of(self._policy)
            if self._remembers and due[row]:
                self._players[place].reset()
            if seed is not None:
                self._players[place].reseed([seed])
            answer = self._players[place]({k: v[row] for k, v in observation.items()})
            actions.append(_one_action_each(answer, shape[-1]))
        return np.reshape(actions, shape)


def _one_action_each(answer: Any, agents: int) -> np.ndarray:
    try:
        found: object = np.shape(answer)
    except ValueError:
        found = "lists of unequal lengths"
    if found != (agents,):
        raise InputError(f"the policy must return actions of shape {(agents,)}, not {found}")
    return np.asarray(answer)


def _copy_of(policy: Policy) -> Policy:
    """A deep copy that shares the random generators, or else all rows would make the same draws."""
    copied: dict[int, Any] = {}
    try:
        copy.deepcopy(policy, copied)
    except (TypeError, RuntimeError) as error:
        raise InputError(
            f"a policy with reset() is copied for each row, and this one cannot be: {error}"
        ) from None
    parts = copied.get(id(copied), ())  # where deepcopy keeps all that it has copied
    shared = {id(part): part for part in parts if type(part).__name__ in _GENERATORS}
    return copy.deepcopy(policy, shared)
