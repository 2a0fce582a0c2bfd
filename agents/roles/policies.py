"""Policies that take on whichever units they meet, for playing without learning."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from agents.common.errors import InputError
from agents.common.observation.reader import without_unused
from agents.common.policy import Observation, episode_starts
from agents.evaluation.seeds import derive
from agents.features.linear import Features
from agents.features.sets import TARGETS, feature_set
from agents.olpomdp import SoftmaxPolicy
from agents.roles.explanation import role_names
from agents.roles.initializers import first_weights
from agents.roles.library.library import Library
from agents.roles.library.role_set import RoleSet
from agents.roles.prior.prior import RolePrior, nearest_roles
from agents.roles.switching import SwitchingFeatures
from agents.roles.units import Initializer, new_units_of


class InitializedPolicy:
    """Gives each unit its weights at the start of every episode."""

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
        self._features = features or TARGETS.for_battle(metadata)
        self._policy: SoftmaxPolicy | None = None
        self._given: Sequence[int | None] = ()  # by `reseed`, until the next observation
        self._seeds = np.zeros(0, np.int64)  # of each row's episode
        self._due = self._under_way = np.zeros(0, bool)
        # Counted apart, so that rows that restart early leave the later joint starts as they are.
        self._teams_together = 0
        self._teams_alone = 0

    def reset(self, rows: np.ndarray | None = None) -> None:
        """The next observation begins an episode in these rows, or in all."""
        if rows is None or np.size(rows) != len(self._due):
            self._policy = None
        else:
            self._due = self._due | np.ravel(rows)

    def reseed(self, seeds: Sequence[int | None]) -> None:
        """Each row's roles and actions then depend on its seed alone."""
        self._given = seeds

    def __call__(self, observation: Observation) -> np.ndarray:
        return self._current(observation)(observation)

    def probabilities(self, observation: Observation) -> np.ndarray:
        """Each agent's probability of each action."""
        return self._current(observation).probabilities(observation)

    def _current(self, observation: Observation) -> SoftmaxPolicy:
        """It may be shown a first observation several times, and then gives out the same roles."""
        first = episode_starts(observation).ravel()
        agents = _agents_of(observation)
        if self._policy is None or self._policy.weights.shape[:-1] != agents:
            self._policy = self._start_all(agents)
        else:
            for row in np.flatnonzero(self._due | (first & self._under_way)).tolist():
                self._teams_alone += 1
                self._seeds[row] = derive(self._seed, "alone", self._teams_alone)
        if len(self._given) == len(first):
            self._policy.reseed(self._given)
            for row, seed in enumerate(self._given):
                self._seeds[row] = self._seeds[row] if seed is None else derive(self._seed, seed)
        if (rows := np.flatnonzero(first | self._due)).size:
            self._give_out(
                observation, rows, self._policy.weights.reshape(len(first), agents[-1], -1)
            )
        self._given, self._due, self._under_way = (), np.zeros_like(first), ~first
        return self._policy

    def _start_all(self, agents: tuple[int, ...]) -> SoftmaxPolicy:
        count = int(np.prod(agents[:-1]))
        numbers = self._teams_together + np.arange(1, count + 1)
        self._teams_together += count
        self._seeds = np.array([derive(self._seed, number) for number in numbers.tolist()])
        self._due = np.ones(count, bool)
        # After `reseed`, nothing may depend on how many rows there are or have been.
        seed = self._seed if self._given else int(self._seeds[-1])
        return SoftmaxPolicy(np.zeros((*agents, self._features.size)), self._features, seed)

    def _give_out(self, observation: Observation, rows: np.ndarray, weights: np.ndarray) -> None:
        if len(rows) < len(weights):
            observation = {key: each[rows] for key, each in observation.items()}
        for row, team in zip(rows, new_units_of(observation, self._metadata), strict=True):
            if len(team[1]):  # at the end of a lost battle nobody is left
                seed = int(self._seeds[row])
                weights[row] = first_weights(self._initializer, team, weights.shape[1], seed)


class PriorPolicy(InitializedPolicy):
    """Plays a `RolePrior`: in each episode, each unit draws a role and then a policy from it.

    Args:
        prior: Such as `RolePrior.load(path)`.
        metadata: The battle's.
        seed: Decides the roles, the policies and the actions.
    """

    def __init__(self, prior: RolePrior, metadata: Mapping[str, Any], seed: int = 0) -> None:
        if prior.battles and all(battle.whole for battle in prior.battles):
            used = {name for each in prior.battles for name, on in each.settings.items() if on}
            metadata = without_unused(metadata, dict.fromkeys(used, True))
        features = feature_set(prior.units.feature_set).for_battle(metadata)
        super().__init__(prior.draw, metadata, seed, features)
        self._means = prior.means
        self._names = np.array(role_names(prior))

    def roles(self, observation: Observation) -> list[Any]:
        """The name of each agent's role."""
        weights = self._current(observation).weights
        return self._names[nearest_roles(weights, self._means)].tolist()


class RoleSetPolicy(InitializedPolicy):
    """Each unit takes its role from one of a library's sets, and switches as that has learned."""

    _features: SwitchingFeatures

    def __init__(self, role_set: RoleSet, metadata: Mapping[str, Any], seed: int = 0) -> None:
        features = SwitchingFeatures(metadata, role_set.layout)
        super().__init__(role_set.initialize_switching, metadata, seed, features)
        self._means = role_set.means
        self._names = np.array(role_names(role_set.prior))

    def roles(self, observation: Observation) -> list[Any]:
        weights = self._current(observation).weights
        blocks = self._features.blocks(observation)
        playing = weights.reshape(len(blocks), -1, self._means.shape[1])[range(len(blocks)), blocks]
        return self._names[nearest_roles(playing, self._means).reshape(weights.shape[:-1])].tolist()


class LibraryPolicy:
    """Plays a `Library`, with the set of roles that was learned on the battle's kind.

    Args:
        library: Such as `Library.load()`.
        metadata: The battle's.
        seed: Decides the actions.
    """

    def __init__(self, library: Library, metadata: Mapping[str, Any], seed: int = 0) -> None:
        self._by_kind = np.array([library.suited(kind) for kind in metadata["battle_kinds"]])
        self._players = {
            number: RoleSetPolicy(
                library.role_sets[number], without_unused(metadata, library.uses(number)), seed
            )
            for number in self._by_kind.tolist()
        }

    def reset(self, rows: np.ndarray | None = None) -> None:
        """The next observation begins an episode in these rows, or in all."""
        for player in self._players.values():
            player.reset(rows)

    def reseed(self, seeds: Sequence[int | None]) -> None:
        """Each row's actions then depend on its seed alone."""
        for player in self._players.values():
            player.reseed(seeds)

    def __call__(self, observation: Observation) -> np.ndarray:
        return self._ask(RoleSetPolicy.__call__, observation)

    def probabilities(self, observation: Observation) -> np.ndarray:
        """Each agent's probability of each action."""
        return self._ask(RoleSetPolicy.probabilities, observation)

    def roles(self, observation: Observation) -> list[Any]:
        """The name of the role that each agent now plays."""
        return self._ask(RoleSetPolicy.roles, observation).tolist()

    def _ask(self, question: Callable[..., Any], observation: Observation) -> np.ndarray:
        answers: Any = None
        for number, player in self._players.items():
            given = np.asarray(question(player, observation))
            if answers is not None:
                own = self._by_kind[observation["battle_kind"][..., 0]] == number
                given = np.where(own if own.ndim == given.ndim else own[..., None], given, answers)
            answers = given
        return answers


def _agents_of(observation: Observation) -> tuple[int, ...]:
    agents = np.shape(observation["action_mask"])[:-1]
    if not agents:
        raise InputError(
            "this policy takes a whole team's observation; "
            "with PettingZoo, call it through agents.common.parallel_actions"
        )
    return agents
