"""The exact value of given policies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.exact.clouds import (
    Cloud,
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
        raise ValueError(f"got {len(policies)} policies for {len(model.names.agents)} agents")
    for policy, *counts in zip(
        policies, model.action_counts, model.observation_counts, strict=True
    ):
        policy.check_fit(*counts)
    rewards = np.stack([expected_rewards(model, agent) for agent in range(len(policies))], axis=-1)
    cloud, total = _first_nodes(model, policies), np.zeros(len(policies))
    for step in range(horizon):
        cloud, actions = _draw_actions(cloud, policies)
        total += discount**step * cloud.mass @ rewards[cloud.state, actions]
        if step + 1 < horizon:
            cloud = _observe(*advance(model, cloud, actions), policies)
    return total


def roots_of(model: Model) -> int:
    """How many sequences a table begins with.

    A table gives one agent's action after each observation sequence, the shorter ones first:
    sequence n followed by observation o is `roots + n * observations + o`.
    """
    return 1 if model.blank_start else model.observation_counts[0]


def first_sequences(model: Model) -> Cloud:
    """The start of a game of one agent, tagged with the sequence."""
    start = model.start
    tags = start.observations * (not model.blank_start)
    return merge(Cloud(tags, start.state, start.probability))


def check_table(model: Model, table: np.ndarray, horizon: int, lowest: int = 0) -> None:
    if len(model.names.agents) != 1:
        raise ValueError("a table is the policy of one agent: make a solo_model first")
    size = roots_of(model) * sum(model.observation_counts[0] ** step for step in range(horizon))
    if table.shape != (size,) or table.min() < lowest or table.max() >= model.joint_actions:
        raise ValueError(f"the table must hold one of the actions for each of {size:,} sequences")


def table_value(model: Model, table: np.ndarray, horizon: int) -> float:
    """The mean return of a table in a game of one agent."""
    check_problem(horizon, 1.0)
    check_table(model, table, horizon)
    cloud, rewards, total = first_sequences(model), expected_rewards(model), 0.0
    for step in range(horizon):
        actions = table[cloud.tags[:, 0]]
        total += cloud.mass @ rewards[cloud.state, actions]
        if step + 1 < horizon:
            cloud = _lengthen(model, cloud, actions)
    return float(total)


def action_values(model: Model, table: np.ndarray, horizon: int) -> ActionValues:
    """Q(o, a): take a after sequence o, and follow the table before and after."""
    check_problem(horizon, 1.0)
    check_table(model, table, horizon)
    count, rewards = model.joint_actions, expected_rewards(model)
    reach, totals = np.zeros(len(table)), np.zeros(len(table) * count)
    followed = first_sequences(model)
    for depth in range(horizon):
        reach += np.bincount(followed.tags[:, 0], followed.mass, len(table))
        cloud, actions = branch(followed, count)
        sequence = cloud.tags[:, 0]
        cloud = cloud._replace(tags=np.column_stack([sequence, sequence * count + actions]))
        for step in range(depth, horizon):
            earned = cloud.mass * rewards[cloud.state, actions]
            totals += np.bincount(cloud.tags[:, 1], earned, len(totals))
            if step + 1 < horizon:
                cloud = _lengthen(model, cloud, actions)
                actions = table[cloud.tags[:, 0]]
        if depth + 1 < horizon:
            followed = _lengthen(model, followed, table[followed.tags[:, 0]])
    return ActionValues(reach, totals.reshape(-1, count) / np.where(reach, reach, np.nan)[:, None])


def _lengthen(model: Model, cloud: Cloud, actions: np.ndarray) -> Cloud:
    cloud, seen = advance(model, cloud, actions)
    cloud.tags[:, 0] = roots_of(model) + cloud.tags[:, 0] * model.observation_counts[0] + seen[:, 0]
    return merge(cloud)


def _first_nodes(model: Model, policies: Sequence[Controller]) -> Cloud:
    start = model.start
    # Until the nodes are drawn, the first tag is the number of the start's outcome.
    cloud = Cloud(np.arange(len(start.state))[:, None], start.state, start.probability)
    for policy in policies:
        nodes = np.flatnonzero(policy.start)
        cloud, copy = branch(cloud, len(nodes))
        tags = np.column_stack([cloud.tags, nodes[copy]])
        cloud = Cloud(tags, cloud.state, cloud.mass * policy.start[nodes[copy]])
    seen, cloud = start.observations[cloud.tags[:, 0]], cloud._replace(tags=cloud.tags[:, 1:])
    return cloud if model.blank_start else _observe(cloud, seen, policies)


def _draw_actions(cloud: Cloud, policies: Sequence[Controller]) -> tuple[Cloud, np.ndarray]:
    joint = np.zeros(len(cloud.mass), np.int64)
    for agent, policy in enumerate(policies):
        count = policy.actions.shape[1]
        cloud, action = branch(cloud, count)
        mass = cloud.mass * policy.actions[cloud.tags[:, agent], action]
        joint = (np.repeat(joint, count) * count + action)[mass > 0]
        cloud = cloud._replace(mass=mass).take(mass > 0)
    return cloud, joint


def _observe(cloud: Cloud, seen: np.ndarray, policies: Sequence[Controller]) -> Cloud:
    nodes = [p.successor[cloud.tags[:, agent], seen[:, agent]] for agent, p in enumerate(policies)]
    return merge(cloud._replace(tags=np.column_stack(nodes)))
