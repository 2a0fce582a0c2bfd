"""Tightening a lower and an upper bound until they meet, or a limit is reached."""

import math
import time
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from wargus_lite.common.errors import InputError
from wargus_lite.tabular.controller import Controller, SparseSuccessors
from wargus_lite.tabular.exact.beliefs import TooLarge
from wargus_lite.tabular.exact.point_based import first_bounds, trials
from wargus_lite.tabular.exact.point_based.blocks import Blocks, blocks_of
from wargus_lite.tabular.exact.point_based.store import PLANS, WORK, grown, new_store
from wargus_lite.tabular.model import Model, spread

GAP, SECONDS = 1e-3, 30.0
MAX_DISCOUNT = 0.9999
_MOST_BYTES = 1.5e9  # of the store, which may take twice that to grow
_MOST_LAYERED = 4_000_000  # outcomes times steps
_LONGEST_TRIAL = 200_000
# Work is counted in the scanning of one number, which is about 0.1 ns.
_WORK_BETWEEN_LOOKS = 50_000_000
_SWEPT_ENTRIES = 1e8


class Bracketed(NamedTuple):
    """What `solve_endless` found. The optimum lies from `value` to `upper_bound`.

    Attributes:
        value: What the policy earns at least.
        plans: Its one `Controller`.
        upper_bound: The most that any policy could earn.
        ending: What stopped the solver: "gap", "time" or "memory".
    """

    value: float
    plans: list[Controller]
    upper_bound: float
    ending: Literal["gap", "time", "memory"]


def solve_endless(
    model: Model,
    discount: float,
    gap: float | None = None,
    seconds: float = SECONDS,
    progress: Callable[[float, float], None] | None = None,
) -> Bracketed:
    """Find a near-optimal policy for a game that goes on for ever, as `solve --horizon inf` does.

    Args:
        model: A game of one agent, such as a `Match.model` or what `pooled` returns.
        discount: From 0 to 0.9999.
        gap: It stops once the bounds are this close. By default 0.001, or a thousandth of the
            largest reward if that is less.
        seconds: It stops after so long, compiling apart.
        progress: Called with the lower and the upper bound, many times a second.

    Returns:
        The policy and the bounds.
    """
    check_endless(discount, len(model.names.agents))
    gap = GAP * min(abs(model.steps.rewards).max(), 1) if gap is None else gap
    if not (gap >= 0 and seconds >= 0):
        raise InputError(f"the gap and the seconds must be 0 or more, not {gap} and {seconds}")
    solver = Solver(model, discount, gap)
    deadline = time.monotonic() + seconds
    while not solver.ending and time.monotonic() < deadline:
        solver.advance()
        if progress:
            progress(solver.lower, solver.upper)
    return Bracketed(solver.lower, [solver.controller()], solver.upper, solver.ending or "time")


def check_endless(discount: float, deciders: int) -> None:
    if deciders > 1:
        raise InputError(
            "with no horizon, the optimum of a team that cannot talk is not computable. Give a "
            "--horizon, or add --centralized or an --opponent"
        )
    if not 0 <= discount <= MAX_DISCOUNT:
        raise InputError(
            f"with no horizon the discount must lie from 0 to {MAX_DISCOUNT}, or the return may "
            f"have no limit; it is {discount:g}. Give one, as in --discount 0.95"
        )


class Solver:
    """For a model of one agent. Without a horizon, the discount must be under 1."""

    def __init__(
        self, model: Model, discount: float, gap: float, horizon: int | None = None
    ) -> None:
        if horizon and horizon * len(model.outcomes.state) > _MOST_LAYERED:
            raise TooLarge(f"its outcomes times the horizon pass the limit of {_MOST_LAYERED:,}")
        self._model, self._gap, self._full = model, float(gap), False
        self._blocks = blocks = blocks_of(model, discount, horizon)
        self._store = new_store(blocks, *_first_bounds(blocks, discount, gap, horizon))
        self._trials = trials.new_trials(blocks, horizon or _LONGEST_TRIAL)
        self.advance(1)  # makes the start's node
        while not self._full and math.isinf(self.lower):
            self.advance(1)
        if self._full:
            raise TooLarge(f"the model needs more than the limit of {_MOST_BYTES / 1e9:g} GB")

    @property
    def lower(self) -> float:
        return float(self._store.nodes["lower"][0])

    @property
    def upper(self) -> float:
        return max(float(self._store.nodes["upper"][0]), self.lower)

    @property
    def work(self) -> int:
        return int(self._store.used[WORK])

    @property
    def ending(self) -> Literal["gap", "memory"] | None:
        return "gap" if self.upper - self.lower <= self._gap else "memory" if self._full else None

    def advance(self, work: int = _WORK_BETWEEN_LOOKS) -> None:
        until = self.work + work
        while trials.run(self._blocks, self._store, self._trials, self._gap, until):
            if (larger := grown(self._store, _MOST_BYTES)) is None:
                self._full = True
                return
            self._store = larger

    def floor(self) -> float:
        """What can still be earned at least, after any play."""
        plans = self._store.plans[: self._store.used[PLANS]]
        sizes = np.diff(self._blocks.first_state)[plans["block"]]
        values = self._store.numbers[spread(plans["values"], sizes)[1]]
        best = np.full(len(self._blocks.discount), -np.inf)
        np.maximum.at(best, plans["block"], np.minimum.reduceat(values, sizes.cumsum() - sizes))
        return float(best.min(initial=0 if self._model.terminal.any() else np.inf))

    def controller(self) -> Controller:
        """It earns at least `lower`, and starts again after an observation that cannot occur."""
        blocks, store, model = self._blocks, self._store, self._model
        plans = store.plans[: store.used[PLANS]]
        choices = plans["block"].astype(int) * model.joint_actions + plans["action"]
        firsts, counts = blocks.first_branch[choices], np.diff(blocks.first_branch)[choices]
        owner, places = spread(plans["successors"], counts)
        heard, following = blocks.observation[spread(firsts, counts)[1]], store.successors[places]
        start = store.nodes["plan"][0]
        start = store.successors[plans["successors"][start]] if model.blank_start else start
        graph = sparse.csr_array(
            (np.ones(len(owner)), following, np.append(0, counts.cumsum())), (len(plans),) * 2
        )
        reached = sparse.csgraph.breadth_first_order(graph, start, return_predecessors=False)
        numbers = np.full(len(plans), -1)
        numbers[reached] = np.arange(len(reached))
        edges = np.column_stack([numbers[owner], heard, numbers[following]])[numbers[owner] >= 0]
        restart = np.zeros((1, model.observation_counts[0]), np.int64)
        successors = SparseSuccessors(edges, restart, np.zeros(len(reached), np.int64))
        return Controller.deterministic(
            0, plans["action"][reached], successors, model.joint_actions
        )


def _first_bounds(
    blocks: Blocks, discount: float, gap: float, horizon: int | None
) -> tuple[np.ndarray, np.ndarray]:
    steps = horizon or 1 / (1 - discount)
    blind = np.full(blocks.reward.shape, steps * min(blocks.reward.min(), 0))
    informed = np.full(blocks.reward.shape, steps * max(blocks.reward.max(), 0))
    best, scratch = informed[0].copy(), np.empty(np.diff(blocks.first_state).max())
    for sweep, arguments, cost in (
        (first_bounds.sweep_blind, (blind,), 1),
        (first_bounds.sweep_observed, (informed, best), 1),
        (first_bounds.sweep_informed, (informed,), len(blind)),
    ):
        for _ in range(max(int(_SWEPT_ENTRIES / (cost * len(blocks.prob) + 2000)), 2)):
            if sweep(blocks, *arguments, scratch) <= 100 * gap / steps:
                break
    return blind, informed
