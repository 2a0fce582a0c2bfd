"""The optimum of a team whose agents each know only their own observations.

A depth-first branch and bound over the steps. The centralised values bound what a partial policy
can still earn, and an agent's histories that imply the same about the state and the others share
one type, which loses nothing (Oliehoek, Whiteson and Spaan, 2009).
"""

import math

import numpy as np

from wargus_lite.common.errors import InputError
from wargus_lite.tabular.exact.beliefs import (
    Distribution,
    TooLarge,
    advance,
    alike,
    check_branches,
    check_problem,
    distinct,
    expected_rewards,
    merge,
)
from wargus_lite.tabular.exact.centralized import belief_levels, pooled, solve_centralized
from wargus_lite.tabular.exact.plans import Solution, build_plan
from wargus_lite.tabular.exact.stage_game import Rules, rules_above
from wargus_lite.tabular.model import Model

MAX_HORIZON = 200
WORK_LIMIT = 100_000  # units of about one node of the branch and bound
_NUMBERS_PER_UNIT, _UNITS_PER_STEP, _NUMBERS_PER_POINT = 2000, 50, 100
_TIE = 1e-11  # of the greatest return: a policy must be better by more than this to count

Links = list[np.ndarray]  # by agent: rows of an earlier type, an observation and a type


def solve_decentralized(
    model: Model, horizon: int, discount: float = 1.0, effort: float = 1.0
) -> Solution:
    """The best policies of a team whose agents each see only their own observations.

    Raises TooLarge once `effort` times the work limit is spent: a few seconds at 1.
    """
    if len(model.names.agents) == 1:
        return solve_centralized(model, horizon, discount)
    check_problem(horizon, discount, MAX_HORIZON)
    if np.ptp(model.outcomes.rewards, axis=1).any():
        raise InputError("only a team, whose agents all get the same reward, has a joint optimum")
    return _Search(model, horizon, discount, effort * WORK_LIMIT).run()


class _Search:
    """A point's tags are each agent's type, then the centralised belief that the types imply."""

    def __init__(self, model: Model, horizon: int, discount: float, limit: float) -> None:
        self.model = model
        self.horizon = horizon
        self.discount = discount
        self.limit = limit
        self.levels = belief_levels(pooled(model), horizon, discount)
        self.heard = math.prod(model.observation_counts)
        self.ways = [level.before * (self.heard + 1) + level.observation for level in self.levels]
        self.rewards = expected_rewards(model)
        self.tie = _TIE * horizon * abs(self.rewards).max()
        self.work = 0.0
        self.best = -np.inf
        self.best_path: list[tuple[Links, Rules]] = []

    def run(self) -> Solution:
        start = self.model.start
        agents = len(self.model.names.agents)
        tags = np.zeros((len(start.state), agents + 1), np.int64)
        self._explore(
            Distribution(tags, start.state, start.probability), start.observations, 0.0, []
        )
        links, rules = zip(*self.best_path, strict=True)
        plans = [
            build_plan([s[agent] for s in links], [s[agent] for s in rules], self.model.blank_start)
            for agent in range(agents)
        ]
        return Solution(float(self.best), plans)

    def _explore(
        self,
        arrived: Distribution,
        seen: np.ndarray,
        earned: float,
        path: list[tuple[Links, Rules]],
    ) -> None:
        """The last tag of `arrived` is the earlier belief times the joint actions, plus the one."""
        step = len(path)
        model = self.model
        self._spend(_NUMBERS_PER_POINT * len(arrived.mass), _UNITS_PER_STEP)
        points, links = self._retype(arrived, seen, step)
        weight = self.discount**step
        payoffs = weight * self._payoffs(points, step)
        for rules, hope in rules_above(payoffs, lambda: self.best + self.tie - earned, self._spend):
            longer = [*path, (links, rules)]
            if step + 1 < self.horizon:
                own = [rule[points.tags[:, agent]] for agent, rule in enumerate(rules)]
                actions = np.ravel_multi_index(own, model.action_counts)
                tags = points.tags.copy()
                tags[:, -1] = tags[:, -1] * model.joint_actions + actions
                following, next_seen = advance(model, points._replace(tags=tags), actions)
                if following.mass.any():
                    reward = weight * points.mass @ self.rewards[points.state, actions]
                    self._explore(following, next_seen, earned + reward, longer)
                    continue
            self.best, self.best_path = earned + hope, longer  # nothing follows: the hope is exact

    def _retype(
        self, points: Distribution, seen: np.ndarray, step: int
    ) -> tuple[Distribution, Links]:
        counts = np.array(self.model.observation_counts)
        blank = step == 0 and self.model.blank_start
        joint = self.heard if blank else np.ravel_multi_index(tuple(seen.T), tuple(counts))
        way = np.searchsorted(self.ways[step], points.tags[:, -1] * (self.heard + 1) + joint)
        histories = points.tags[:, :-1] * (counts + 1) + seen
        beliefs = self.levels[step].belief[way]
        points = merge(points._replace(tags=np.column_stack([histories, beliefs])))
        links = []
        for agent, count in enumerate(counts):
            known, owner = np.unique(points.tags[:, agent], return_inverse=True)
            others = np.delete(points.tags[:, :-1], agent, axis=1)
            what = distinct([*others.T, points.state])[1]
            first, point = distinct([owner, what])
            kinds = alike(owner[first], what[first], np.bincount(point, points.mass))
            points.tags[:, agent] = kinds[owner]
            links.append(np.column_stack([*np.divmod(known, count + 1), kinds]))
        return merge(points), links

    def _payoffs(self, points: Distribution, step: int) -> np.ndarray:
        """The mass of each joint type times its centralised values, with axes by agent."""
        types = (points.tags[:, :-1].max(axis=0) + 1).tolist()
        actions = self.model.action_counts
        check_branches(math.prod(types) * math.prod(actions))
        first, group = distinct(list(points.tags.T))
        tags = points.tags[first]
        mass = np.bincount(group, points.mass)
        payoffs = np.zeros((*types, math.prod(actions)))
        np.add.at(
            payoffs, tuple(tags.T[:-1]), mass[:, None] * self.levels[step].values[tags[:, -1]]
        )
        by_agent = np.arange(2 * len(types)).reshape(2, -1).T.ravel()
        return payoffs.reshape(*types, *actions).transpose(by_agent)

    def _spend(self, numbers: int, units: int = 1) -> None:
        self.work += units + numbers / _NUMBERS_PER_UNIT
        if self.work > self.limit:
            raise TooLarge(
                f"the decentralised optimum at horizon {self.horizon} takes more than the limit of "
                f"{self.limit:,.0f} search nodes. Try a shorter horizon, more effort, or the "
                "centralised optimum"
            )
