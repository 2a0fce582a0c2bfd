"""Some generated battles side by side, each with a team of its own."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from agents.evaluation.battles import MakeEnv, Outcomes, Policy, play_once
from agents.evaluation.seeds import derive, in_blocks
from agents.olpomdp import History, Settings, SoftmaxPolicy, learn
from agents.roles.initializers import first_weights
from agents.roles.library.role_set import RoleSet
from agents.roles.switching import PolicyLayout
from agents.roles.training import first_units
from agents.roles.units import Initializer, NewUnits

# When every attacker shares a kill, fighters learn to stand under a tower as the ballista fells it.
CREDIT = "killer"
_LEARNERS_AT_ONCE = 16  # more would outgrow the processor's cache; no result depends on it


class BattleSet:
    """Weights are (battles, agents, any), and their layout says what they are for."""

    def __init__(self, make_env: MakeEnv, numbers: Sequence[int]) -> None:
        """`make_env` makes generated battles, of which these `numbers` are played."""
        self.numbers = list(numbers)
        self.env = make_env(num_envs=len(numbers), reward=CREDIT)
        self.options = {"battle": self.numbers, "repeat": True}
        self.agents = len(self.env.metadata["agent_names"])
        self._make_env = make_env

    @property
    def names(self) -> list[str]:
        family = self.env.metadata["scenario"].partition(":")[0]
        return [f"{family}:{number}" for number in self.numbers]

    @cached_property
    def new_units(self) -> list[tuple[NewUnits, np.ndarray]]:
        return first_units(self.env, self.options)

    def only(self, rows: Sequence[int]) -> "BattleSet":
        return BattleSet(self._make_env, [self.numbers[row] for row in rows])

    def seeds(self, seed: int) -> list[int]:
        return [derive(seed, number) for number in self.numbers]

    def first_weights(self, initializer: Initializer, seed: int) -> np.ndarray:
        rows = zip(self.new_units, self.seeds(seed), strict=True)
        return np.array([first_weights(initializer, team, self.agents, own) for team, own in rows])

    def policy(self, weights: np.ndarray, seed: int, layout: PolicyLayout) -> SoftmaxPolicy:
        features = layout.features(self.env.metadata)
        return SoftmaxPolicy(weights, features, seed)

    def played_by(self, policy: Policy, seed: int) -> Outcomes:
        """One episode of each battle."""
        return play_once(policy, self.env, self.seeds(seed), self.options)

    def play(self, weights: np.ndarray, seed: int, layout: PolicyLayout) -> Outcomes:
        return self.played_by(self.policy(weights, seed, layout), seed)

    def play_switching(self, weights: np.ndarray, seed: int, role_set: RoleSet) -> Outcomes:
        """From the units' own weights, switching roles as the role_set does."""
        return self.play(role_set.with_switches(weights), seed, role_set.layout)

    def learn(
        self,
        weights: np.ndarray,
        episodes: int,
        seed: int,
        settings: Settings,
        layout: PolicyLayout,
    ) -> History:
        if len(self.numbers) > _LEARNERS_AT_ONCE:
            parts = [
                self.only(rows).learn(weights[list(rows)], episodes, seed, settings, layout)
                for rows in in_blocks(range(len(self.numbers)), _LEARNERS_AT_ONCE)
            ]
            return History(*map(np.concatenate, zip(*parts, strict=True)))
        features = layout.features(self.env.metadata)
        seeds = self.seeds(seed)
        return learn(self.env, features, weights, episodes, seeds, settings, self.options)
