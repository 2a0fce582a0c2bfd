"""The episodes that models are fitted to, and their steps as symbols."""

from typing import NamedTuple

import numpy as np

from agents.mces.rounds import Round
from agents.mces.sequences import OVER

_REWARD_CLASSES = 12
_HELD_OUT = 8  # every such episode only scores the models


class Symbols(NamedTuple):
    """A symbol is a context, an action, the observation that followed and a class of reward."""

    keys: np.ndarray  # rising, and the same for a symbol as the episodes grow
    row: np.ndarray  # context × actions + action
    heard: np.ndarray  # the number of observations stands for the end
    steps: np.ndarray  # each step's symbol


class Episodes:
    """Step by step, one episode after another. The first step of each is its reset.

    Rewards tell of the hidden state, so the models predict them too, though no policy sees them.
    """

    def __init__(self, actions: int, observations: int) -> None:
        self.actions, self.observations = actions, observations
        self.first = np.zeros(1, np.int64)
        self.done, self.heard = np.zeros((2, 0), np.int64)
        self.paid = np.zeros(0)
        self.reward_edges = np.zeros(0)
        self._rounded = False
        self._went_on = np.zeros(observations + 1, bool)

    def add(self, rounds: list[Round]) -> None:
        """Nothing shows whether the last step would have ended an episode by itself.

        It is taken to, if no episode ever went on from its observation.
        """
        heard, done, paid = (np.hstack(part).T for part in zip(*rounds, strict=True))
        self._went_on[heard[:, :-1]] = True
        heard[~self._went_on[heard[:, -1]], -1] = OVER
        done, paid = (np.pad(each, ((0, 0), (1, 0))) for each in (done, paid))
        played = np.pad(heard[:, :-1] != OVER, ((0, 0), (1, 0)), constant_values=True)
        heard = np.where(heard == OVER, self.observations, heard)
        self.first = np.append(self.first, self.first[-1] + played.sum(axis=1).cumsum())
        self.done = np.append(self.done, done[played])
        self.heard = np.append(self.heard, heard[played])
        self.paid = np.append(self.paid, paid[played])
        if not self._rounded:
            values = np.unique(self.paid)
            edges = (values[1:] + values[:-1]) / 2
            self._rounded = len(values) > _REWARD_CLASSES
            places = np.linspace(0, len(edges), _REWARD_CLASSES + 1)[1:-1].astype(int)
            self.reward_edges = edges[places] if self._rounded else edges

    def split(self) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the episodes to fit, and of those to score."""
        numbers = np.arange(len(self.first) - 1)
        return numbers[numbers % _HELD_OUT > 0], numbers[::_HELD_OUT]

    def symbols(self, by_observation: bool) -> Symbols:
        """The context is the last observation, or else 0. One more context is before the reset."""
        from pandas import factorize  # by hashing; slow to import

        context = np.roll(self.heard, 1) * by_observation
        context[self.first[:-1]] = self.observations if by_observation else 1
        signs = (context * self.actions + self.done) * (self.observations + 1) + self.heard
        classes = self.reward_edges.searchsorted(self.paid)
        steps, keys = factorize(signs * _REWARD_CLASSES + classes, sort=True)
        row, heard = np.divmod(keys // _REWARD_CLASSES, self.observations + 1)
        return Symbols(keys, row, heard, steps.astype(np.int32))
