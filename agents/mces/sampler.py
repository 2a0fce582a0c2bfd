"""Rounds of episodes on a Gymnasium vector environment.

In a round every row plays one whole episode, so that short episodes are not favoured.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv

from agents.common import autoreset
from agents.common.errors import InputError
from agents.common.jit import kernel
from agents.evaluation.seeds import derive
from agents.mces.problem import Problem
from agents.mces.sequences import Sequences

MakeEnv = Callable[[int], VectorEnv]
BATCHES = 128, 512, 2048, 8192
_ROUNDS_PER_BATCH = 32  # a batch grows only once it is this small a part of the episodes so far
_NONE = -1


class OutOfSteps(Exception):
    """The next round could pass the step budget."""


class Lineup(NamedTuple):
    """What to try where. At a sequence, the actions take turns, starting with the policy's own."""

    explored: np.ndarray  # (sequences,) whether an episode may depart from the policy here
    racing: np.ndarray  # (sequences, actions) the actions that take turns
    turn: np.ndarray  # (sequences,) whose turn is next
    own_return: np.ndarray  # (sequences,) the latest return of the policy's own action

    @classmethod
    def empty(cls, tree: Sequences) -> "Lineup":
        size = len(tree)
        racing = np.zeros((size, tree.actions), bool)
        return cls(np.zeros(size, bool), racing, np.zeros(size, np.int64), np.zeros(size))


class Leads(NamedTuple):
    """Samples, in order, of a neighbour's return from its sequence onward less the policy's."""

    sequence: np.ndarray
    action: np.ndarray
    lead: np.ndarray


class _Episodes(NamedTuple):
    visited: np.ndarray  # (horizon, rows) the sequence at each step, or _NONE once it is over
    explored: np.ndarray  # the sequence at which the row explored, or _NONE
    tried: np.ndarray  # the action that it took there
    earned: np.ndarray  # the return since then, or since the start
    resetting: np.ndarray  # whether the row's episode ended with the last step


class Sampler:
    """Counts every step that the environment takes, but for its resets."""

    def __init__(self, make_env: MakeEnv, problem: Problem, seed: int, max_steps: int) -> None:
        self._make_env = make_env
        self._problem = problem
        self._seed = seed
        self._max_steps = max_steps
        self._envs: dict[tuple[str, int], VectorEnv] = {}
        self._explorations = 0
        self.steps = 0
        self.on_round: Callable[[], None] = lambda: None
        observations, actions = _sizes(self._env("follow", BATCHES[0]))
        heard = observations - problem.blank_start
        self.tree = Sequences(heard, actions, problem.horizon, problem.blank_start)
        self._nowhere = Lineup.empty(self.tree)

    def follow(self, policy: np.ndarray, episodes: int) -> tuple[np.ndarray, float]:
        """How often the policy acts on each sequence in exactly `episodes`, and its mean return."""
        rows = _batch(episodes)
        visits = np.zeros(len(self.tree), np.int64)
        total = 0.0
        for done in range(0, episodes, rows):
            played = self._play(self._env("follow", rows), policy, self._nowhere, 0)
            visited = played.visited[:, : episodes - done]
            np.add.at(visits, visited[visited != _NONE], 1)
            total += played.earned[: episodes - done].sum()
        return visits, total / episodes

    def explore(self, policy: np.ndarray, lineup: Lineup, from_depth: int) -> Leads:
        """A round in which each episode explores once, at its first chance from that depth on."""
        rows = _batch(self._explorations)
        self._explorations += rows
        played = self._play(self._env("explore", rows), policy, lineup, from_depth)
        return Leads(*_pair(policy, lineup.own_return, played))

    def close(self) -> None:
        for env in self._envs.values():
            env.close()

    def _env(self, purpose: str, rows: int) -> VectorEnv:
        # Following has its own streams, so one seed gives all methods the same start and pruning.
        if (purpose, rows) not in self._envs:
            env = self._envs[purpose, rows] = self._make_env(rows)
            env.reset(seed=derive(self._seed, purpose, rows))
        return self._envs[purpose, rows]

    def _play(self, env: VectorEnv, policy: np.ndarray, lineup: Lineup, depth: int) -> _Episodes:
        problem = self._problem
        tree = self.tree
        rows = env.num_envs
        if self.steps + rows * problem.horizon > self._max_steps:
            raise OutOfSteps
        played = _Episodes(
            np.full((problem.horizon + 1, rows), _NONE), np.full(rows, _NONE),
            np.zeros(rows, np.int64), np.zeros(rows), np.zeros(rows, bool),
        )  # fmt: skip
        played.visited[0] = self._roots(env.reset()[0])
        mode = autoreset.mode_of(env)
        pauses = mode is AutoresetMode.NEXT_STEP
        for step in range(problem.horizon):
            actions = np.zeros(rows, np.int64)
            _act(policy, lineup, played, step, step >= depth, actions)
            self.steps += rows - pauses * int(np.count_nonzero(played.resetting))
            seen, rewards, played.resetting[:], _ = autoreset.step(env, mode, actions)
            seen = np.asarray(seen, np.int64)
            rewards = np.asarray(rewards, np.float64)
            low, high, going = _observe(played, step, seen, rewards, tree.roots, tree.observations)
            self._check_range(low, high)
            if not going:
                break
        self.on_round()
        return played._replace(visited=played.visited[:-1])

    def _roots(self, seen: np.ndarray) -> np.ndarray | int:
        tree = self.tree
        if tree.blank_start and (seen != tree.observations).any():
            raise InputError("a reset shows more than the last observation: set blank_start=False")
        if seen.min() < 0 or seen.max() >= tree.observations + tree.blank_start:
            raise InputError("a reset gave an observation outside the space")
        return 0 if tree.blank_start else seen

    def _check_range(self, low: float, high: float) -> None:
        problem = self._problem
        slack = 1e-6 * problem.span  # the environment may round to float32
        if not problem.lowest_reward - slack <= low <= high <= problem.highest_reward + slack:
            raise InputError(
                f"steps paid from {low:g} to {high:g}, counting 0 after an early end, outside the "
                f"stated range of {problem.lowest_reward:g} to {problem.highest_reward:g}"
            )


def _batch(episodes: int) -> int:
    return max(BATCHES[0], *(rows * (rows * _ROUNDS_PER_BATCH <= episodes) for rows in BATCHES))


def _sizes(env: VectorEnv) -> list[int]:
    sizes = []
    for space in env.single_observation_space, env.single_action_space:
        if not isinstance(space, Discrete) or space.start != 0:
            raise InputError(f"observations and actions must be Discrete from 0, not {space}")
        sizes.append(int(space.n))
    return sizes


@kernel
def _act(
    policy: np.ndarray,
    lineup: Lineup,
    played: _Episodes,
    step: int,
    may_explore: bool,
    actions: np.ndarray,
) -> None:
    last = lineup.racing.shape[1] - 1
    for row in range(len(actions)):
        sequence = played.visited[step, row]
        if sequence == _NONE:
            continue
        action = policy[sequence]
        if may_explore and played.explored[row] == _NONE and lineup.explored[sequence]:
            action = lineup.turn[sequence]
            while not lineup.racing[sequence, action]:
                action = (action + 1) * (action < last)
            lineup.turn[sequence] = (action + 1) * (action < last)
            played.explored[row] = sequence
            played.tried[row] = action
            played.earned[row] = 0.0
        actions[row] = action


@kernel(allocates=True)
def _observe(
    played: _Episodes,
    step: int,
    seen: np.ndarray,
    rewards: np.ndarray,
    roots: int,
    observations: int,
) -> tuple[float, float, int]:
    """Take in a step. Returns its lowest and highest reward, and how many episodes go on."""
    visited = played.visited
    earned = played.earned
    ended = played.resetting
    steps_remain = step + 2 < len(visited)
    low = np.inf
    high = -np.inf
    going = 0
    for row in range(len(seen)):
        if visited[step, row] == _NONE:
            continue
        earned[row] += rewards[row]
        low, high = min(low, rewards[row]), max(high, rewards[row])
        if np.isnan(rewards[row]):
            raise InputError("a step's reward is not a number")
        if steps_remain and ended[row]:
            low, high = min(low, 0.0), max(high, 0.0)
        elif steps_remain:
            if not 0 <= seen[row] < observations:
                raise InputError("a step gave an observation outside the space, or the blank one")
            visited[step + 1, row] = roots + visited[step, row] * observations + seen[row]
            going += 1
    return low, high, going


@kernel(allocates=True)
def _pair(
    policy: np.ndarray, own_return: np.ndarray, played: _Episodes
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows took their turns in order, so each neighbour follows the policy's action of its lap."""
    explored = played.explored
    tried = played.tried
    earned = played.earned
    sequences = np.empty_like(explored)
    actions = np.empty_like(tried)
    leads = np.empty_like(earned)
    count = 0
    for row, sequence in enumerate(explored):
        if sequence == _NONE:
            continue
        if tried[row] == policy[sequence]:
            own_return[sequence] = earned[row]
        else:
            sequences[count] = sequence
            actions[count] = tried[row]
            leads[count] = earned[row] - own_return[sequence]
            count += 1
    return sequences[:count], actions[:count], leads[:count]
