"""The exact value of given policies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wargus_lite.common.errors import InputError
from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.exact import beliefs
from wargus_lite.tabular.exact.beliefs import Distribution, TooLarge, advance, branch, merge
from wargus_lite.tabular.model import Model, spread

BUDGET = 40_000_000  # branches over all steps, where a value only judges a search
_PIECE = 2_000_000


class ActionValues(NamedTuple):
    reach: np.ndarray  # (nodes,): the chance that the agent acts at each
    values: np.ndarray  # (nodes, actions): the mean reward from there on; NaN if unreached


class Table(NamedTuple):
    """A search's policy as two arrays, for `table_value`.

    Play begins at sequence 0 or, if a reset shows something, at the number of what it shows.

    Attributes:
        actions: (sequences,) The agent's action after each of its observation sequences.
        successors: (sequences, observations) The sequence that follows.
    """

    actions: np.ndarray
    successors: np.ndarray

    @classmethod
    def of_all(cls, model: Model, actions: np.ndarray, horizon: int) -> "Table":
        """In a game of one agent, with all sequences listed, the shorter ones first."""
        count = model.observation_counts[0]
        roots = 1 if model.blank_start else count
        if actions.shape != (size := roots * sum(count**step for step in range(horizon)),):
            raise InputError(f"the table must hold an action for each of {size:,} sequences")
        successors = (roots + np.arange(size * count)).reshape(size, count)
        return cls(actions, successors.clip(max=size - 1))

    def controller(self, model: Model, agent: int = 0) -> Controller:
        """Its nodes are the sequences, and one more that waits for a reset's observation."""
        size, count = self.successors.shape
        successor = np.vstack([self.successors, np.arange(count).clip(max=size - 1)]).astype(int)
        start = 0 if model.blank_start else size
        chosen = np.append(self.actions, 0).astype(int)
        return Controller.deterministic(start, chosen, successor, model.action_counts[agent])


def joint_value(
    model: Model,
    policies: Sequence[Controller],
    horizon: int,
    discount: float = 1.0,
    budget: int | None = None,
) -> np.ndarray:
    """Evaluate policies exactly.

    Args:
        model: The game.
        policies: One for each agent; stochastic and mixed ones too.
        horizon: Steps in an episode, up to 1,000.
        discount: From 0 to 1.
        budget: The most branches over all steps, in place of the limit for each step.

    Returns:
        Each agent's mean return.
    """
    beliefs.check_problem(horizon, discount)
    return summed(model, policies, horizon, discount, budget)


def summed(
    model: Model, policies: Sequence[Controller], horizon: int, discount: float, budget: int | None
) -> np.ndarray:
    """As `joint_value`, at any horizon."""
    walk = _Walk(model, policies, budget)
    rewards = np.stack([beliefs.expected_rewards(model, n) for n in range(len(policies))], axis=-1)
    points = walk.start()
    total = np.zeros(len(policies))
    for step in range(horizon):
        points, actions = walk.act(points)
        total += discount**step * points.mass @ rewards[points.state, actions]
        if step + 1 < horizon:
            points = walk.advance(points, actions)
    return total


def table_value(
    model: Model, tables: Sequence[Table], horizon: int, discount: float = 1.0
) -> float:
    """Evaluate the tables of a search exactly.

    Args:
        model: The game.
        tables: One for each agent.
        horizon: Steps in an episode, up to 1,000.
        discount: From 0 to 1.

    Returns:
        The first agent's mean return.
    """
    if len(tables) != len(model.names.agents):
        raise InputError(f"got {len(tables)} tables for {len(model.names.agents)} agents")
    policies = [table.controller(model, agent) for agent, table in enumerate(tables)]
    return float(joint_value(model, policies, horizon, discount, BUDGET)[0])


def action_values(
    model: Model,
    policies: Sequence[Controller],
    horizon: int,
    discount: float = 1.0,
    agent: int = 0,
) -> ActionValues:
    """Q(n, a): the agent takes a at its node n, and all else follows the policies."""
    beliefs.check_problem(horizon, discount)
    size, count = policies[agent].actions.shape
    rewards = beliefs.expected_rewards(model)
    reach = np.zeros(size)
    totals = np.zeros(size * count)
    walk = _Walk(model, policies, BUDGET)
    followed = walk.start()
    for depth in range(horizon):
        reach += np.bincount(followed.tags[:, agent], followed.mass, size)
        points, own = branch(followed, count)
        entries = points.tags[:, agent] * count + own
        points = points._replace(tags=np.column_stack([points.tags, entries]))
        for step in range(depth, horizon):
            points, actions = walk.act(points, agent if step == depth else None)
            earned = discount ** (step - depth) * points.mass * rewards[points.state, actions]
            totals += np.bincount(points.tags[:, -1], earned, len(totals))
            if step + 1 < horizon:
                points = walk.advance(points, actions)
        if depth + 1 < horizon:
            followed = walk.advance(*walk.act(followed))
    return ActionValues(reach, totals.reshape(-1, count) / np.where(reach, reach, np.nan)[:, None])


class _Walk:
    """Steps of a distribution whose first tags are the agents' nodes."""

    def __init__(self, model: Model, policies: Sequence[Controller], budget: int | None) -> None:
        if len(policies) != len(model.names.agents):
            raise InputError(f"got {len(policies)} policies for {len(model.names.agents)} agents")
        counts = zip(model.action_counts, model.observation_counts, strict=True)
        self._model = model
        self._policies = [p.controller(*own) for p, own in zip(policies, counts, strict=True)]
        self._possible = [np.nonzero(policy.actions) for policy in policies]
        self._budget = budget
        self._branches = 0

    def start(self) -> Distribution:
        start = self._model.start
        # Until the nodes are drawn, the first tag is the number of the start's outcome.
        points = Distribution(np.arange(len(start.state))[:, None], start.state, start.probability)
        for policy in self._policies:
            nodes = np.flatnonzero(policy.start)
            points, copy = branch(points, len(nodes))
            tags = np.column_stack([points.tags, nodes[copy]])
            points = Distribution(tags, points.state, points.mass * policy.start[nodes[copy]])
        observations = start.observations[points.tags[:, 0]]
        points = points._replace(tags=points.tags[:, 1:])
        return points if self._model.blank_start else self._observe(points, observations)

    def act(
        self, points: Distribution, forced: int | None = None
    ) -> tuple[Distribution, np.ndarray]:
        """Split the points by joint action. The last tag holds a `forced` agent's action."""
        joint = np.zeros(len(points.mass), np.int64)
        for agent, policy in enumerate(self._policies):
            size, count = policy.actions.shape
            nodes, actions = self._possible[agent]
            at = points.tags[:, agent]
            if agent == forced:
                own = points.tags[:, -1] % count
            elif len(nodes) == size:  # one action at each node
                own = actions[at]
            else:
                first, end = nodes.searchsorted(at), nodes.searchsorted(at, "right")
                beliefs.check_branches(int((end - first).sum()))
                source, choice = spread(first, end - first)
                own, joint, points = actions[choice], joint[source], points.take(source)
                points = points._replace(mass=points.mass * policy.actions[nodes[choice], own])
            joint = joint * count + own
        return points, joint

    def advance(self, points: Distribution, actions: np.ndarray) -> Distribution:
        """Within a budget, in pieces, since most branches merge again."""
        model = self._model
        if self._budget is None:
            return self._observe(*advance(model, points, actions))
        rows = points.state * model.joint_actions + actions
        branches = np.cumsum(model.first[rows + 1] - model.first[rows])
        self._branches += int(branches.max(initial=0))
        if self._branches > self._budget:
            raise TooLarge(
                f"an exact answer needs more than the limit of {self._budget:,} branches"
            )
        parts = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(branches // _PIECE)) + 1)
        pieces = [self._observe(*advance(model, points.take(own), actions[own])) for own in parts]
        whole = Distribution(*map(np.concatenate, zip(*pieces, strict=True)))
        return merge(whole) if pieces[1:] else whole

    def _observe(self, points: Distribution, observations: np.ndarray) -> Distribution:
        for agent, policy in enumerate(self._policies):
            points.tags[:, agent] = policy.successor[points.tags[:, agent], observations[:, agent]]
        return merge(points)
