"""Sparse distributions over states and histories, and the steps that all solvers take on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wargus_lite.common.arguments import whole_number
from wargus_lite.common.errors import InputError
from wargus_lite.tabular.model import Model, spread

MAX_BRANCHES = 8_000_000  # held at once
MAX_HORIZON = 1000
_DIGITS = 13  # distributions that agree to this many decimals count as one


class TooLarge(InputError):
    """An exact answer would take more memory or time than the limit allows."""


class Distribution(NamedTuple):
    """Points of probability. Episodes that have ended are left out."""

    tags: np.ndarray  # (points, tags): whatever a solver must remember of the past
    state: np.ndarray
    mass: np.ndarray

    def take(self, chosen: np.ndarray) -> "Distribution":
        return Distribution(self.tags[chosen], self.state[chosen], self.mass[chosen])


def check_problem(horizon: int, discount: float, longest: int = MAX_HORIZON) -> None:
    if whole_number("horizon", horizon, 1, 2**62) > longest:
        raise TooLarge(f"a horizon of {horizon:,} is too long to solve; the limit is {longest:,}")
    if not 0 <= discount <= 1:
        raise InputError(f"the discount must lie from 0 to 1, not {discount}")


def check_branches(count: int) -> None:
    if count > MAX_BRANCHES:
        raise TooLarge(
            f"an exact answer needs {count:,} branches at once; the limit is {MAX_BRANCHES:,}. "
            "Try a shorter horizon"
        )


def expected_rewards(model: Model, agent: int = 0) -> np.ndarray:
    """By state and joint action."""
    steps = model.steps
    shape = (model.states, model.joint_actions)
    weighted = steps.probability * steps.rewards[:, agent]
    return np.bincount(model.step_rows(), weighted, shape[0] * shape[1]).reshape(shape)


def advance(
    model: Model, points: Distribution, actions: np.ndarray
) -> tuple[Distribution, np.ndarray]:
    """Where each point goes under its joint action, and what the agents observe there."""
    rows = points.state * model.joint_actions + actions
    lengths = model.first[rows + 1] - model.first[rows]
    check_branches(int(lengths.sum()))
    source, outcome = spread(model.first[rows], lengths)
    going_on = ~model.terminal[model.outcomes.state[outcome]]
    source = source[going_on]
    outcomes = model.outcomes.take(outcome[going_on])
    mass = points.mass[source] * outcomes.probability
    return Distribution(points.tags[source], outcomes.state, mass), outcomes.observations


def branch(points: Distribution, count: int) -> tuple[Distribution, np.ndarray]:
    """Each point `count` times over, and the number of each copy."""
    check_branches(len(points.mass) * count)
    source, copy = np.divmod(np.arange(len(points.mass) * count), count)
    return points.take(source), copy


def merge(points: Distribution) -> Distribution:
    """Add up the points that have the same tags and state, and sort them by both."""
    first, group = distinct([*points.tags.T, points.state])
    merged = Distribution(points.tags[first], points.state[first], np.bincount(group, points.mass))
    return merged.take(merged.mass > 0)  # a mass can underflow


def distinct(columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """One index of each distinct row, in the rows' sorted order, and each row's number in it."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        span = int(column.max(initial=0)) + 1
        if (int(key.max(initial=0)) + 1) * span >= 2**63:
            key = np.unique(key, return_inverse=True)[1]
        key = key * span + column
    return np.unique(key, return_index=True, return_inverse=True)[1:]


def alike(owner: np.ndarray, what: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """A class for each owner, shared by those whose distribution over `what` is the same.

    The points are sorted by owner, then `what`. Owners, like classes, count up from 0.
    """
    share = np.round(mass / np.bincount(owner, mass)[owner], _DIGITS)
    content = np.column_stack([what, share]).tobytes()
    ends = (np.cumsum(np.bincount(owner)) * 2 * share.itemsize).tolist()
    classes: dict[bytes, int] = {}
    pieces = (content[start:end] for start, end in zip([0, *ends], ends, strict=False))
    return np.array([classes.setdefault(piece, len(classes)) for piece in pieces], np.int64)
