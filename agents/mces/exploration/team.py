"""Exploring for a team that cannot talk: alternating best responses, from many starts."""

import math

import numpy as np

from agents.mces.exploration.estimates import estimate
from agents.mces.exploration.histories import Histories
from agents.mces.exploration.responses import EmpiricalModel, new_scratch, respond
from agents.mces.rounds import Rounds
from agents.mces.starts import ALL_LISTED_IN_A_TEAM, Start, trees_for

_LEADERS, _PLAYED, _MOST_STARTS = 8, 24, 150
_WORK = 6_000_000  # of the responses at each replanning, for the leaders and again for the played
_OPTIMISM, _PESSIMISM = 2.0, 0.5  # standard errors
_DEVIATING, _BLIND = 0.4, 0.1  # steps of an episode in which one agent, or all, act at random
_MOST_PLANS = 300  # of one agent's actions over the steps at which a response is free


class TeamExplorer:
    """Plays the policies that would be best if the rewards were a little other than they seem."""

    needs_a_survey = False
    _model: EmpiricalModel

    def __init__(self, rounds: Rounds, histories: Histories, random: np.random.Generator) -> None:
        self._rounds = rounds
        self._histories = histories
        self._random = random
        self._leaders: list[np.ndarray] = []
        self._lightest = 1e-7
        self._work = 0

    def replan(self, heard: np.ndarray, spent: float) -> None:
        """The first `heard` decides which sequences the policies list."""
        last = spent == 1
        if not self._leaders:
            self._lay_out(heard)
        problem = self._rounds.problem
        rewards = estimate(self._histories, problem, _PESSIMISM * last, ahead=False).values
        errors = estimate(self._histories, problem, 0).local_errors
        self._model = self._model._replace(rewards=rewards, errors=errors)
        self._work = 0
        found = [self._improved(policy) for policy in self._leaders]
        while not found or (self._work < _WORK and len(found) < _MOST_STARTS):
            leader = _best(found) if len(found) % 2 else None
            found.append(self._improved(self._perturbed(leader)))
        distinct = {round(value / problem.span, 9): policy for value, policy in found}
        self._leaders = [distinct[value] for value in sorted(distinct, reverse=True)[:_LEADERS]]
        self._work = 0
        played = self._leaders[:1]
        while not last and self._work < _WORK and len(played) < _PLAYED:
            noise = int(self._random.integers(2**62)), _OPTIMISM
            drawn = self._random.integers(len(self._leaders), size=2)
            played.append(_best([self._improved(self._leaders[each], noise) for each in drawn]))
        self._played = np.array(played)

    def act(self, step: int, _: np.ndarray, heard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The joint actions, and which of them were chosen blindly."""
        model, random, rows = self._model, self._random, len(heard)
        own = heard.clip(0)[:, None] // model.strides[:, 1] % model.sizes[:, 1]
        if not step:
            self._whose = random.integers(len(self._played), size=(rows, 1))
        self._at: np.ndarray = model.successors[self._at, own] if step else model.first + own
        horizon = self._rounds.problem.horizon
        blind = random.random(rows) < _BLIND / horizon
        deviating = blind[:, None] | (random.random(own.shape) < _DEVIATING / horizon)
        by_lot = (random.random(own.shape) * model.sizes[:, 0]).astype(int)
        actions = np.where(deviating, by_lot, self._played[self._whose, self._at])
        return actions @ model.strides[:, 0], blind

    def start(self, *_: np.ndarray) -> Start:
        return Start(self._trees, np.split(self._leaders[0].copy(), self._model.first[1:]))

    def _lay_out(self, heard: np.ndarray) -> None:
        self._trees = trees = trees_for(self._rounds, heard, ALL_LISTED_IN_A_TEAM)
        sizes = np.array(self._rounds.team)
        strides = np.vstack([np.cumprod(sizes[:0:-1], axis=0)[::-1], [1, 1]])
        lengths = [len(tree) for tree in trees]
        first = np.cumsum(lengths) - lengths
        successors = [
            np.pad(tree.successors() + start, ((0, 0), (0, sizes[:, 1].max() - tree.observations)))
            for tree, start in zip(trees, first, strict=True)
        ]
        nothing = np.zeros((0, 0))
        known = self._rounds.problem.discount, sizes, strides, first, np.vstack(successors)
        self._model = EmpiricalModel(nothing, nothing, *known)
        self._scratch = new_scratch(self._model)
        self._owners = np.repeat(np.arange(len(trees)), lengths)
        self._depths = np.concatenate([tree.depth for tree in trees])

    def _perturbed(self, leader: np.ndarray | None) -> np.ndarray:
        """A constant, open-loop or random policy; or a leader with one step's actions replaced."""
        random, horizon = self._random, self._rounds.problem.horizon
        counts = self._model.sizes[:, 0]
        kind = random.integers(3)
        plans = random.integers(counts, size=(horizon, len(counts)))
        policy = plans[self._depths * (kind > 0), self._owners]
        policy = random.integers(counts[self._owners]) if kind == 2 else policy
        if leader is None:
            return policy
        return np.where(self._depths == random.integers(horizon), policy, leader)

    def _improved(
        self, policy: np.ndarray, noise: tuple[int, float] = (0, 0.0)
    ) -> tuple[float, np.ndarray]:
        """Respond in turn, in random order, until no agent gains."""
        horizon, counts = self._rounds.problem.horizon, self._model.sizes[:, 0]
        length = max(int(math.log(_MOST_PLANS, max(counts.max(), 2))), 1)
        windows = [(max(end - length, 0), end) for end in range(horizon, 0, -length)]
        turns = [
            (agent, window) for window in windows for agent in self._random.permutation(len(counts))
        ]
        value = self._respond(policy, 0, (0, 0), noise)
        stale = turn = 0
        while stale < len(turns) and (turn < len(turns) or self._work < 2 * _WORK):
            trial = policy.copy()
            self._respond(trial, *turns[turn % len(turns)], noise)
            same = np.array_equal(trial, policy)
            gained = value if same else self._respond(trial, 0, (0, 0), noise)
            better = gained > value + 1e-12 * self._rounds.problem.span
            value, policy, stale = (gained, trial, 1) if better else (value, policy, stale + 1)
            turn += 1
        return value, policy

    def _respond(
        self, policy: np.ndarray, agent: int, free: tuple[int, int], noise: tuple[int, float]
    ) -> float:
        known = self._histories, self._model, self._scratch
        while True:
            value, work = respond(*known, policy, agent, free, self._lightest, noise)
            self._work += work
            if not math.isnan(value):
                return value
            self._lightest *= 4


def _best(valued: list[tuple[float, np.ndarray]]) -> np.ndarray:
    return max(valued, key=lambda pair: pair[0])[1]
