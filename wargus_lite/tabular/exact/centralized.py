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
from wargus_lite.tabular.exact.single_agent import single_agent_model
from wargus_lite.tabular.exact.solutions import Solution, controller_of
from wargus_lite.tabular.game import Seat
from wargus_lite.tabular.model import Model

MAX_TOTAL_BRANCHES = 2 * MAX_BRANCHES


class Level(NamedTuple):
    """The beliefs of one step, and the ways to them from the step before, in sorted order."""

    before: np.ndarray  # (ways,) the earlier belief times the number of actions, plus the action
    observation: np.ndarray  # (ways,)
    prob: np.ndarray  # (ways,)
    belief: np.ndarray  # (ways,)
    values: np.ndarray  # (beliefs, actions), acting best afterwards


def pooled(model: Model) -> Model:
    """Make a team into one agent, who hears them all and chooses all their actions.

    Args:
        model: The game.

    Returns:
        That agent's game. It earns the first agent's rewards.
    """
    agents = len(model.names.agents)
    return model if agents == 1 else single_agent_model(model, Seat(agents))


def solve_centralized(model: Model, horizon: int, discount: float = 1.0) -> Solution:
    """Find the policy that earns the first agent most when all observations and choices are pooled.

    Args:
        model: The game.
        horizon: Steps in an episode, up to 1,000.
        discount: From 0 to 1.

    Returns:
        Its `value`, and under `plans` one `Controller` for the `pooled` game.
    """
    model = pooled(model)
    levels = belief_levels(model, horizon, discount)
    rules = [level.values.argmax(axis=1) for level in levels]
    links = []
    taken = np.zeros(1, np.int64)
    for level, rule in zip(levels, rules, strict=True):
        earlier = level.before // model.joint_actions
        ways = np.column_stack([earlier, level.observation, level.belief])
        links.append(ways[np.isin(level.before, taken)])
        reached = np.unique(links[-1][:, -1])
        taken = reached * model.joint_actions + rule[reached]
    return Solution(_start_value(levels), [controller_of(model, 0, links, rules)])


def best_response(
    model: Model, opponent: Controller, horizon: int, discount: float = 1.0
) -> Solution:
    """Find the first agent's best policy against the others' given one.

    Args:
        model: The game.
        opponent: Plays all other agents.
        horizon: Steps in an episode, up to 1,000.
        discount: From 0 to 1.

    Returns:
        Its `value`, and under `plans` its one `Controller`.
    """
    return solve_centralized(single_agent_model(model, Seat(1, opponent)), horizon, discount)


def best_completion(
    model: Model, policy: Controller, kept: np.ndarray, horizon: int, discount: float
) -> float:
    """The best value of a deterministic policy that keeps its actions at the `kept` nodes only."""
    allowed = np.ones(policy.actions.shape, bool)
    allowed[: len(kept)][kept] = policy.actions[: len(kept)][kept] > 0
    return _start_value(belief_levels(model, horizon, discount, policy.dense(), allowed))


def belief_levels(
    model: Model,
    horizon: int,
    discount: float,
    policy: Controller | None = None,
    allowed: np.ndarray | None = None,
) -> list[Level]:
    """Equal beliefs are solved once, unless actions are `allowed` by the node of a `policy`."""
    check_problem(horizon, discount)
    count = model.joint_actions
    rewards = expected_rewards(model)
    start = model.start
    points = Distribution(np.zeros((len(start.state), 1), np.int64), start.state, start.probability)
    seen = start.observations
    nodes = np.flatnonzero(policy.start if policy else [])
    levels: list[Level] = []
    spent = 0
    for step in range(horizon):
        level, points = _gather(points, seen, rewards, share=policy is None)
        if policy and allowed is not None:
            if step or not model.blank_start:
                nodes = policy.successor[nodes[level.before // count], level.observation]
            level.values[~allowed[nodes]] = -np.inf
        levels.append(level)
        if step + 1 == horizon or not len(points.mass):
            break
        points, actions = branch(points, count)
        open_ = level.values[points.tags[:, 0], actions] > -np.inf
        points, actions = points.take(open_), actions[open_]
        points = points._replace(tags=points.tags * count + actions[:, None])
        points, seen = advance(model, points, actions)
        if (spent := spent + len(points.mass)) > MAX_TOTAL_BRANCHES:
            raise TooLarge(
                f"an exact answer needs more than the limit of {MAX_TOTAL_BRANCHES:,} branches "
                f"by step {step + 2}. Try a shorter horizon"
            )
    for level, following in zip(levels[-2::-1], levels[::-1], strict=False):
        later = following.prob * following.values.max(axis=1)[following.belief]
        total = np.bincount(following.before, later, level.values.size)
        level.values[:] += discount * total.reshape(level.values.shape)
    return levels


def _gather(
    points: Distribution, seen: np.ndarray, rewards: np.ndarray, share: bool
) -> tuple[Level, Distribution]:
    """The level that the points arrive at, with this step's rewards as values, and its beliefs."""
    points = merge(points._replace(tags=np.column_stack([points.tags, seen])))
    first, way = distinct(list(points.tags.T))
    prob = np.bincount(way, points.mass)
    belief = alike(way, points.state, points.mass) if share else np.arange(len(first))
    examples = np.unique(belief, return_index=True)[1]
    beliefs = Distribution(belief[way, None], points.state, points.mass / prob[way])
    beliefs = beliefs.take(examples[belief[way]] == way)
    check_branches(len(examples) * rewards.shape[1])
    values = np.zeros((len(examples), rewards.shape[1]))
    for action, earned in enumerate(rewards.T):
        values[:, action] = np.bincount(beliefs.tags[:, 0], beliefs.mass * earned[beliefs.state])
    before, observation = points.tags[first].T
    return Level(before, observation, prob, belief, values), beliefs


def _start_value(levels: list[Level]) -> float:
    first = levels[0]
    return float(first.prob @ first.values.max(axis=1)[first.belief])
