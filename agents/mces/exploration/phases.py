"""Explore at random, then in phases that each play what the samples so far suggest."""

from collections.abc import Callable

import numpy as np

from agents.evaluation.seeds import derive
from agents.mces.exploration import histories
from agents.mces.exploration.estimates import upper_bounds
from agents.mces.exploration.histories import NONE
from agents.mces.exploration.single_agent import SingleAgentExplorer
from agents.mces.exploration.team import TeamExplorer
from agents.mces.rounds import Round, Rounds
from agents.mces.starts import Start

_AT_RANDOM, _SURVEY = 0.08, 0.05  # shares of the steps
_PHASES = 12
_MOST_KEPT = 2_000_000  # steps of a phase, from which the sequences that occur are taken
_MOST_IN_A_ROUND = 500_000  # steps
Choose = Callable[[int, np.ndarray, np.ndarray], tuple[np.ndarray, ...]]


class Exploration:
    def __init__(self, rounds: Rounds, steps: int, risk: float, seed: int) -> None:
        """`risk` is the chance that the `upper_bound` may be wrong."""
        problem = rounds.problem
        self.steps = steps
        self._rounds = rounds
        self._risk = risk
        self._random = np.random.default_rng(derive(seed, "exploration"))
        self._histories = histories.new_histories(
            problem.horizon, rounds.actions, rounds.observations
        )
        self._explorer = (
            TeamExplorer(rounds, self._histories, self._random)
            if len(rounds.team) > 1
            else SingleAgentExplorer(rounds, self._histories, risk, self._random)
        )
        self._latest: list[Round] = []

    @property
    def upper_bound(self) -> float:
        """The most that any policy earns, even one that pools the agents' observations."""
        rounds = self._rounds
        bounds = upper_bounds(self._histories, rounds.problem, rounds.observations, self._risk)
        return float(bounds[0, 0])

    def run(self) -> Start:
        explorer = self._explorer
        last = 1 - _SURVEY * explorer.needs_a_survey
        self._play(_AT_RANDOM, self._at_random)
        for share in np.geomspace(_AT_RANDOM, last, _PHASES + 1)[1:]:
            if self._has_room() and self._rounds.steps < share * self.steps:
                explorer.replan(self._kept()[0], self._rounds.steps / self.steps)
                self._play(share, explorer.act)
        explorer.replan(self._kept()[0], 1)
        if explorer.needs_a_survey and self._has_room():
            self._play(1, explorer.act)
        return explorer.start(*self._kept())

    def best_so_far(self) -> Start | None:
        if not self._latest:
            return None
        self._explorer.replan(self._kept()[0], 1)
        return self._explorer.start(*self._kept())

    def _at_random(self, _: int, __: np.ndarray, heard: np.ndarray) -> tuple[np.ndarray, ...]:
        rows = len(heard)
        return self._random.integers(self._rounds.actions, size=rows), np.ones(rows, bool)

    def _has_room(self) -> bool:
        return histories.has_room(self._histories, _MOST_IN_A_ROUND)

    def _kept(self) -> tuple[np.ndarray, np.ndarray]:
        """What was heard and done in the latest phase."""
        heard, actions, _ = zip(*self._latest, strict=True)
        return np.hstack(heard), np.hstack(actions)

    def _play(self, share: float, choose: Choose) -> None:
        """At least one round, and on until this share of the steps is spent."""
        played = [self._round(choose)]
        self._latest = played
        while self._rounds.steps < share * self.steps and self._has_room():
            latest = self._round(choose)
            played += [latest] * (len(played) * latest.actions.size < _MOST_KEPT)

    def _round(self, choose: Choose) -> Round:
        horizon = self._rounds.problem.horizon
        places = actions = blind = np.zeros(0)
        depth = 0

        def act(step: int, heard: np.ndarray, paid: np.ndarray) -> np.ndarray:
            nonlocal places, actions, blind, depth
            if not step:
                places = np.tile([[0], [NONE]], len(heard))
                actions, blind, paid = (
                    np.zeros(len(heard), kind) for kind in (np.int64, bool, float)
                )
            histories.record(self._histories, step, places, actions, blind, paid, heard)
            actions, blind = choose(step, places, heard)
            depth = step + 1
            return actions

        episodes = min(self.steps // 2, 16 * _MOST_IN_A_ROUND) // (horizon + 1)
        played = self._rounds.play("exploration", episodes, act)
        last = played.rewards[depth - 1], played.heard[depth]
        histories.record(self._histories, depth, places, actions, blind, *last)
        return played
