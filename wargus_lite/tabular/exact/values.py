"""The exact value of given policies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wargus_lite.common.errors import InputError
from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.exact.beliefs import (
    Distribution,
    advance,
    branch,
    check_problem,
    expected_rewards,
    merge,
)
from wargus_lite.tabular.model import Model


class ActionValues(NamedTuple):
    reach: np.ndarray  # (sequences,): the chance that the agent acts after each
    values: np.ndarray  # (sequences, actions): the mean reward from there on; NaN if unreached


def joint_value(
    model: Model, policies: Sequence[Controller], horizon: int, discount: float = 1.0
) -> np.ndarray:
    """Each agent's mean return when each follows its own policy."""
    check_problem(horizon, discount)
    if len(policies) != len(model.names.agents):
        raise InputError(f"got {len(policies)} policies for {len(model.names.agents)} agents")
    for policy, *counts in zip(
        policies, model.action_counts, model.observation_counts, strict=True
    ):
        policy.check_fit(*counts)
    rewards = np.stack([expected_rewards(model, agent) for agent in range(len(policies))], axis=-1)
    points = _first_nodes(model, policies)
    total = np.zeros(len(policies))
    for step in range(horizon):
        points, actions = _draw_actions(points, policies)
        total += discount**step * points.mass @ rewards[points.state, actions]
        if step + 1 < horizon:
            points = _observe(*advance(model, points, actions), policies)
    return total


def roots_of(model: Model) -> int:
    """How many sequences a table begins with.

    A table gives one agent's action after each observation sequence, the shorter ones first:
    sequence n followed by observation o is `roots + n * observations + o`.
    """
    return 1 if model.blank_start else model.observation_counts[0]


def first_sequences(model: Model) -> Distribution:
    """The start of a game of one agent, tagged with the sequence."""
    start = model.start
    tags = start.observations * (not model.blank_start)
    return merge(Distribution(tags, start.state, start.probability))


def check_table(model: Model, table: np.ndarray, horizon: int, lowest: int = 0) -> None:
    if len(model.names.agents) != 1:
        raise InputError("a table is the policy of one agent: make a single_agent_model first")
    size = roots_of(model) * sum(model.observation_counts[0] ** step for step in range(horizon))
    if table.shape != (size,) or table.min() < lowest or table.max() >= model.joint_actions:
        raise InputError(f"the table must hold one of the actions for each of {size:,} sequences")


def table_value(model: Model, table: np.ndarray, horizon: int) -> float:
    """The mean return of a table in a game of one agent."""
    check_problem(horizon, 1.0)
    check_table(model, table, horizon)
    points = first_sequences(model)
    rewards = expected_rewards(model)
    total = 0.0
    for step in range(horizon):
        actions = table[points.tags[:, 0]]
        total += points.mass @ rewards[points.state, actions]
        if step + 1 < horizon:
            points = _lengthen(model, points, actions)
    return float(total)


def action_values(model: Model, table: np.ndarray, horizon: int) -> ActionValues:
    """Q(o, a): take a after sequence o, and follow the table before and after."""
    check_problem(horizon, 1.0)
    check_table(model, table, horizon)
    count = model.joint_actions
    rewards = expected_rewards(model)
    reach = np.zeros(len(table))
    totals = np.zeros(len(table) * count)
    followed = first_sequences(model)
    for depth in range(horizon):
        reach += np.bincount(followed.tags[:, 0], followed.mass, len(table))
        points, actions = branch(followed, count)
        sequence = points.tags[:, 0]
        points = points._replace(tags=np.column_stack([sequence, sequence * count + actions]))
        for step in range(depth, horizon):
            earned = points.mass * rewards[points.state, actions]
            totals += np.bincount(points.tags[:, 1], earned, len(totals))
            if step + 1 < horizon:
                points = _lengthen(model, points, actions)
                actions = table[points.tags[:, 0]]
        if depth + 1 < horizon:
            followed = _lengthen(model, followed, table[followed.tags[:, 0]])
    return ActionValues(reach, totals.reshape(-1, count) / np.where(reach, reach, np.nan)[:, None])


def _lengthen(model: Model, points: Distribution, actions: np.ndarray) -> Distribution:
    points, seen = advance(model, points, actions)
    points.tags[:, 0] = (
        roots_of(model) + points.tags[:, 0] * model.observation_counts[0] + seen[:, 0]
    )
    return merge(points)


def _first_nodes(model: Model, policies: Sequence[Controller]) -> Distribution:
    start = model.start
    # Until the nodes are drawn, the first tag is the number of the start's outcome.
    points = Distribution(np.arange(len(start.state))[:, None], start.state, start.probability)
    for policy in policies:
        nodes = np.flatnonzero(policy.start)
        points, copy = branch(points, len(nodes))
        tags = np.column_stack([points.tags, nodes[copy]])
        points = Distribution(tags, points.state, points.mass * policy.start[nodes[copy]])
    seen = start.observations[points.tags[:, 0]]
    points = points._replace(tags=points.tags[:, 1:])
    return points if model.blank_start else _observe(points, seen, policies)


def _draw_actions(
    points: Distribution, policies: Sequence[Controller]
) -> tuple[Distribution, np.ndarray]:
    joint = np.zeros(len(points.mass), np.int64)
    for agent, policy in enumerate(policies):
        count = policy.actions.shape[1]
        points, action = branch(points, count)
        mass = points.mass * policy.actions[points.tags[:, agent], action]
        joint = (np.repeat(joint, count) * count + action)[mass > 0]
        points = points._replace(mass=mass).take(mass > 0)
    return points, joint


def _observe(
    points: Distribution, seen: np.ndarray, policies: Sequence[Controller]
) -> Distribution:
    nodes = [p.successor[points.tags[:, agent], seen[:, agent]] for agent, p in enumerate(policies)]
    return merge(points._replace(tags=np.column_stack(nodes)))
