"""A behavioral Q-learner for any Gymnasium environment whose observations are sectors of a grid."""

from collections.abc import Callable, Hashable, Sequence
from types import SimpleNamespace
from typing import NamedTuple

import gymnasium
import numpy as np

from agents.behavioral.definition import Lesson
from agents.behavioral.models import Parameters
from agents.behavioral.rule import SIDES, biased_q_learning, prelec
from agents.common.errors import InputError

Sector = tuple[int, int]
_NO_MEMORY = np.zeros((0, 0))


class Step(NamedTuple):
    context: int  # the episode's first observation
    step: int
    x: int
    y: int
    action: int
    reward: float
    judgment: float  # the chance of success, as stated before the step


class _ValueTable(NamedTuple):
    values: np.ndarray  # (sectors,)
    visits: np.ndarray  # (sectors,)


class BehavioralAgent:
    """A Q-learner with human biases, which judges a given path or learns to fly its own.

    Its state is its sector together with the episode's first observation.

    Args:
        parameters: Its learning rate and biases.
        sectors: The (x, y) of each observation.
        reward_range: The least and the greatest reward. Values start midway.
        decay: The n-th update of a value has the step α / n^decay, which lets values settle.
        seed: For its own choices.
    """

    def __init__(
        self,
        parameters: Parameters,
        sectors: Sequence[Sector],
        reward_range: tuple[float, float] = (-1.0, 1.0),
        decay: float = 0.0,
        seed: int | None = None,
    ) -> None:
        if not reward_range[0] < reward_range[1]:
            raise InputError(f"reward_range must rise, but is {reward_range}")
        if not 0 <= decay <= 1:
            raise InputError(f"decay must lie between 0 and 1, not {decay}")
        self._p = SimpleNamespace(
            **parameters.in_full(), spill_every_step=parameters.spill_every_step
        )
        self._learning_rate = parameters.learning_rate
        self._decay = decay
        self._low, self._high = map(float, reward_range)
        self._sectors = [(int(x), int(y)) for x, y in sectors]
        cells = {sector: cell for cell, sector in enumerate(dict.fromkeys(self._sectors))}
        self._cells = [cells[sector] for sector in self._sectors]
        # Equation 2 shrinks the neighbours even at ε = 0, so without spill-over there are none.
        sides = () if parameters.spill_over is None else SIDES
        beside = ([(x + dx, y + dy) for dx, dy in sides] for x, y in cells)
        self._neighbours = [np.array([cells[n] for n in near if n in cells]) for near in beside]
        self._tables: dict[Hashable, _ValueTable] = {}
        self._random = np.random.default_rng(seed)

    def judge(self, env: gymnasium.Env, path: Sequence[int], seed: int | None = None) -> list[Step]:
        """Follow `path`, a sequence of actions, for one episode, and learn Q(s) along it."""

        def choose(context: int, step: int, cell: int) -> tuple[int, _ValueTable]:
            if step >= len(path):
                raise InputError(f"the episode goes on after the path's {len(path)} actions")
            return int(path[step]), self._table(context)

        def future(context: int, step: int, cell: int) -> float:
            return float(self._table(context).values[cell])

        return self._play(env, seed, choose, future, learning=True)

    def fly(
        self,
        env: gymnasium.Env,
        exploration: float = 0.1,
        learning: bool = True,
        seed: int | None = None,
    ) -> list[Step]:
        """Choose its own actions for one episode, and learn Q(s, a), with the step number in s.

        `exploration` is the chance of a random action in place of the best one.
        """
        if not 0 <= exploration <= 1:
            raise InputError(f"exploration must lie between 0 and 1, not {exploration}")
        if not isinstance(env.action_space, gymnasium.spaces.Discrete):
            raise InputError(f"the agent needs Discrete actions, not {env.action_space}")
        actions = range(env.action_space.n)

        def values(context: int, step: int, cell: int) -> list[float]:
            return [self._table((context, step, action)).values[cell] for action in actions]

        def choose(context: int, step: int, cell: int) -> tuple[int, _ValueTable]:
            offered = values(context, step, cell)
            floor = -np.inf if self._random.random() < exploration else max(offered)
            best = [action for action in actions if offered[action] >= floor]
            action = best[self._random.integers(len(best))]
            return action, self._table((context, step, action))

        return self._play(env, seed, choose, lambda *state: max(values(*state)), learning)

    def _play(
        self,
        env: gymnasium.Env,
        seed: int | None,
        choose: Callable[[int, int, int], tuple[int, _ValueTable]],
        future: Callable[[int, int, int], float],
        learning: bool,
    ) -> list[Step]:
        observation = context = int(env.reset(seed=seed)[0])
        steps: list[Step] = []
        while True:
            number = len(steps)
            cell = self._cells[observation]
            x, y = self._sectors[observation]
            action, table = choose(context, number, cell)
            place = float(table.values[cell] - self._low) / (self._high - self._low)
            stated = prelec(min(max(place, 0.0), 1.0), self._p.weighting)
            observation, reward, terminated, truncated, _ = env.step(action)
            steps.append(Step(context, number, x, y, action, float(reward), stated))
            if learning:
                ahead = 0.0 if terminated else future(context, number + 1, self._cells[observation])
                self._update(table, cell, float(reward), ahead)
            if terminated or truncated:
                return steps

    def _update(self, table: _ValueTable, cell: int, reward: float, future: float) -> None:
        table.visits[cell] += 1
        self._p.learning_rate = self._learning_rate / table.visits[cell] ** self._decay
        step = Lesson(
            cell, reward, self._p.discount * future, self._neighbours[cell], reward, _NO_MEMORY
        )
        biased_q_learning(table.values, step, self._p)

    def _table(self, key: Hashable) -> _ValueTable:
        """The values that spill over to each other: those that differ in their sector alone."""
        if key not in self._tables:
            count = len(self._neighbours)
            middle = (self._low + self._high) / 2
            self._tables[key] = _ValueTable(np.full(count, middle), np.zeros(count))
        return self._tables[key]
