"""Past the solvers' limits: the best of some quick policies, and a bound on the optimum."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.exact import belief_graph, upper_bounds
from wargus_lite.tabular.exact.beliefs import TooLarge, distinct
from wargus_lite.tabular.exact.centralized import pooled, solve_centralized
from wargus_lite.tabular.exact.decentralized import WORK_LIMIT, Search, Stage
from wargus_lite.tabular.exact.occupancy import Occupancy
from wargus_lite.tabular.exact.point_based.solver import MAX_DISCOUNT, Solver
from wargus_lite.tabular.exact.solutions import Solution
from wargus_lite.tabular.exact.values import BUDGET, joint_value
from wargus_lite.tabular.model import Model

# How far to look ahead (0: to the end, by the bounds), how many of those steps to take, and the
# most types that an agent then keeps.
_FOR_A_TEAM = (
    (0, 1, 1), (0, 1, 3), (0, 1, 8), (2, 1, 3), (3, 1, 3), (4, 1, 2),
    (2, 2, 1), (3, 3, 1), (4, 4, 1), (3, 3, 3), (4, 4, 3), (6, 6, 1),
)  # fmt: skip
_FOR_ONE = (0, 1, 1), (0, 1, 20), (0, 1, 200), (2, 1, 50), (3, 1, 20)
_WORK_OF_EACH = 25_000
_POINT_BASED_WORK = 4e10
_CLOSE = 1e-7  # of the largest reward: bounds that have met


class Bounded(NamedTuple):
    """What `solve_within_limits` found.

    Attributes:
        value: The policies' exact value.
        plans: A `Controller` for each agent.
        upper_bound: The most that any policies could earn.
        optimal: Whether these are shown to be the best.
    """

    value: float
    plans: list[Controller]
    upper_bound: float
    optimal: bool


def solve_within_limits(
    model: Model, horizon: int, discount: float = 1.0, effort: float = 1.0
) -> Bounded:
    """As `solve_decentralized`, but past its limit it returns the best policies found.

    Args:
        model: A game in which all agents get the same reward.
        horizon: Steps in an episode, up to 1,000.
        discount: From 0 to 1.
        effort: Multiplies the work limit.

    Returns:
        The policies, and how far from the optimum they can be.
    """
    alone = len(model.names.agents) == 1
    search = None
    try:
        if alone:
            found = solve_centralized(model, horizon, discount)
        else:
            search = Search(model, horizon, discount, effort * WORK_LIMIT)
            found = search.optimum()
        return Bounded(*found, found.value, True)
    except TooLarge:
        search = search or Search(model, horizon, discount, 0)
    upper_bound = _upper_bound(search)
    solutions: list[Solution] = []
    for solver, bound in _by_points(model, horizon, discount, effort) if alone else ():
        upper_bound, plans = min(upper_bound, bound), [solver.controller()]
        with suppress(TooLarge):
            value = float(joint_value(model, plans, horizon, discount, BUDGET)[0])
            if upper_bound - value <= _CLOSE * abs(model.steps.rewards).max():
                return Bounded(value, plans, max(upper_bound, value), True)
            solutions.append(Solution(value, plans))
    for lookahead in _FOR_ONE if alone else _FOR_A_TEAM:
        if search.full:
            search = Search(model, horizon, discount, 0)
        search.limit = search.work + (_WORK_OF_EACH if solutions else np.inf)
        try:
            solutions.append(_step_by_step(search, *lookahead))
        except TooLarge:
            if not solutions:
                raise
    best = max(solutions, key=lambda each: each.value)
    return Bounded(
        *best, max(upper_bound, best.value), bool(best.value >= upper_bound - search.tie)
    )


def upper_bound_on(model: Model, horizon: int, discount: float, effort: float) -> float:
    """The most that any policies could earn, even if the agents pooled what they see."""
    bounds = [_upper_bound(Search(model, horizon, discount, 0))]
    with suppress(TooLarge):
        bounds += [bound for _, bound in _by_points(pooled(model), horizon, discount, effort)]
    return min(bounds)


def _by_points(
    model: Model, horizon: int, discount: float, effort: float
) -> Iterator[tuple[Solver, float]]:
    """Point-based solvers, each with the upper bound that it gives at this horizon.

    The endless game is much easier, and its optimum is at least this one's and what follows.
    """
    for steps in (horizon, None) if discount <= MAX_DISCOUNT else (horizon,):
        with suppress(TooLarge):
            solver = Solver(model, discount, _CLOSE * abs(model.steps.rewards).max(), steps)
            while not solver.ending and solver.work < effort * _POINT_BASED_WORK:
                solver.advance()
            yield solver, solver.upper - (0 if steps else discount**horizon * solver.floor())


def _upper_bound(search: Search) -> float:
    graph, known = search.graph, search.bounds
    upper_bounds.back_up(search.table, graph, known, np.empty(search.model.joint_actions))
    starts = slice(*graph.edges[0, 0])
    return float(graph.prob[starts] @ known.pooled[known.offsets[-2] + graph.belief[starts]])


def _step_by_step(search: Search, ahead: int, stride: int, most: int) -> Solution:
    at: Occupancy | None
    at, links = search.start()
    stages: list[Stage] = []
    value, weight = 0.0, 1.0
    while at and (left := search.horizon - len(stages)):
        at, links = _with_fewer_types(search, at, links, most)
        if ahead:
            steps = left if left < ahead + stride else ahead
            search.solve(at, steps)
            taken, made, links = search.follow(at, links, steps, left if steps == left else stride)
        else:
            game = search.game(at, left)
            search.rules(game, -np.inf, best=True)
            taken, made = [(links, game.best)], [search.advance(at, game.best)]
            links = search.links(game.best.shape[1])
        stages += taken
        for reward, share, at in made:  # noqa: B007
            value += weight * reward
            weight *= share
    return search.solution(value, stages)


def _with_fewer_types(
    search: Search, at: Occupancy, links: list[np.ndarray], most: int
) -> tuple[Occupancy, list[np.ndarray]]:
    """Each agent keeps its commonest types, and takes every other for the one that is most like."""
    if at.types.max() < most:
        return at, links
    masses = at.probs[:, None] * belief_graph.dense(search.graph, at.beliefs, search.model.states)
    types = at.types.copy()
    links = [each.copy() for each in links]
    for own, arrivals in zip(types.T, links, strict=True):
        beliefs = _summed(masses, own)
        totals = beliefs.sum(axis=1, keepdims=True)
        kept = np.argsort(-totals[:, 0], kind="stable")[:most]
        beliefs /= totals
        nearest = cdist(beliefs, beliefs[kept], "cityblock").argmin(axis=1)
        nearest[kept] = range(len(kept))
        own[:], arrivals[:, 2] = nearest[own], nearest[arrivals[:, 2]]
    first, rows = distinct(list(types.T))
    masses = _summed(masses, rows)
    numbers = np.array([belief_graph.add(search.graph, each) for each in masses])
    probs = masses.sum(axis=1)
    key = hash((*types[first].ravel().tolist(), *numbers.tolist(), *probs.round(12).tolist()))
    return Occupancy(types[first], numbers, probs, key), links


def _summed(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sums = np.zeros((groups.max() + 1, rows.shape[1]))
    np.add.at(sums, groups, rows)
    return sums
