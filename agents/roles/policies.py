"""Policies that take on whichever units they meet, for playing without learning."""

from collections.abc import Callable, Mapping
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
from agents.roles.library.shelf import Shelf
from agents.roles.prior.prior import RolePrior, nearest_roles
from agents.roles.switching import SwitchingFeatures
from agents.roles.unit_features import is_alive
from agents.roles.units import Initializer, choice_features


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
        agents = _agents_of(observation)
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
        super().__init__(
            prior.draw, metadata, seed, choice_features(metadata, prior.means.shape[1])
        )
        self._means = prior.means
        self._names = np.array(role_names(prior))

    def roles(self, observation: Observation) -> list[Any]:
        """The name of each agent's role."""
        weights = self._current(observation).weights
        return self._names[nearest_roles(weights, self._means)].tolist()


class ShelfPolicy(InitializedPolicy):
    """Each unit takes its role from one shelf, and switches as that has learned to."""

    _features: SwitchingFeatures

    def __init__(self, shelf: Shelf, metadata: Mapping[str, Any], seed: int = 0) -> None:
        size = shelf.means.shape[1] * (1 + len(shelf.situations))
        features = SwitchingFeatures(metadata, size, shelf.situations)
        super().__init__(shelf.initialize_switching, metadata, seed, features)
        self._means = shelf.means
        self._names = np.array(role_names(shelf.prior))

    def roles(self, observation: Observation) -> list[Any]:
        weights = self._current(observation).weights
        blocks = self._features.blocks(observation)
        playing = weights.reshape(len(blocks), -1, self._means.shape[1])[range(len(blocks)), blocks]
        return self._names[nearest_roles(playing, self._means).reshape(weights.shape[:-1])].tolist()


class LibraryPolicy:
    """Plays a `Library`. In each episode it gives out the roles that suit the kind of battle."""

    def __init__(self, library: Library, metadata: Mapping[str, Any], seed: int = 0) -> None:
        self._library = library
        self._metadata = metadata
        self._seed = seed
        self._starts = EpisodeStarts(metadata)
        self._players: dict[int, ShelfPolicy] = {}
        self._shelves = np.zeros(0, int)  # that each team plays from
        self._due: Any = True

    def reset(self, rows: np.ndarray | None = None) -> None:
        """The next observation begins an episode in these rows, or in all."""
        self._due = True if rows is None else self._due | np.asarray(rows)
        for player in self._players.values():
            player.reset(rows)

    def __call__(self, observation: Observation) -> np.ndarray:
        return self._ask(ShelfPolicy.__call__, observation)

    def probabilities(self, observation: Observation) -> np.ndarray:
        """Each agent's chance of each action."""
        return self._ask(ShelfPolicy.probabilities, observation)

    def roles(self, observation: Observation) -> list[Any]:
        """The name of the role that each agent now plays."""
        return self._ask(ShelfPolicy.roles, observation).tolist()

    def _ask(self, question: Callable[..., Any], observation: Observation) -> np.ndarray:
        self._choose_shelves(observation)
        answers: Any = None
        for number in np.unique(self._shelves).tolist():
            given = np.asarray(question(self._players[number], observation))
            own = (self._shelves == number).reshape(
                self._shelves.shape + (1,) * (given.ndim - self._shelves.ndim)
            )
            answers = given if answers is None else np.where(own, given, answers)
        return answers

    def _choose_shelves(self, observation: Observation) -> None:
        teams = _agents_of(observation)[:-1]
        if self._shelves.shape != teams:
            self._shelves = np.full(teams, -1)
        began = self._starts(observation) | self._due | (self._shelves < 0)
        self._due = False
        if not began.any():
            return
        shelves = np.where(began, self._library.suited(observation, self._metadata), self._shelves)
        for number in np.unique(shelves[shelves != self._shelves]).tolist():
            if number in self._players:  # it may have slept through their first observation
                self._players[number].reset((shelves == number) & (self._shelves != number))
            else:
                self._players[number] = ShelfPolicy(
                    self._library.shelves[number], self._metadata, self._seed
                )
        self._shelves = shelves


def _agents_of(observation: Observation) -> tuple[int, ...]:
    agents = np.shape(observation["action_mask"])[:-1]
    if not agents:
        raise InputError(
            "this policy takes a whole team's observation; "
            "with PettingZoo, call it through agents.common.parallel_actions"
        )
    return agents
