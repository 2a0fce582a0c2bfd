"""Policies that take on whichever units they meet, for playing without learning."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.evaluation.battles import Observation
from agents.evaluation.seeds import derive
from agents.olpomdp import BattleFeatures, SoftmaxPolicy
from agents.roles.explanation import role_names
from agents.roles.library import Library
from agents.roles.prior import RolePrior, nearest_roles
from agents.roles.starts import first_weights
from agents.roles.switching import SwitchingFeatures, with_successors
from agents.roles.team import Start


class StartedPolicy:
    """Gives out weights on the first observation. Call `reset()` before each new battle."""

    def __init__(self, start: Start, metadata: Mapping[str, Any], seed: int = 0) -> None:
        self._start, self._metadata, self._seed = start, metadata, seed
        self._battles = 0
        self._policy: SoftmaxPolicy | None = None

    def reset(self) -> None:
        self._policy = None

    def __call__(self, observation: Observation) -> np.ndarray:
        return self._current(observation)(observation)

    def probabilities(self, observation: Observation) -> np.ndarray:
        return self._current(observation).probabilities(observation)

    def roles(self, observation: Observation) -> list[str] | None:
        return None

    def _current(self, observation: Observation) -> SoftmaxPolicy:
        if self._policy is None:
            leading = np.shape(observation["action_mask"])[:-2]
            weights = []
            for row in np.ndindex(leading):
                team = {key: value[row] for key, value in observation.items()}
                self._battles += 1
                seed = derive(self._seed, self._battles)
                weights.append(first_weights(self._start, team, self._metadata, seed))
            teams = np.reshape(weights, (*leading, *weights[0].shape))
            self._policy = self._policy_of(teams, seed)
        return self._policy

    def _policy_of(self, weights: np.ndarray, seed: int) -> SoftmaxPolicy:
        return SoftmaxPolicy(weights, BattleFeatures(self._metadata), seed)


class PriorPolicy(StartedPolicy):
    """Each unit plays a policy drawn from the role prior."""

    def __init__(self, prior: RolePrior, metadata: Mapping[str, Any], seed: int = 0) -> None:
        super().__init__(prior.draw, metadata, seed)
        self._prior, self._names = prior, role_names(prior)

    def roles(self, observation: Observation) -> list[str]:
        weights = self._current(observation).weights
        return [self._names[role] for role in nearest_roles(weights, self._prior.means)]


class LibraryPolicy(StartedPolicy):
    """Each unit plays its expected policy, and switches as the library has learned to."""

    def __init__(self, library: Library, metadata: Mapping[str, Any], seed: int = 0) -> None:
        super().__init__(library.start, metadata, seed)
        self._library, self._names = library, role_names(library.prior)
        self._features = SwitchingFeatures(metadata, library.successors)

    def roles(self, observation: Observation) -> list[str]:
        weights, blocks = self._current(observation).weights, self._features.blocks(observation)
        playing = weights.reshape(len(blocks), -1, BattleFeatures.size)[range(len(blocks)), blocks]
        return [self._names[role] for role in nearest_roles(playing, self._library.means)]

    def _policy_of(self, weights: np.ndarray, seed: int) -> SoftmaxPolicy:
        extended = with_successors(weights, self._library.means, self._library.successors)
        return SoftmaxPolicy(extended, self._features, seed)
