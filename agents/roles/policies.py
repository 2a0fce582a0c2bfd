"""Policies that take on whichever units they meet, for playing without learning."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.columns import columns_of
from agents.common.episodes import EpisodeStarts
from agents.common.errors import InputError
from agents.common.policy import Observation
from agents.evaluation.seeds import derive
from agents.olpomdp import BattleFeatures, SoftmaxPolicy
from agents.olpomdp.features import Features
from agents.roles.explanation import role_names
from agents.roles.initializers import first_weights
from agents.roles.library.library import Library
from agents.roles.library.switching import SwitchingFeatures
from agents.roles.prior.prior import RolePrior, nearest_roles
from agents.roles.unit_features import is_alive
from agents.roles.units import Initializer


class InitializedPolicy:
    """Gives each unit its weights at the start of every episode, which it notices by itself."""

    def __init__(
        self,
        initializer: Initializer,
        metadata: Mapping[str, Any],
        seed: int = 0,
        features: Features | None = None,
    ) -> None:
        self._initializer = initializer
        self._metadata = metadata
        self._seed = seed
        self._columns = columns_of(metadata)
        self._features = features or BattleFeatures(metadata)
        self._starts = EpisodeStarts(metadata)
        self._policy: SoftmaxPolicy | None = None
        self._due: Any = False  # the rows that `reset` has named
        # Counted apart, so that rows that restart early leave the later joint starts as they are.
        self._teams_together = 0
        self._teams_alone = 0

    def reset(self, rows: np.ndarray | None = None) -> None:
        """The next observation begins an episode in these rows, or in all."""
        if rows is None:
            self._policy = None
        else:
            self._due = self._due | np.asarray(rows)

    def __call__(self, observation: Observation) -> np.ndarray:
        return self._current(observation)(observation)

    def probabilities(self, observation: Observation) -> np.ndarray:
        """Each agent's chance of each action."""
        return self._current(observation).probabilities(observation)

    def _current(self, observation: Observation) -> SoftmaxPolicy:
        agents = np.shape(observation["action_mask"])[:-1]
        if not agents:
            raise InputError(
                "this policy takes a whole team's observation; "
                "with PettingZoo, call it through agents.common.parallel_actions"
            )
        began = self._starts(observation)
        if self._policy is None or self._policy.weights.shape[:-1] != agents:
            self._policy = self._start_all(observation, agents)
        else:
            for row in np.argwhere(began | self._due):
                self._teams_alone += 1
                seed = derive(self._seed, "alone", self._teams_alone)
                self._policy.weights[*row] = self._team(observation, tuple(row), seed)
        self._due = False
        return self._policy

    def _start_all(self, observation: Observation, agents: tuple[int, ...]) -> SoftmaxPolicy:
        teams = []
        for row in np.ndindex(agents[:-1]):
            self._teams_together += 1
            seed = derive(self._seed, self._teams_together)
            teams.append(self._team(observation, row, seed))
        return SoftmaxPolicy(np.reshape(teams, (*agents, -1)), self._features, seed)

    def _team(self, observation: Observation, row: tuple[int, ...], seed: int) -> np.ndarray:
        view = {key: value[row] for key, value in observation.items()}
        if not is_alive(view, self._columns).any():  # the end of a lost battle
            return np.zeros((len(view["action_mask"]), self._features.size))
        return first_weights(self._initializer, view, self._metadata, seed)


class PriorPolicy(InitializedPolicy):
    """Plays a `RolePrior`: in each episode, each unit draws a role and then a policy from it."""

    def __init__(self, prior: RolePrior, metadata: Mapping[str, Any], seed: int = 0) -> None:
        super().__init__(prior.draw, metadata, seed)
        self._means = prior.means
        self._names = np.array(role_names(prior))

    def roles(self, observation: Observation) -> list[Any]:
        """The name of each agent's role."""
        weights = self._current(observation).weights
        return self._names[nearest_roles(weights, self._means)].tolist()


class LibraryPolicy(InitializedPolicy):
    """Plays a `Library`: each unit takes its expected policy, and switches as it has learned to."""

    _features: SwitchingFeatures

    def __init__(self, library: Library, metadata: Mapping[str, Any], seed: int = 0) -> None:
        features = SwitchingFeatures(metadata, library.successors)
        super().__init__(library.initialize_switching, metadata, seed, features)
        self._library = library
        self._names = np.array(role_names(library.prior))

    def roles(self, observation: Observation) -> list[Any]:
        """The name of the role that each agent now plays."""
        weights = self._current(observation).weights
        blocks = self._features.blocks(observation)
        playing = weights.reshape(len(blocks), -1, BattleFeatures.size)[range(len(blocks)), blocks]
        roles = nearest_roles(playing, self._library.means)
        return self._names[roles.reshape(weights.shape[:-1])].tolist()
