"""Samples of a policy's visits and returns, and of its neighbours' leads over it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from agents.common.jit import kernel
from agents.mces.rounds import Plays, Round, Rounds, Seat
from agents.mces.sequences import OVER, Links, Sequences, following

_NONE = -1


class Schedule(NamedTuple):
    """What to try where. At a sequence, the actions take turns, starting with the policy's own."""

    explored: np.ndarray  # (sequences,) whether an episode may depart from the policy here
    racing: np.ndarray  # (sequences, actions) the actions that take turns
    turn: np.ndarray  # (sequences,) whose turn is next
    own_return: np.ndarray  # (sequences,) the latest return of the policy's own action
    own_range: np.ndarray  # (sequences,) the range that was predicted for that episode

    @classmethod
    def empty(cls, tree: Sequences) -> "Schedule":
        size = len(tree)
        racing = np.zeros((size, tree.actions), bool)
        return cls(np.zeros(size, bool), racing, np.zeros(size, np.int64), *np.zeros((2, size)))


class Leads(NamedTuple):
    """Samples, in order, of a neighbour's return from its sequence onward less the policy's."""

    sequence: np.ndarray
    action: np.ndarray
    lead: np.ndarray
    reach: np.ndarray  # how far from 0 it was predicted to lie at most, if that was asked


class _Episodes(NamedTuple):
    visited: np.ndarray  # (horizon, rows) the sequence at each step, or _NONE once it is over
    explored: np.ndarray  # the step at which the row explored, or _NONE
    tried: np.ndarray  # the action that it took there


class Sampler:
    """For one agent, or for a team that pools what it sees."""

    def __init__(self, game: Plays, tree: Sequences) -> None:
        self._game = game
        self._explorations = 0
        self._nowhere = Schedule.empty(tree)
        self._discount = game.problem.discount
        self.tree = tree

    def follow(self, policy: np.ndarray, episodes: int) -> tuple[np.ndarray, np.ndarray]:
        """In exactly `episodes`: each sequence's visits, and the returns' mean and variance."""
        visits = np.zeros(len(self.tree), np.int64)
        discounts = self._discount ** np.arange(self.tree.horizon)
        done, level, sums = 0, None, np.zeros(2)
        while done < episodes:
            own, played = self._play("follow", episodes, policy, self._nowhere, 0)
            visited = own.visited[:, : episodes - done]
            np.add.at(visits, visited[visited != _NONE], 1)
            returns = discounts @ played.rewards[:, : episodes - done]
            level = returns[0] if level is None else level  # so that large rewards lose no digits
            sums += np.sum(returns - level), np.sum((returns - level) ** 2)
            done += len(returns)
        variance = max(sums[1] - sums[0] ** 2 / episodes, 0) / max(episodes - 1, 1)
        return visits, np.array([level + sums[0] / episodes, variance])

    def explore(
        self,
        policy: np.ndarray,
        schedule: Schedule,
        from_depth: int,
        predict: Callable[[Round], np.ndarray] | None = None,
    ) -> Leads:
        """A round in which each episode explores once, at its first chance from that depth on.

        `predict` gives each episode's range of returns.
        """
        own, played = self._play("explore", self._explorations, policy, schedule, from_depth)
        self._explorations += len(own.tried)
        ranges = predict(played) if predict else np.zeros(len(own.tried))
        return Leads(*_pair(policy, schedule, own, played.rewards, self._discount, ranges))

    def _play(
        self, purpose: str, episodes: int, policy: np.ndarray, schedule: Schedule, depth: int
    ) -> tuple[_Episodes, Round]:
        own: list[_Episodes] = []

        def act(step: int, heard: np.ndarray, _: np.ndarray) -> np.ndarray:
            rows = len(heard)
            if not step:
                visited = np.full((self.tree.horizon, rows), _NONE)
                own.append(_Episodes(visited, np.full(rows, _NONE), np.zeros(rows, np.int64)))
            actions = np.zeros(rows, np.int64)
            _act(policy, schedule, self.tree.links, own[0], step, heard, step >= depth, actions)
            return actions

        played = self._game.play(purpose, episodes, act)
        return own[0], played


def samplers_for(
    rounds: Rounds, trees: Sequence[Sequences], policies: Sequence[np.ndarray]
) -> list[Sampler]:
    if len(trees) == 1:
        return [Sampler(rounds, trees[0])]
    return [Sampler(Seat(rounds, agent, trees, policies), tree) for agent, tree in enumerate(trees)]


@kernel
def _act(
    policy: np.ndarray,
    schedule: Schedule,
    links: Links,
    own: _Episodes,
    step: int,
    heard: np.ndarray,
    may_explore: bool,
    actions: np.ndarray,
) -> None:
    last = schedule.racing.shape[1] - 1
    for row in range(len(actions)):
        if heard[row] == OVER:
            continue
        sequence = heard[row]
        if step:
            sequence = following(links, own.visited[step - 1, row], step - 1, heard[row])
        own.visited[step, row] = sequence
        action = policy[sequence]
        if may_explore and own.explored[row] == _NONE and schedule.explored[sequence]:
            action = schedule.turn[sequence]
            while not schedule.racing[sequence, action]:
                action = (action + 1) * (action < last)
            schedule.turn[sequence] = (action + 1) * (action < last)
            own.explored[row] = step
            own.tried[row] = action
        actions[row] = action


@kernel(allocates=True)
def _pair(
    policy: np.ndarray,
    schedule: Schedule,
    own: _Episodes,
    rewards: np.ndarray,
    discount: float,
    ranges: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Rows took their turns in order, so each neighbour follows the policy's action of its lap."""
    sequences = np.empty_like(own.tried)
    actions = np.empty_like(own.tried)
    leads = np.empty_like(ranges)
    reaches = np.empty_like(ranges)
    count = 0
    for row, since in enumerate(own.explored):
        if since == _NONE:
            continue
        earned = 0.0
        for step in range(len(rewards) - 1, since - 1, -1):
            earned = rewards[step, row] + discount * earned
        sequence = own.visited[since, row]
        if own.tried[row] == policy[sequence]:
            schedule.own_return[sequence] = earned
            schedule.own_range[sequence] = ranges[row]
        else:
            sequences[count] = sequence
            actions[count] = own.tried[row]
            leads[count] = earned - schedule.own_return[sequence]
            reaches[count] = (ranges[row] + schedule.own_range[sequence]) / 2
            count += 1
    return sequences[:count], actions[:count], leads[:count], reaches[:count]
