"""Rounds of episodes on a Gymnasium vector environment, counted and checked.

In a round every row plays one whole episode, so that short episodes are not favoured.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv

from agents.common import autoreset
from agents.common.errors import InputError
from agents.common.jit import kernel
from agents.evaluation.seeds import derive
from agents.mces.problem import Problem
from agents.mces.sequences import OVER, Sequences

MakeEnv = Callable[[int], VectorEnv]
BATCHES = 128, 512, 2048, 8192
_ROUNDS_PER_BATCH = 32  # a batch grows only once it is this small a part of the episodes so far
# Gives each row's action from the step, what the row last saw or OVER, and what it was last paid.
Act = Callable[[int, np.ndarray, np.ndarray], np.ndarray]


class OutOfSteps(Exception):
    """The next round could pass the step budget."""


class Round(NamedTuple):
    """By step and row. After a row's end it has heard OVER, and is paid nothing."""

    heard: np.ndarray  # (horizon + 1, rows) before each step, and after the last
    actions: np.ndarray
    rewards: np.ndarray


class Plays(Protocol):
    problem: Problem

    def play(self, purpose: str, episodes: int, act: Act) -> Round:
        """One round, of a size that suits so many episodes."""


class Rounds:
    """Counts every step that the environment takes, but for its resets."""

    def __init__(self, make_env: MakeEnv, problem: Problem, seed: int, max_steps: int) -> None:
        self._make_env = make_env
        self._seed = seed
        self._envs: dict[tuple[str, int], VectorEnv] = {}
        self.problem = problem
        self.max_steps = max_steps
        self.steps = 0
        self.on_round: Callable[[], None] = lambda: None
        env = self._env("follow", BATCHES[0])
        self.slow = not env.metadata.get("batched", False)  # its rows are stepped one by one
        observations, self.actions = _sizes(env)
        self.observations = observations - problem.blank_start
        whole = self.actions, self.observations
        self.team = [(int(actions), int(seen)) for actions, seen in problem.team] or [whole]
        if tuple(map(math.prod, zip(*self.team, strict=True))) != whole:
            raise InputError(
                f"the team's actions and observations must multiply to the environment's "
                f"{self.actions:,} and {self.observations:,}"
            )

    def play(self, purpose: str, episodes: int, act: Act) -> Round:
        problem = self.problem
        rows = max(size * (size * _ROUNDS_PER_BATCH <= episodes) for size in BATCHES)
        rows = BATCHES[0] if self.slow else max(rows, BATCHES[0])
        if self.steps + rows * problem.horizon > self.max_steps:
            raise OutOfSteps
        env = self._env(purpose, rows)
        played = Round(
            np.full((problem.horizon + 1, rows), OVER),
            np.zeros((problem.horizon, rows), np.int64),
            np.zeros((problem.horizon, rows)),
        )
        played.heard[0] = self._checked_start(env.reset()[0])
        mode = autoreset.mode_of(env)
        resetting = 0
        for step in range(problem.horizon):
            played.actions[step] = act(step, played.heard[step], played.rewards[step - 1])
            self.steps += rows - resetting
            seen, rewards, ended, _ = autoreset.step(env, mode, played.actions[step].copy())
            resetting = int(np.count_nonzero(ended)) * (mode is AutoresetMode.NEXT_STEP)
            results = np.asarray(seen, np.int64), np.asarray(rewards, np.float64), np.asarray(ended)
            low, high, going = _take_in(played, step, *results, self.observations)
            self._check_range(low, high)
            if not going:
                break
        self.on_round()
        return played

    def close(self) -> None:
        for env in self._envs.values():
            env.close()

    def own(self, agent: int, heard: np.ndarray) -> np.ndarray:
        """One agent's part of what the team heard."""
        later = math.prod(observations for _, observations in self.team[agent + 1 :])
        return np.where(heard == OVER, OVER, heard // later % self.team[agent][1])

    def joint(self, actions: Sequence[np.ndarray]) -> np.ndarray:
        return np.ravel_multi_index(tuple(actions), [count for count, _ in self.team])

    def _env(self, purpose: str, rows: int) -> VectorEnv:
        # Following has its own streams, so one seed gives all methods the same start and pruning.
        if (purpose, rows) not in self._envs:
            env = self._envs[purpose, rows] = self._make_env(rows)
            env.reset(seed=derive(self._seed, purpose, rows))
        return self._envs[purpose, rows]

    def _checked_start(self, seen: np.ndarray) -> np.ndarray | int:
        blank = self.problem.blank_start
        if blank and (seen != self.observations).any():
            raise InputError("a reset shows more than the last observation: set blank_start=False")
        if seen.min() < 0 or seen.max() >= self.observations + blank:
            raise InputError("a reset gave an observation outside the space")
        return 0 if blank else seen

    def _check_range(self, low: float, high: float) -> None:
        problem = self.problem
        slack = 1e-6 * problem.span  # the environment may round to float32
        if not problem.lowest_reward - slack <= low <= high <= problem.highest_reward + slack:
            raise InputError(
                f"steps paid from {low:g} to {high:g}, counting 0 after an early end, outside the "
                f"stated range of {problem.lowest_reward:g} to {problem.highest_reward:g}"
            )


class Seat:
    """The game of one agent of a team, while the others follow their `policies` as they stand."""

    def __init__(
        self, rounds: Rounds, agent: int, trees: Sequence[Sequences], policies: Sequence[np.ndarray]
    ) -> None:
        self.problem = rounds.problem
        self._rounds = rounds
        self._agent = agent
        self._trees = trees
        self._policies = policies

    def play(self, purpose: str, episodes: int, act: Act) -> Round:
        rounds = self._rounds
        at: dict[int, np.ndarray] = {}  # each other agent's sequence, by row

        def together(step: int, heard: np.ndarray, paid: np.ndarray) -> np.ndarray:
            actions = []
            for agent, tree in enumerate(self._trees):
                own = rounds.own(agent, heard)
                if agent == self._agent:
                    actions.append(act(step, own, paid))
                else:
                    at[agent] = tree.children(at[agent], own.clip(0)) if step else own.clip(0)
                    actions.append(self._policies[agent][at[agent]])
            return rounds.joint(actions)

        return rounds.play(purpose, episodes, together)


def _sizes(env: VectorEnv) -> list[int]:
    sizes = []
    for space in env.single_observation_space, env.single_action_space:
        if not isinstance(space, Discrete) or space.start != 0:
            raise InputError(f"observations and actions must be Discrete from 0, not {space}")
        sizes.append(int(space.n))
    return sizes


@kernel(allocates=True)
def _take_in(
    played: Round,
    step: int,
    seen: np.ndarray,
    rewards: np.ndarray,
    ended: np.ndarray,
    observations: int,
) -> tuple[float, float, int]:
    """Returns the step's lowest and highest reward, and how many episodes go on."""
    steps_remain = step + 1 < len(played.rewards)
    heard, after, paid = played.heard[step], played.heard[step + 1], played.rewards[step]
    low = np.inf
    high = -np.inf
    going = 0
    for row in range(len(seen)):
        if heard[row] == OVER:
            continue
        paid[row] = rewards[row]
        low, high = min(low, rewards[row]), max(high, rewards[row])
        if np.isnan(rewards[row]):
            raise InputError("a step's reward is not a number")
        if steps_remain and ended[row]:
            low, high = min(low, 0.0), max(high, 0.0)
        elif 0 <= seen[row] < observations:
            after[row] = seen[row]
            going += steps_remain
        elif steps_remain:
            raise InputError("a step gave an observation outside the space, or the blank one")
    return low, high, going
