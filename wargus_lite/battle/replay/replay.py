"""A recorded battle together with what its policy thought."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wargus_lite.battle.replay.checks import check_notes, check_recording
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.types import CYCLES_PER_STEP, TEAM


@dataclass(frozen=True, eq=False)
class Replay:
    """A `Recording`, with who played it and each agent's role and probabilities at each step.

    Attributes:
        recording: The battle.
        about: Who played, in a few words.
        fog: Whether the team played under fog.
        labels: Strings of shape (steps, the team's agents), such as their roles.
        probabilities: Of each action, of shape (steps, the team's agents, actions).
    """

    recording: Recording
    about: str = ""
    fog: bool = False
    labels: np.ndarray | None = None
    probabilities: np.ndarray | None = None

    def __post_init__(self) -> None:
        check_recording(self.recording)
        check_notes(self.recording, self.labels, self.probabilities)

    @cached_property
    def label_names(self) -> list[str]:
        names = set() if self.labels is None else set(self.labels.ravel().tolist())
        return sorted(names - {""})

    def labels_at(self, cycle: float) -> dict[str, str]:
        """By unit name, for the step that is being played out at `cycle`."""
        if self.labels is None or not len(self.labels):
            return {}
        labels = zip(self._agents, self.labels[self._step(cycle)].tolist(), strict=True)
        return {name: label for name, label in labels if label}

    def probabilities_at(self, cycle: float, name: str) -> np.ndarray | None:
        """Of each action, when the unit chose the one that it is carrying out at `cycle`."""
        if self.probabilities is None or not len(self.probabilities) or name not in self._agents:
            return None
        return self.probabilities[self._step(cycle), self._agents.index(name)]

    @cached_property
    def _agents(self) -> list[str]:
        names = self.recording.scenario.unit_names
        return [names[row] for row in self.recording.scenario.agents(TEAM)]

    def _step(self, cycle: float) -> int:
        return max(math.ceil(min(cycle, self.recording.cycles) / CYCLES_PER_STEP) - 1, 0)


def record_battle(
    env: Any,
    policy: Any,
    seed: int | None = None,
    *,
    about: str = "",
    labels: Callable[[Any], Sequence[str] | None] | None = None,
    probabilities: Callable[[Any], np.ndarray] | None = None,
) -> Replay:
    """Play one episode, and keep it.

    Args:
        env: A Gymnasium battle that was made with `record=True`.
        policy: A function from an observation to the team's actions.
        seed: For the battle's reset.
        about: Who played, in a few words.
        labels: From an observation that the policy has acted on to a label for each agent.
            By default the policy's `roles`, if it has that method.
        probabilities: Likewise, to each agent's probabilities; by default the policy's own.

    Returns:
        The replay.
    """
    if hasattr(policy, "for_battle"):
        policy = policy.for_battle(env.metadata)
    if hasattr(policy, "reset"):
        policy.reset()
    labels = labels or _method(policy, "roles")
    probabilities = probabilities or _method(policy, "probabilities")
    observation, _ = env.reset(seed=seed)
    env.unwrapped.recording()  # fails now if it is not recording
    said = []
    odds = []
    over = False
    while not over:
        actions = policy(observation)
        words = labels(observation) if labels else None
        said.append([""] * len(actions) if words is None else [str(word or "") for word in words])
        if probabilities:
            odds.append(thousandths(probabilities(observation)))
        observation, _, terminated, truncated, _ = env.step(actions)
        over = terminated or truncated
    return Replay(
        env.unwrapped.recording(),
        about,
        env.metadata["fog"],
        np.array(said) if any(map(any, said)) else None,
        np.array(odds) / np.float32(1000) if odds else None,
    )


def thousandths(probabilities: np.ndarray) -> np.ndarray:
    return np.rint(np.asarray(probabilities) * 1000).astype(np.uint16)


def _method(policy: Any, name: str) -> Callable[[Any], Any] | None:
    found = getattr(policy, name, None)
    return found if callable(found) else None
