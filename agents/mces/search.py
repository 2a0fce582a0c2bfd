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
from agents.mces import starts
from agents.mces.any_env import as_vector
from agents.mces.appraisal import appraised, reserve
from agents.mces.climbing.climb import TeamClimb
from agents.mces.climbing.pruning import nothing_pruned
from agents.mces.compact import CompactSearch
from agents.mces.exploration import Exploration
from agents.mces.playing import Policies, Record
from agents.mces.problem import EXPLORE, SLOW_EXPLORE, Problem, Settings
from agents.mces.results import Agent, Ending, Progress, Result
from agents.mces.rounds import BATCHES, OutOfSteps, Rounds
from agents.mces.sequences import Sequences
from agents.mces.sequential_tests.hoeffding import HoeffdingTest, OpponentAwareTest
from agents.mces.sequential_tests.opponents import OpponentModels, Predictor
from agents.mces.sequential_tests.racing import BettingTest
from agents.mces.sequential_tests.verdicts import SequentialTest

_EPISODES_PER_CLIMB_TIMES_EPSILON_SQUARED = 1000
# Exploring takes at most this share of the budget, and the climb this share of exploring's steps
# before it stops taking on rarer sequences.
_EXPLORING, _CLIMBING = 0.6, 0.6
_TABLE_HORIZON, _TEAM_TABLE_HORIZON = 6, 4  # up to which a table of sequences is enough
_SHORTEST_COMPACT = 4  # horizon
_TABLE_SHARE = 0.25  # of exploring's steps, where a table is only a fallback
_COMPACT_STEPS = 5  # times exploring's, if steps are cheap
_EFFORTS = 0.01, 8  # the least and the most computing for a controller, beside the default's
_CLEAR = 2.0  # standard errors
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

    Where the observation sequences are too many for that, it returns a compact controller.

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
        self.compact = self._compact_search(steps) if steps else None
        if self.compact and self._long and not starts.lists_all(rounds):
            steps = math.ceil(_TABLE_SHARE * steps)
        self.exploration = Exploration(rounds, steps, settings.delta / 2, seed) if steps else None
        self.explored = False
        self.climbs = 0
        self.current: TeamClimb | None = None
        self.best: TeamClimb | None = None

    @property
    def _long(self) -> bool:
        alone = len(self.rounds.team) == 1
        return self.problem.horizon > (_TABLE_HORIZON if alone else _TEAM_TABLE_HORIZON)

    def _compact_search(self, steps: int) -> CompactSearch | None:
        """Those who ask for pruning or restarts want a climb, which needs a table."""
        rounds, settings = self.rounds, self.settings
        climbs = settings.prune is not None or settings.restarts
        wanted = self._long if starts.lists_all(rounds) else not climbs
        if not (wanted and _SHORTEST_COMPACT <= self.problem.horizon <= steps / BATCHES[0]):
            return None
        effort = float(np.clip(steps / (SLOW_EXPLORE if rounds.slow else EXPLORE), *_EFFORTS))
        own = min(steps * (1 if rounds.slow else _COMPACT_STEPS), (settings.max_steps - steps) // 2)
        return CompactSearch(rounds, own, effort, self.seed)

    def run(self) -> Result:
        settings, rounds = self.settings, self.rounds
        if settings.estimate:
            rounds.max_steps -= reserve(settings.max_steps, self.problem.horizon)
        try:
            result = self._found()
        except OutOfSteps:
            result = self.result("budget")
        rounds.max_steps = settings.max_steps
        bounded = self.explored and result.ending != "budget"
        upper_bound = self.exploration.upper_bound if self.exploration and bounded else None
        return appraised(result, rounds, upper_bound) if settings.estimate else result

    def _found(self) -> Result:
        if not (self.problem.span and self.rounds.actions > 1):
            starts.best_constant(self.rounds, self.seed)  # which checks the range that was stated
            return replace(self.result("certified"), global_gap=0.0)  # all policies are equal
        if self.exploration:
            explored = self.exploration.run()
            self.start = starts.or_constant(self.rounds, explored, self.exploration.steps)
            self.explored = True
        elif not self.start_given:
            self.start = starts.best_constant(self.rounds, self.seed)
        if self.compact and self._controller_wins(self.compact):
            return self.result("uncertified")
        self.compact = None
        self.best = self._climb_from(self.start.policies)
        if self.exploration and self.settings.prune is None and not self.settings.restarts:
            return self._as_far_as_affordable(self.best, self.exploration.steps)
        self.best.run()
        self._restart(self.best)
        return self.result("certified")

    def _controller_wins(self, compact: CompactSearch) -> bool:
        """If the table can hold a better controller, it takes that over instead."""
        if not (found := compact.run()):
            return False
        # Both anew, since the controller was picked for its earlier episodes.
        lead = compact.trial(found.policies).lead_over(compact.trial(Policies(*self.start)))
        if not starts.lists_all(self.rounds):
            return lead > (-_CLEAR if self._long else _CLEAR)
        if lead > -_CLEAR:
            self.start = self.start.playing(found.policies)
        return False

    def progress(self) -> Progress:
        if (climb := self.current) is None:
            best: Record | None = self.compact.best if self.compact else None
            return Progress(self.rounds.steps, 0, 0, 0, 0, best.mean if best else None)
        counts = len(climb.current.undecided), int(np.count_nonzero(climb.current.pruning.kept))
        return Progress(self.rounds.steps, self.climbs, len(climb.moves), *counts)

    def result(self, ending: Ending) -> Result:
        known = self.problem, self.settings
        if best := self.best:
            return Result(*known, best.agents(), best.moves, best.stages, self.rounds.steps, ending)
        found: Any = self.start
        if self.compact and self.compact.best:
            found = self.compact.best.policies
        elif self.exploration and not self.explored:
            found = self.exploration.best_so_far() or found
        pairs = zip(*found, strict=True)
        agents = [Agent(tree, policy, policy, nothing_pruned(tree)) for tree, policy in pairs]
        return Result(*known, agents, [], [], self.rounds.steps, ending)

    def _as_far_as_affordable(self, climb: TeamClimb, explored: int) -> Result:
        """Certify ever rarer sequences, and keep the last certificate that was finished."""
        result, budget = None, self.rounds.max_steps
        affordable = self.rounds.steps + int(_CLIMBING * explored)
        try:
            for rarest in _RAREST:
                climb.run(rarest)
                result = self.result("certified")
                self.rounds.max_steps = min(affordable, budget)
                if climb.afforded:
                    break
        except OutOfSteps:
            if result is None:
                raise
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
