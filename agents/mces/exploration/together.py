"""Exploring for a team that cannot talk: alternating best responses, from many starts."""

import math

import numpy as np

from agents.mces.exploration.estimates import estimate
from agents.mces.exploration.histories import Histories
from agents.mces.exploration.responses import Sketch, new_scratch, respond
from agents.mces.rounds import Rounds
from agents.mces.starts import Start, trees_for

_ALL_LISTED = 5000
_LEADERS, _PLAYED, _MOST_STARTS = 8, 24, 150
_WORK = 6_000_000  # of the responses at each rethink, for the leaders and again for the played
_CURIOSITY, _CAUTION = 2.0, 0.5  # standard errors
_STRAYING, _BLIND = 0.4, 0.1  # steps of an episode in which one agent, or all, act at random
_MOST_PLANS = 300  # of one agent's actions over the steps at which a response is free


class Together:
    """Plays the policies that would be best if the rewards were a little other than they seem."""

    needs_a_survey = False
    _sketch: Sketch

    def __init__(self, rounds: Rounds, histories: Histories, random: np.random.Generator) -> None:
        self._rounds = rounds
        self._histories = histories
        self._random = random
        self._leaders: list[np.ndarray] = []
        self._lightest = 1e-7
        self._work = 0

    def rethink(self, heard: np.ndarray, spent: float) -> None:
        """The first `heard` decides which sequences the policies list."""
        last = spent == 1
        if not self._leaders:
            self._lay_out(heard)
        problem = self._rounds.problem
        rewards = estimate(self._histories, problem, _CAUTION * last, ahead=False).values
        errors = estimate(self._histories, problem, 0).local_errors
        self._sketch = self._sketch._replace(rewards=rewards, errors=errors)
        self._work = 0
        found = [self._improved(policy) for policy in self._leaders]
        while not found or (self._work < _WORK and len(found) < _MOST_STARTS):
            leader = max(found, key=lambda pair: pair[0])[1] if len(found) % 2 else None
            found.append(self._improved(self._shaken(leader)))
        distinct = {round(value / problem.span, 9): policy for value, policy in found}
        self._leaders = [distinct[value] for value in sorted(distinct, reverse=True)[:_LEADERS]]
        self._work = 0
        played = self._leaders[:1]
        while not last and self._work < _WORK and len(played) < _PLAYED:
            doubt = int(self._random.integers(2**62)), _CURIOSITY
            tried = (
                self._leaders[number]
                for number in self._random.integers(len(self._leaders), size=2)
            )
            played.append(
                max((self._improved(each, doubt) for each in tried), key=lambda pair: pair[0])[1]
            )
        self._played = np.array(played)

    def act(self, step: int, _: np.ndarray, heard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The joint actions, and which of them were chosen blindly."""
        sketch, random, rows = self._sketch, self._random, len(heard)
        own = heard.clip(0)[:, None] // sketch.strides[:, 1] % sketch.sizes[:, 1]
        if not step:
            self._whose = random.integers(len(self._played), size=(rows, 1))
        self._at: np.ndarray = sketch.successors[self._at, own] if step else sketch.first + own
        horizon = self._rounds.problem.horizon
        blind = random.random(rows) < _BLIND / horizon
        straying = blind[:, None] | (random.random(own.shape) < _STRAYING / horizon)
        by_lot = (random.random(own.shape) * sketch.sizes[:, 0]).astype(int)
        return np.where(straying, by_lot, self._played[self._whose, self._at]) @ sketch.strides[
            :, 0
        ], blind

    def start(self, *_: np.ndarray) -> Start:
        return Start(self._trees, np.split(self._leaders[0].copy(), self._sketch.first[1:]))

    def _lay_out(self, heard: np.ndarray) -> None:
        self._trees = trees = trees_for(self._rounds, heard, _ALL_LISTED)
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
        self._sketch = Sketch(nothing, nothing, *known)
        self._scratch = new_scratch(self._sketch)
        self._owners = np.repeat(np.arange(len(trees)), lengths)
        self._depths = np.concatenate([tree.depth for tree in trees])

    def _shaken(self, leader: np.ndarray | None) -> np.ndarray:
        """A constant, open-loop or random policy; or a leader with one step's actions replaced."""
        random, horizon = self._random, self._rounds.problem.horizon
        counts = self._sketch.sizes[:, 0]
        kind = random.integers(3)
        plans = random.integers(counts, size=(horizon, len(counts)))
        policy = plans[self._depths * (kind > 0), self._owners]
        policy = random.integers(counts[self._owners]) if kind == 2 else policy
        if leader is None:
            return policy
        return np.where(self._depths == random.integers(horizon), policy, leader)

    def _improved(
        self, policy: np.ndarray, doubt: tuple[int, float] = (0, 0.0)
    ) -> tuple[float, np.ndarray]:
        """Respond in turn, in random order, until no agent gains."""
        horizon, counts = self._rounds.problem.horizon, self._sketch.sizes[:, 0]
        length = max(int(math.log(_MOST_PLANS, max(counts.max(), 2))), 1)
        windows = [(max(end - length, 0), end) for end in range(horizon, 0, -length)]
        turns = [
            (agent, window) for window in windows for agent in self._random.permutation(len(counts))
        ]
        value = self._respond(policy, 0, (0, 0), doubt)
        stale = turn = 0
        while stale < len(turns) and (turn < len(turns) or self._work < 2 * _WORK):
            trial = policy.copy()
            self._respond(trial, *turns[turn % len(turns)], doubt)
            gained = (
                value if np.array_equal(trial, policy) else self._respond(trial, 0, (0, 0), doubt)
            )
            better = gained > value + 1e-12 * self._rounds.problem.span
            value, policy, stale = (gained, trial, 1) if better else (value, policy, stale + 1)
            turn += 1
        return value, policy

    def _respond(
        self, policy: np.ndarray, agent: int, free: tuple[int, int], doubt: tuple[int, float]
    ) -> float:
        known = self._histories, self._sketch, self._scratch
        while True:
            value, work = respond(*known, policy, agent, free, self._lightest, doubt)
            self._work += work
            if not math.isnan(value):
                return value
            self._lightest *= 4
