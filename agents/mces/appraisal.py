"""What fresh episodes show of a result: its value, and how much its certificate covers."""

from dataclasses import replace

import numpy as np

from agents.evaluation.intervals import mean_of
from agents.mces import bounds
from agents.mces.playing import Policies, Record
from agents.mces.results import Result
from agents.mces.rounds import BATCHES, OutOfSteps, Rounds

_MEASURING = 0.05  # of the steps so far
_LEAST_EPISODES, _MOST_EPISODES = 512, 1_000_000
_ROUNDING_UP = 1.3  # whole rounds may play this many more
_SLIVER = 0.25  # of the policy's decisions: a certificate for fewer is of no use


def reserve(max_steps: int, horizon: int) -> int:
    """The steps to keep back for this: at least a round, if that leaves one for the search."""
    one_round = BATCHES[0] * horizon
    return max(int(_MEASURING * max_steps), one_round * (max_steps >= 2 * one_round))


def appraised(result: Result, rounds: Rounds, upper_bound: float | None) -> Result:
    """`upper_bound` is the most that any policy earns, but for half of δ."""
    horizon, agents = rounds.problem.horizon, result.agents
    wanted = np.clip(_MEASURING * rounds.steps / horizon, _LEAST_EPISODES, _MOST_EPISODES)
    episodes = int(min(wanted, (rounds.max_steps - rounds.steps) / horizon / _ROUNDING_UP))
    episodes -= episodes % BATCHES[0]
    policies = Policies([each.sequences for each in agents], [each.policy for each in agents])
    try:
        played = Record.of(rounds, policies, "measure", episodes)
    except OutOfSteps:
        return result
    mean, low, high = mean_of(played.returns)
    result = replace(result, mean_return=mean, interval=(low, high), episodes=len(played.returns))
    if upper_bound is not None:
        result = replace(result, global_gap=_gap(result, played.returns, upper_bound))
    if not result.certified:
        return result
    pairs = zip(played.visits, agents, strict=True)
    covered = sum(visits[agent.pruning.kept].sum() for visits, agent in pairs)
    coverage = float(covered / sum(visits.sum() for visits in played.visits))
    useful = coverage >= _SLIVER or result.near_optimal
    return replace(result, coverage=coverage, ending="certified" if useful else "uncertified")


def _gap(result: Result, returns: np.ndarray, upper: float) -> float | None:
    """Its distance from the optimum, unless that says no more than the rewards' range."""
    problem, risk = result.problem, result.settings.delta / 2
    weight = problem.weight_of(problem.horizon)
    moments = returns.mean(), returns.var(ddof=1)
    lower = bounds.mean_lower_bound(*moments, weight * problem.span, len(returns), risk)
    gap = max(float(upper - max(lower, weight * problem.lowest_reward)), 0.0)
    informative = upper < weight * (problem.highest_reward - 1e-3 * problem.span)
    return gap if informative or gap <= result.tolerance else None
