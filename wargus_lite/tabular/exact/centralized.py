"""The optimum of one decision maker, by dynamic programming over the beliefs that can arise."""

from typing import NamedTuple

import numpy as np

from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.exact.beliefs import (
    MAX_BRANCHES,
    Distribution,
    TooLarge,
    advance,
    alike,
    branch,
    check_branches,
    check_problem,
    distinct,
    expected_rewards,
    merge,
)
from wargus_lite.tabular.exact.plans import Solution, build_plan
from wargus_lite.tabular.exact.single_agent import single_agent_model
from wargus_lite.tabular.exact.values import Table
from wargus_lite.tabular.game import Seat
from wargus_lite.tabular.model import Model

MAX_TOTAL_BRANCHES = 2 * MAX_BRANCHES


class Level(NamedTuple):
    """The beliefs of one step, and the ways to them from the step before, in sorted order."""

    before: np.ndarray  # (ways,) the earlier belief times the number of actions, plus the action
    observation: np.ndarray  # (ways,)
    chance: np.ndarray  # (ways,)
    belief: np.ndarray  # (ways,)
    values: np.ndarray  # (beliefs, actions), acting best afterwards


def pooled(model: Model) -> Model:
    """The game of a controller that hears every agent and chooses all their actions."""
    agents = len(model.names.agents)
    return (
        model if agents == 1 else single_agent_model(model, Seat(agents, Controller.blind([1], 1)))
    )


def solve_centralized(model: Model, horizon: int, discount: float = 1.0) -> Solution:
    """The most that the first agent can earn when all observations and choices are pooled."""
    model = pooled(model)
    levels = belief_levels(model, horizon, discount)
    rules = [level.values.argmax(axis=1) for level in levels]
    links = []
    taken = np.zeros(1, np.int64)
    for level, rule in zip(levels, rules, strict=True):
        ways = np.column_stack(
            [level.before // model.joint_actions, level.observation, level.belief]
        )
        links.append(ways[np.isin(level.before, taken)])
        reached = np.unique(links[-1][:, -1])
        taken = reached * model.joint_actions + rule[reached]
    return Solution(_start_value(levels), [build_plan(links, rules, model.blank_start)])


def best_response(
    model: Model, opponent: Controller, horizon: int, discount: float = 1.0
) -> Solution:
    """The first agent's best policy against the others' given one."""
    return solve_centralized(single_agent_model(model, Seat(1, opponent)), horizon, discount)


def best_completion(model: Model, table: Table, horizon: int, discount: float) -> float:
    """The best value of a table whose entries of -1 may be chosen freely."""
    return _start_value(belief_levels(model, horizon, discount, table))


def belief_levels(
    model: Model, horizon: int, discount: float, table: Table | None = None
) -> list[Level]:
    """Equal beliefs are solved once, unless a table ties the actions to the sequences."""
    check_problem(horizon, discount)
    count = model.joint_actions
    rewards = expected_rewards(model)
    start = model.start
    points = Distribution(np.zeros((len(start.state), 1), np.int64), start.state, start.probability)
    seen = start.observations
    sequences = np.zeros(1, np.int64)
    levels: list[Level] = []
    spent = 0
    for step in range(horizon):
        level, points = _gather(points, seen, rewards, share=table is None)
        if table is not None:
            sequences = _sequences(model, table, level, sequences if step else None)
            given = table.actions[sequences, None]
            level.values[(given >= 0) & (given != np.arange(count))] = -np.inf
        levels.append(level)
        if step + 1 == horizon or not len(points.mass):
            break
        points, actions = branch(points, count)
        allowed = level.values[points.tags[:, 0], actions] > -np.inf
        points, actions = points.take(allowed), actions[allowed]
        points = points._replace(tags=points.tags * count + actions[:, None])
        points, seen = advance(model, points, actions)
        if (spent := spent + len(points.mass)) > MAX_TOTAL_BRANCHES:
            raise TooLarge(
                f"an exact answer needs more than the limit of {MAX_TOTAL_BRANCHES:,} branches "
                f"by step {step + 2}. Try a shorter horizon"
            )
    for level, following in zip(levels[-2::-1], levels[::-1], strict=False):
        later = following.chance * following.values.max(axis=1)[following.belief]
        total = np.bincount(following.before, later, level.values.size)
        level.values[:] += discount * total.reshape(level.values.shape)
    return levels


def _gather(
    points: Distribution, seen: np.ndarray, rewards: np.ndarray, share: bool
) -> tuple[Level, Distribution]:
    """The level that the points arrive at, with this step's rewards as values, and its beliefs."""
    points = merge(points._replace(tags=np.column_stack([points.tags, seen])))
    first, way = distinct(list(points.tags.T))
    chance = np.bincount(way, points.mass)
    belief = alike(way, points.state, points.mass) if share else np.arange(len(first))
    examples = np.unique(belief, return_index=True)[1]
    beliefs = Distribution(belief[way, None], points.state, points.mass / chance[way])
    beliefs = beliefs.take(examples[belief[way]] == way)
    check_branches(len(examples) * rewards.shape[1])
    values = np.zeros((len(examples), rewards.shape[1]))
    for action, earned in enumerate(rewards.T):
        values[:, action] = np.bincount(beliefs.tags[:, 0], beliefs.mass * earned[beliefs.state])
    before, observation = points.tags[first].T
    return Level(before, observation, chance, belief, values), beliefs


def _sequences(model: Model, table: Table, level: Level, earlier: np.ndarray | None) -> np.ndarray:
    if earlier is None:
        return level.observation * (not model.blank_start)
    parents = earlier[level.before // model.joint_actions]
    return table.successors[parents, level.observation]


def _start_value(levels: list[Level]) -> float:
    first = levels[0]
    return float(first.chance @ first.values.max(axis=1)[first.belief])
