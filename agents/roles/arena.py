"""Some generated battles side by side, each with a team of its own."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from agents.evaluation.battles import MakeEnv, Outcomes, play_once
from agents.evaluation.seeds import derive, in_blocks
from agents.olpomdp import BattleFeatures, History, Settings, SoftmaxPolicy, learn
from agents.olpomdp.features import Features
from agents.roles.library import Library
from agents.roles.starts import first_weights
from agents.roles.switching import SwitchingFeatures, with_successors
from agents.roles.team import Recruits, Start, recruits_of
from agents.roles.training import first_observations

# When every attacker shares a kill, fighters learn to stand under a tower as the ballista fells it.
CREDIT = "killer"
_LEARNERS_AT_ONCE = 16  # more would outgrow the processor's cache; no result depends on it


class Arena:
    """Weights are (battles, agents, 180). Units switch roles by `switching`'s table, if given."""

    def __init__(self, make_env: MakeEnv, battles: Sequence[int]) -> None:
        self.battles, self._make_env = list(battles), make_env
        self.env = make_env(num_envs=len(battles), scenario="generated", reward=CREDIT)
        self.options = {"battle": self.battles, "repeat": True}

    @cached_property
    def first_views(self) -> list[dict[str, np.ndarray]]:
        return first_observations(self.env, self.options)

    @cached_property
    def recruits(self) -> list[tuple[Recruits, np.ndarray]]:
        return [recruits_of(view, self.env.metadata) for view in self.first_views]

    def only(self, rows: Sequence[int]) -> "Arena":
        return Arena(self._make_env, [self.battles[row] for row in rows])

    def seeds(self, seed: int) -> list[int]:
        return [derive(seed, battle) for battle in self.battles]

    def first_weights(self, start: Start, seed: int) -> np.ndarray:
        rows = zip(self.first_views, self.seeds(seed), strict=True)
        return np.array([first_weights(start, view, self.env.metadata, own) for view, own in rows])

    def extended(self, weights: np.ndarray, switching: Library | None) -> np.ndarray:
        """The weights with those of the roles that the units may switch to."""
        if switching is None or weights.shape[-1] > BattleFeatures.size:
            return weights
        return with_successors(weights, switching.means, switching.successors)

    def play(self, weights: np.ndarray, seed: int, switching: Library | None = None) -> Outcomes:
        """One episode of each battle."""
        policy = SoftmaxPolicy(self.extended(weights, switching), self._features(switching), seed)
        return play_once(policy, self.env, self.seeds(seed), self.options)

    def learn(
        self,
        weights: np.ndarray,
        episodes: int,
        seed: int,
        settings: Settings,
        switching: Library | None = None,
    ) -> History:
        if len(self.battles) > _LEARNERS_AT_ONCE:
            parts = [
                self.only(rows).learn(weights[list(rows)], episodes, seed, settings, switching)
                for rows in in_blocks(range(len(self.battles)), _LEARNERS_AT_ONCE)
            ]
            return History(*map(np.concatenate, zip(*parts, strict=True)))
        features, start = self._features(switching), self.extended(weights, switching)
        return learn(self.env, features, start, episodes, self.seeds(seed), settings, self.options)

    def _features(self, switching: Library | None) -> Features:
        metadata: Mapping = self.env.metadata
        if switching is None:
            return BattleFeatures(metadata)
        return SwitchingFeatures(metadata, switching.successors)
