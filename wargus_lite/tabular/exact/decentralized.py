"""The optimum of a team whose agents each know only their own observations.

A depth-first branch and bound over the steps. What a choice can still earn is bounded by letting
the agents, once, share all that they know: that leaves smaller problems of the same kind, which are
solved as they are needed, and remembered. Where types are many, they share it two steps earlier,
which is tighter. The idea is RS-MAA*'s (Koops and others, 2023).
"""

from collections.abc import Generator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wargus_lite.common.errors import InputError
from wargus_lite.tabular.exact import belief_graph, occupancy, parts, stage_game, upper_bounds
from wargus_lite.tabular.exact.beliefs import TooLarge, check_problem
from wargus_lite.tabular.exact.centralized import solve_centralized
from wargus_lite.tabular.exact.occupancy import Occupancy
from wargus_lite.tabular.exact.solutions import Solution, controller_of
from wargus_lite.tabular.model import Model

WORK_LIMIT = 500_000  # units of about one node of the branch and bound
_NUMBERS_PER_UNIT, _ROWS_PER_UNIT = 100_000, 200
_MOST_ANCESTORS = 2  # steps back, at which the agents share their types in a bound
_MANY_TYPES = 7  # from which that bound is worth its cost
_FIND = np.zeros((0, 0), np.int64)
_MOST_REMEMBERED = 2_000_000
_TIE = 1e-11  # of the greatest return: a policy must be better by more than this to count

# A step of the search yields the smaller problems that it needs, and is sent their values.
Task = Generator["Task", float, float]
Stage = tuple[list[np.ndarray], np.ndarray]  # by agent: (earlier type, observation, type); rules


class Ancestor(NamedTuple):
    """How the search went on from an earlier occupancy."""

    at: Occupancy
    rules: np.ndarray
    links: np.ndarray


class Step(NamedTuple):
    reward: float
    weight: float  # of what follows: the discount, times the chance of going on
    following: Occupancy | None


def solve_decentralized(
    model: Model, horizon: int, discount: float = 1.0, effort: float = 1.0
) -> Solution:
    """Find the best policies of a team whose agents each see only their own observations.

    Args:
        model: A game in which all agents get the same reward.
        horizon: Steps in an episode, up to 1,000.
        discount: From 0 to 1.
        effort: Multiplies the work limit, about 20 seconds, past which `TooLarge` is raised.

    Returns:
        Their `value`, and under `plans` a `Controller` for each agent.
    """
    if len(model.names.agents) == 1:
        return solve_centralized(model, horizon, discount)
    return Search(model, horizon, discount, effort * WORK_LIMIT).optimum()


class Search:
    def __init__(self, model: Model, horizon: int, discount: float, limit: float) -> None:
        check_problem(horizon, discount)
        if np.ptp(model.outcomes.rewards, axis=1).any():
            raise InputError(
                "only a team, whose agents all get the same reward, has a joint optimum"
            )
        self.model = model
        self.horizon = horizon
        self.limit = limit
        self.work = 0.0
        self.table = belief_graph.transitions_of(model)
        self.graph = belief_graph.new_graph(self.table)
        self.bounds = upper_bounds.bounds_for(model, self.table, self.graph, horizon, discount)
        self._space = occupancy.new_workspace(model.action_counts, model.observation_counts)
        self._actions = np.array(list(np.ndindex(model.action_counts)))
        self._most_choices = max(model.observation_counts) + 1
        sizes = abs(self.table.rewards[self.table.rewards != 0])
        # A forbidding penalty must not make real differences look like ties.
        self.tie = _TIE * horizon * min(sizes.max(initial=0), 1000 * sizes.min(initial=np.inf))
        # By occupancy, steps left and given actions: the value and rules, or a bound and None.
        self._known: dict[tuple[int, int, bytes], tuple[float, np.ndarray | None]] = {}

    @property
    def full(self) -> bool:
        return bool(self.graph.used[belief_graph.FULL]) or len(self._known) > _MOST_REMEMBERED

    def optimum(self) -> Solution:
        start, links = self.start()
        value = self.solve(start, self.horizon)
        return self.solution(value, self.follow(start, links, self.horizon, self.horizon)[0])

    def start(self) -> tuple[Occupancy, list[np.ndarray]]:
        start = self._common(0, 0).following
        assert start is not None
        return start, self.links(1)

    def solution(self, value: float, stages: list[Stage]) -> Solution:
        plans = []
        for agent in range(len(self.model.names.agents)):
            links, rules = ([own[agent] for own in part] for part in zip(*stages, strict=True))
            plans.append(controller_of(self.model, agent, links, rules))
        return Solution(float(value), plans)

    def solve(self, at: Occupancy, left: int) -> float:
        """With a stack of its own, since a horizon may be longer than Python's is deep."""
        tasks = [self._value(at, left, -np.inf)]
        value: Any = None
        while tasks:
            try:
                tasks.append(tasks[-1].send(value))
                value = None
            except StopIteration as finished:
                tasks.pop()
                value = finished.value
        return value

    def follow(
        self, at: Occupancy | None, links: list[np.ndarray], left: int, count: int
    ) -> tuple[list[Stage], list[Step], list[np.ndarray]]:
        """The first few best rules from a solved occupancy, their steps, and the last links."""
        stages: list[Stage] = []
        steps = []
        while at and len(stages) < count:
            self.solve(at, left)  # known already, unless rounding has given it another key
            rules = self._known[_key(at, left, None)][1]
            assert rules is not None
            stages.append((links, rules))
            steps.append(self.advance(at, rules))
            at, links, left = steps[-1].following, self.links(rules.shape[1]), left - 1
        return stages, steps, links

    def advance(self, at: Occupancy, rules: np.ndarray, links: np.ndarray = _FIND) -> Step:
        space = self._space
        count, reward, going, key = occupancy.advance(
            self.table, self.graph, space, *at[:3], rules, links
        )
        self._spend(1 + count / _ROWS_PER_UNIT)
        rows = space.types[:count].copy(), space.beliefs[:count].copy(), space.probs[:count].copy()
        following = Occupancy(*rows, key) if count else None
        return Step(reward, self.bounds.discount * going, following)

    def links(self, kinds: int) -> list[np.ndarray]:
        """Of the last `advance`, before which an agent had at most so many types."""
        found = []
        for links, choices in zip(self._space.links, self._space.choices, strict=True):
            histories = np.flatnonzero(links[: kinds * choices] >= 0)
            found.append(np.column_stack([*np.divmod(histories, choices), links[histories]]))
        return found

    def game(
        self, at: Occupancy, left: int, fixed: np.ndarray | None = None
    ) -> stage_game.StageGame:
        rows = np.empty(len(at.beliefs), np.int64)
        before = self.bounds.rows[0]
        upper_bounds.find_rows(self.table, self.graph, self.bounds, at.beliefs, left, rows)
        fresh = (self.bounds.rows[0] - before) * len(self._actions)
        self._spend(fresh / _ROWS_PER_UNIT, int(at.types.max()) ** 2 * self._actions.size // 10)
        return stage_game.stage_game(
            at.types, at.probs, rows, self._actions, max(self.model.action_counts), fixed
        )

    def rules(self, game: stage_game.StageGame, floor: float, best: bool) -> float:
        """The bound of the best rules above the floor, or of the next; they are `game.best`."""
        game.state[stage_game.WORK] = 0
        most = int(min((self.limit - self.work + 1) * _NUMBERS_PER_UNIT, 2**62))
        bound = stage_game.search(game, self.bounds.values, floor, self.tie if best else -1.0, most)
        self._spend(game.state[stage_game.WORK] / _NUMBERS_PER_UNIT)
        return bound

    def _value(
        self,
        at: Occupancy,
        left: int,
        floor: float,
        ancestors: tuple[Ancestor, ...] = (),
        fixed: np.ndarray | None = None,
    ) -> Task:
        """The occupancy's value if that is above the floor, and otherwise -inf."""
        key = _key(at, left, fixed)
        value, rules = self._known.get(key, (np.inf, None))
        if rules is not None or value <= floor:
            return value if value > floor else -np.inf
        value = -np.inf

        def try_(tried: np.ndarray) -> Task:
            nonlocal value, rules, floor
            step = self.advance(at, tried)
            links = self._space.links[:, : tried.shape[1] * self._most_choices].copy()
            longer = (*ancestors, Ancestor(at, tried, links))[-_MOST_ANCESTORS:]
            if (earned := (yield from self._earned(step, left, floor, longer))) > floor:
                value, rules, floor = earned, tried, earned + self.tie
            return floor

        game = self.game(at, left, fixed)
        bound = self.rules(game, floor, best=True)
        while (
            left > 1 and bound > floor and (yield from self._tighten(at, game, left, bound - floor))
        ):
            bound = self.rules(game, floor, best=True)
        while ancestors and len(ancestors[0].at.beliefs) == 1:
            ancestors = ancestors[1:]
        if left == 1 and bound > floor:
            value, rules = bound, game.best
        elif bound > floor and ancestors and at.types.max() >= _MANY_TYPES:
            solve = partial(self._solved, left)
            yield from parts.try_promising(
                at, self._parts(ancestors), self.model.action_counts, floor, solve, try_
            )
        else:
            top = bound
            while bound > floor:
                tried = game.best.copy()
                if bound - (yield from self._tighten(at, game, left, bound - floor)) > floor:
                    yield from try_(tried)
                bound = self.rules(game, floor, best=False) if top > floor else -np.inf
        self._known[key] = (floor if rules is None else value), rules
        return value

    def _solved(
        self, left: int, at: Occupancy, fixed: np.ndarray
    ) -> Generator[Task, float, parts.Solved]:
        self._spend(0.1)
        key = _key(at, left, fixed)
        if key not in self._known:
            yield self._value(at, left, -np.inf, (), fixed)
        return parts.Solved(*self._known[key], fixed)  # type: ignore[arg-type]

    def _parts(self, ancestors: tuple[Ancestor, ...]) -> list[parts.Part]:
        """What each joint type at the start of these ancestors has become."""
        origin = ancestors[0].at
        found = []
        for row, weight in enumerate(origin.probs.tolist()):
            rows: Occupancy | None = Occupancy(
                origin.types[row, None], origin.beliefs[row, None], np.ones(1), 0
            )
            for ancestor in ancestors:
                if rows:
                    _, share, rows = self.advance(rows, ancestor.rules, ancestor.links)
                    weight *= share / (self.bounds.discount or 1)
            if rows:
                found.append(parts.part_of(rows, weight, self.graph.projection))
        going = sum(part.weight for part in found)
        return [part._replace(weight=part.weight / going) for part in found]

    def _earned(
        self, step: Step, left: int, floor: float, ancestors: tuple[Ancestor, ...] = ()
    ) -> Task:
        if step.following is None:
            return step.reward
        if not step.weight:  # nothing later counts, but the policy must go on
            yield self._value(step.following, left - 1, -np.inf)
            return step.reward
        later = yield self._value(
            step.following, left - 1, (floor - step.reward) / step.weight, ancestors
        )
        return step.reward + step.weight * later

    def _tighten(self, at: Occupancy, game: stage_game.StageGame, left: int, enough: float) -> Task:
        """Make the bounds of the last rules exact, until they have fallen by `enough`; how far."""
        actions = np.ravel_multi_index(
            np.take_along_axis(game.best, at.types.T, 1), self.model.action_counts
        )
        values, exact = self.bounds.values, self.bounds.exact
        loose = np.flatnonzero(~exact[game.rows, actions])
        if not len(loose):
            return 0.0
        before = values[game.rows, actions]
        fall = 0.0
        for place in loose[np.argsort(-at.probs[loose])]:
            entry = game.rows[place], actions[place]
            if not exact[entry]:
                step = self._common(at.beliefs[place], actions[place])
                values[entry] = yield from self._earned(step, left, -np.inf)
                exact[entry] = True
            if (fall := max(at.probs @ (before - values[game.rows, actions]), 0.0)) >= enough:
                break
        return fall

    def _common(self, belief: int, action: int) -> Step:
        """One step from a belief that all agents share."""
        types = np.zeros((1, self._actions.shape[1]), np.int64)
        alone = Occupancy(types, np.array([belief]), np.ones(1), 0)
        return self.advance(alone, self._actions[action, :, None].copy())

    def _spend(self, units: float, numbers: int = 0) -> None:
        self.work += units
        if self.full or numbers > 3e7 or self.work > self.limit:
            limit = f"{self.limit:,.0f} search nodes" if self.work > self.limit else "its memory"
            raise TooLarge(
                f"the optimum at horizon {self.horizon} takes more than the limit of {limit}. "
                "Try a shorter horizon, more effort, or the centralised optimum"
            )


def _key(at: Occupancy, left: int, fixed: np.ndarray | None) -> tuple[int, int, bytes]:
    return at.key, left, b"" if fixed is None else fixed.tobytes()
