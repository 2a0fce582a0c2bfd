"""The exact value of given policies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wargus_lite.common.errors import InputError
from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.exact.beliefs import (
    Distribution,
    TooLarge,
    advance,
    branch,
    check_problem,
    expected_rewards,
    merge,
)
from wargus_lite.tabular.model import Model

_PIECE, _MOST_BRANCHES = 2_000_000, 40_000_000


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


class Table(NamedTuple):
    """One agent's action after each of its observation sequences, and the sequence that follows.

    It begins at sequence 0 or, if a reset shows something, at the number of what it shows.
    """

    actions: np.ndarray  # (sequences,)
    successors: np.ndarray  # (sequences, observations)

    @classmethod
    def of_all(cls, model: Model, actions: np.ndarray, horizon: int) -> "Table":
        """In a game of one agent, with all sequences listed, the shorter ones first."""
        count = model.observation_counts[0]
        roots = 1 if model.blank_start else count
        if actions.shape != (size := roots * sum(count**step for step in range(horizon)),):
            raise InputError(f"the table must hold an action for each of {size:,} sequences")
        return cls(
            actions, (roots + np.arange(size * count)).reshape(size, count).clip(max=size - 1)
        )


def table_value(
    model: Model, tables: Sequence[Table], horizon: int, discount: float = 1.0
) -> float:
    """The first agent's mean return when each follows its table."""
    check_problem(horizon, discount)
    points, walk = _first_sequences(model, tables), _Walk(model, tables)
    rewards = expected_rewards(model)
    total = 0.0
    for step in range(horizon):
        actions = _joint(model, points, tables)
        total += discount**step * points.mass @ rewards[points.state, actions]
        if step + 1 < horizon:
            points = walk(points, actions)
    return float(total)


def action_values(
    model: Model, tables: Sequence[Table], horizon: int, discount: float = 1.0, agent: int = 0
) -> ActionValues:
    """Q(o, a): the agent takes a after its sequence o, and all else follows the tables."""
    check_problem(horizon, discount)
    count, size = model.action_counts[agent], len(tables[agent].actions)
    rewards = expected_rewards(model)
    reach = np.zeros(size)
    totals = np.zeros(size * count)
    followed, walk = _first_sequences(model, tables), _Walk(model, tables)
    for depth in range(horizon):
        reach += np.bincount(followed.tags[:, agent], followed.mass, size)
        points, own = branch(followed, count)
        actions = _joint(model, points, tables, {agent: own})
        points = points._replace(
            tags=np.column_stack([points.tags, points.tags[:, agent] * count + own])
        )
        for step in range(depth, horizon):
            earned = discount ** (step - depth) * points.mass * rewards[points.state, actions]
            totals += np.bincount(points.tags[:, -1], earned, len(totals))
            if step + 1 < horizon:
                points = walk(points, actions)
                actions = _joint(model, points, tables)
        if depth + 1 < horizon:
            followed = walk(followed, _joint(model, followed, tables))
    return ActionValues(reach, totals.reshape(-1, count) / np.where(reach, reach, np.nan)[:, None])


def _first_sequences(model: Model, tables: Sequence[Table]) -> Distribution:
    """The start, tagged with each agent's sequence."""
    if len(tables) != len(model.names.agents):
        raise InputError(f"got {len(tables)} tables for {len(model.names.agents)} agents")
    start = model.start
    tags = start.observations * (not model.blank_start)
    return merge(Distribution(tags, start.state, start.probability))


def _joint(
    model: Model,
    points: Distribution,
    tables: Sequence[Table],
    given: dict[int, np.ndarray] | None = None,
) -> np.ndarray:
    own = {agent: table.actions[points.tags[:, agent]] for agent, table in enumerate(tables)}
    return np.ravel_multi_index(tuple((own | (given or {})).values()), model.action_counts)


class _Walk:
    """Steps of points that are tagged with sequences, up to a limit for them all."""

    def __init__(self, model: Model, tables: Sequence[Table]) -> None:
        self._model = model
        self._tables = tables
        self._branches = 0

    def __call__(self, points: Distribution, actions: np.ndarray) -> Distribution:
        """In pieces if need be, since most branches merge again."""
        model = self._model
        rows = points.state * model.joint_actions + actions
        branches = np.cumsum(model.first[rows + 1] - model.first[rows])
        self._branches += int(branches.max(initial=0))
        if self._branches > _MOST_BRANCHES:
            raise TooLarge(
                f"an exact answer needs more than the limit of {_MOST_BRANCHES:,} branches"
            )
        pieces = []
        for own in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(branches // _PIECE)) + 1):
            piece, seen = advance(model, points.take(own), actions[own])
            for agent, table in enumerate(self._tables):
                piece.tags[:, agent] = table.successors[piece.tags[:, agent], seen[:, agent]]
            pieces.append(merge(piece))
        whole = Distribution(*map(np.concatenate, zip(*pieces, strict=True)))
        return merge(whole) if pieces[1:] else whole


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
