"""A whole search: explore for a start, climb, restart, and keep the best."""

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from agents.common.errors import InputError
from agents.evaluation.seeds import derive
from agents.mces import bounds, starts
from agents.mces.any_env import as_vector
from agents.mces.climb import TeamClimb
from agents.mces.exploration import Exploration
from agents.mces.problem import EXPLORE, SLOW_EXPLORE, Problem, Settings
from agents.mces.pruning import nothing_pruned
from agents.mces.results import Agent, Ending, Progress, Result
from agents.mces.rounds import OutOfSteps, Rounds
from agents.mces.sampler import samplers_for
from agents.mces.sequences import Sequences
from agents.mces.sequential_tests.hoeffding import HoeffdingTest, OpponentAwareTest
from agents.mces.sequential_tests.opponents import OpponentModels, Predictor
from agents.mces.sequential_tests.racing import BettingTest
from agents.mces.sequential_tests.verdicts import SequentialTest

_EPISODES_PER_CLIMB_TIMES_EPSILON_SQUARED = 1000
# Exploring takes at most this share of the budget. Then, in shares of its steps: by when the climb
# stops taking on rarer sequences, and what measuring the result takes.
_EXPLORING, _CLIMBED_BY, _MEASURING = 0.6, 1.6, 0.05
_RAREST = 0.5, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0003, 0.0


def search(
    make_env: Any,
    problem: Problem,
    settings: Settings | None = None,
    *,
    seed: int = 0,
    start: ArrayLike | None = None,
    opponents: OpponentModels | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Explore for a good policy, then climb until no change of one action gains more than ε.

    Args:
        make_env: An `AnyEnv`, or what that takes as `env`. Or, for speed, a function of `rows`
            that builds a vector environment with Discrete spaces.
        problem: The horizon and the range of the rewards.
        settings: How to search.
        seed: Decides every draw.
        start: An action for each observation sequence, in place of exploring.
        opponents: The candidates, for mces-ip.
        progress: Called after each round of episodes.

    Returns:
        The policy and its certificate. The step budget and Ctrl-C both end the search with its
        best policy so far, uncertified.
    """
    settings = settings or Settings()
    make_env, problem, indexes = as_vector(make_env, problem)
    if len(problem.team) > 1 and settings.method in ("mces-ip", "mces-mp"):
        raise InputError(f"{settings.method} is for one agent, or a team that pools what it sees")
    if settings.method == "mces-ip" and opponents is None:
        raise InputError("mces-ip needs candidate models of the opponent")
    with closing(Rounds(make_env, problem, seed, settings.max_steps)) as rounds:
        whole = _Search(rounds, settings, opponents, start, seed)

        def on_round() -> None:
            if pressed:
                raise KeyboardInterrupt
            if progress:
                progress(whole.progress())

        rounds.on_round = on_round
        try:
            with _noting_interrupts() as pressed:
                result = whole.run()
        except OutOfSteps:
            result = whole.result("budget")
        except KeyboardInterrupt:
            result = whole.result("interrupted")
        return replace(result, indexes=indexes, env_steps=rounds.steps)


def search_match(
    match: Any,
    settings: Settings | None = None,
    seed: int = 0,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Search a game that describes itself, as `wargus-lite search` does.

    Args:
        match: Has `make_env`, `problem()` and, for mces-ip, `opponent_models()`, as what
            `wargus_lite.finite_games.load_match` returns.
        settings: How to search.
        seed: Decides every draw.
        progress: Called after each round of episodes.

    Returns:
        As `search`.
    """
    problem = Problem(**match.problem())
    told = settings and settings.method == "mces-ip" and hasattr(match, "opponent_models")
    models = OpponentModels(**match.opponent_models()) if told else None
    return search(match.make_env, problem, settings, seed=seed, opponents=models, progress=progress)


@contextmanager
def _noting_interrupts() -> Iterator[list[int]]:
    """A first Ctrl-C is only noted: raised inside Numba, it can be lost or turn into an error."""
    pressed: list[int] = []

    def note(number: int, _: object) -> None:
        pressed.append(number)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if ours := ours and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)


class _Search:
    def __init__(
        self,
        rounds: Rounds,
        settings: Settings,
        opponents: OpponentModels | None,
        start: ArrayLike | None,
        seed: int,
    ) -> None:
        self.rounds = rounds
        self.problem = rounds.problem
        self.settings = settings
        self.opponents = opponents
        self.seed = seed
        self.start_given = start is not None
        self.start = starts.idle(rounds) if start is None else starts.given(rounds, start)
        usual = (SLOW_EXPLORE if rounds.slow else EXPLORE) * (settings.method == "racing")
        wanted = usual if settings.explore is None else settings.explore
        steps = min(wanted, int(_EXPLORING * settings.max_steps)) * (start is None)
        self.exploration = Exploration(rounds, steps, settings.delta / 2, seed) if steps else None
        self.climbs = 0
        self.current: TeamClimb | None = None
        self.best: TeamClimb | None = None

    def run(self) -> Result:
        if not (self.problem.span and self.rounds.actions > 1):
            starts.best_constant(self.rounds, self.seed)  # which checks the range that was stated
            return replace(self.result("certified"), global_gap=0.0)  # all policies are equal
        if self.exploration:
            explored = self.exploration.run()
            self.start = starts.or_constant(self.rounds, explored, self.exploration.steps)
        elif not self.start_given:
            self.start = starts.best_constant(self.rounds, self.seed)
        self.best = self._climb_from(self.start.policies)
        if self.exploration and self.settings.prune is None and not self.settings.restarts:
            result = self._as_far_as_affordable(self.best, self.exploration.steps)
        else:
            self.best.run()
            self._restart(self.best)
            result = self.result("certified")
        return self._measured(result)

    def progress(self) -> Progress:
        if (climb := self.current) is None:
            return Progress(self.rounds.steps, 0, 0, 0, 0)
        counts = len(climb.current.undecided), int(np.count_nonzero(climb.current.pruning.kept))
        return Progress(self.rounds.steps, self.climbs, len(climb.moves), *counts)

    def result(self, ending: Ending) -> Result:
        known = self.problem, self.settings
        if best := self.best:
            return Result(*known, best.agents(), best.moves, best.stages, self.rounds.steps, ending)
        trees, policies = (self.exploration and self.exploration.best_so_far()) or self.start
        pairs = zip(trees, policies, strict=True)
        agents = [Agent(tree, policy, policy, nothing_pruned(tree)) for tree, policy in pairs]
        return Result(*known, agents, [], [], self.rounds.steps, ending)

    def _as_far_as_affordable(self, climb: TeamClimb, explored: int) -> Result:
        """Certify ever rarer sequences, and keep the last certificate that was finished."""
        result = None
        try:
            for rarest in _RAREST:
                climb.run(rarest)
                result = self.result("certified")
                self.rounds.max_steps = min(int(_CLIMBED_BY * explored), self.settings.max_steps)
                if climb.afforded:
                    break
        except OutOfSteps:
            if result is None:
                raise
        self.rounds.max_steps = self.settings.max_steps
        assert result is not None
        return result

    def _restart(self, best: TeamClimb) -> None:
        random = np.random.default_rng(derive(self.seed, "restarts"))
        episodes = math.ceil(_EPISODES_PER_CLIMB_TIMES_EPSILON_SQUARED / self.settings.epsilon**2)
        best_return = best.returns(episodes)[0] if self.settings.restarts else math.nan
        for _ in range(self.settings.restarts):
            policies = [random.integers(tree.actions, size=len(tree)) for tree in self.start.trees]
            climb = self._climb_from(policies)
            climb.run()
            if (mean_return := climb.returns(episodes)[0]) > best_return:
                self.best = climb
                best_return = mean_return

    def _measured(self, result: Result) -> Result:
        """With its distance from the optimum, unless that says no more than the rewards' range."""
        if self.exploration is None:
            return result
        problem = self.problem
        weight = problem.weight_of(problem.horizon)
        episodes = max(int(_MEASURING * self.exploration.steps / problem.horizon), 2)
        policies = [agent.policy for agent in result.agents]
        sampler = samplers_for(self.rounds, self.start.trees, policies)[0]
        try:
            mean, variance = sampler.follow(policies[0], episodes)[1]
        except OutOfSteps:
            return result
        risk = self.settings.delta / 2
        lower = bounds.mean_lower_bound(mean, variance, weight * problem.span, episodes, risk)
        upper = self.exploration.upper_bound
        gap = max(float(upper - max(lower, weight * problem.lowest_reward)), 0.0)
        informative = upper < weight * (problem.highest_reward - 1e-3 * problem.span)
        known = informative or gap <= result.tolerance
        return replace(result, global_gap=gap if known else None, mean_return=float(mean))

    def _climb_from(self, policies: list[np.ndarray]) -> TeamClimb:
        self.climbs += 1
        delta = self.settings.delta / (self.settings.restarts + 1)  # any may be the one returned
        known = self._test, self.settings.allowance, delta
        self.current = TeamClimb(self.rounds, self.start.trees, policies, *known)
        return self.current

    def _test(self, tree: Sequences, delta: float) -> SequentialTest:
        settings = self.settings
        arguments = tree, self.problem.span, settings.epsilon * self.problem.span, delta
        if settings.method == "racing":
            return BettingTest(*arguments)
        if settings.method == "mces-ip" and self.opponents is not None:
            predictor = Predictor(self.opponents, tree.blank_start, settings.frozen_belief)
            return OpponentAwareTest(*arguments, predictor)
        # Pooling multiplies the sequences and actions: too many to sample anew after each move.
        return HoeffdingTest(*arguments, thrifty=settings.method == "mces-mp")
