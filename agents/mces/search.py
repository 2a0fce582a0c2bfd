"""A whole search: choose a start, climb, restart, and keep the best."""

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import numpy as np
from numpy.typing import ArrayLike

from agents.common.errors import InputError
from agents.evaluation.seeds import derive
from agents.mces.climb import Climb
from agents.mces.hoeffding import HoeffdingTest, OpponentAwareTest
from agents.mces.opponents import OpponentModels
from agents.mces.problem import Problem, Settings
from agents.mces.pruning import nothing_pruned
from agents.mces.racing import BettingTest
from agents.mces.results import Ending, Progress, Result
from agents.mces.sampler import MakeEnv, OutOfSteps, Sampler
from agents.mces.sequential_test import SequentialTest

_EPISODES_PER_CONSTANT = 128
_EPISODES_PER_CLIMB_TIMES_EPSILON_SQUARED = 1000


def search(
    make_env: MakeEnv,
    problem: Problem,
    settings: Settings | None = None,
    *,
    seed: int = 0,
    start: ArrayLike | None = None,
    opponents: OpponentModels | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Climb to a policy that no change of one action improves by more than ε.

    `make_env(rows)` builds a vector environment with Discrete spaces. Without a `start`, the first
    climb begins at the constant policy that samples best. Only mces-ip reads `opponents`. The step
    budget and Ctrl-C both end the search with its best policy so far, uncertified.
    """
    settings = settings or Settings()
    if settings.method == "mces-ip" and opponents is None:
        raise InputError("mces-ip needs candidate models of the opponent")
    with closing(Sampler(make_env, problem, seed, settings.max_steps)) as sampler:
        whole = _Search(sampler, problem, settings, opponents, start)

        def on_round() -> None:
            if pressed:
                raise KeyboardInterrupt
            if progress:
                progress(whole.progress())

        sampler.on_round = on_round
        try:
            with _noting_interrupts() as pressed:
                whole.run(np.random.default_rng(derive(seed, "restarts")))
        except OutOfSteps:
            return whole.result("budget")
        except KeyboardInterrupt:
            return whole.result("interrupted")
        return whole.result("certified")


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
        sampler: Sampler,
        problem: Problem,
        settings: Settings,
        opponents: OpponentModels | None,
        start: ArrayLike | None,
    ) -> None:
        self.sampler = sampler
        self.tree = sampler.tree
        self.problem = problem
        self.settings = settings
        self.opponents = opponents
        self.start_given = start is not None
        self.start = self._checked(np.zeros(len(self.tree), int) if start is None else start)
        self.delta = settings.delta / (settings.restarts + 1)  # any climb may be the one returned
        self.climbs = 0
        self.current: Climb | None = None
        self.best: Climb | None = None

    def run(self, rng: np.random.Generator) -> None:
        if not (self.problem.span and self.tree.neighbours):
            return  # no policy is better than another
        if not self.start_given:
            self._choose_constant()
        self.best = self._climb_from(self.start)
        self.best.run()
        best_return = self._mean_return(self.best) if self.settings.restarts else math.nan
        for _ in range(self.settings.restarts):
            climb = self._climb_from(rng.integers(self.tree.actions, size=len(self.tree)))
            climb.run()
            if (mean_return := self._mean_return(climb)) > best_return:
                self.best = climb
                best_return = mean_return

    def progress(self) -> Progress:
        if (climb := self.current) is None:
            return Progress(self.sampler.steps, 1, 0, 0, 0)
        kept = int(np.count_nonzero(climb.pruning.kept))
        return Progress(
            self.sampler.steps, self.climbs, len(climb.moves), len(climb.undecided), kept
        )

    def result(self, ending: Ending) -> Result:
        best = self.best
        return Result(
            problem=self.problem,
            settings=self.settings,
            sequences=self.tree,
            start=best.start if best else self.start,
            policy=best.policy if best else self.start,
            moves=best.moves if best else [],
            stages=best.stages if best else [],
            pruning=best.pruning if best else nothing_pruned(self.tree),
            env_steps=self.sampler.steps,
            ending=ending,
        )

    def _choose_constant(self) -> None:
        best_return = -math.inf
        for action in range(self.tree.actions):
            constant = np.full(len(self.tree), action)
            if (
                mean_return := self.sampler.follow(constant, _EPISODES_PER_CONSTANT)[1]
            ) > best_return:
                self.start = constant
                best_return = mean_return

    def _climb_from(self, start: np.ndarray) -> Climb:
        self.climbs += 1
        self.current = Climb(self.sampler, self._test(), start, self.settings.prune, self.delta)
        return self.current

    def _test(self) -> SequentialTest:
        span = self.problem.span
        arguments = self.tree, span, self.settings.epsilon * span, self.delta
        if self.settings.method == "racing":
            return BettingTest(*arguments)
        if self.settings.method == "mces-ip" and self.opponents is not None:
            return OpponentAwareTest(*arguments, self.opponents)
        # Pooling multiplies the sequences and actions: too many to sample anew after each move.
        return HoeffdingTest(*arguments, thrifty=self.settings.method == "mces-mp")

    def _mean_return(self, climb: Climb) -> float:
        episodes = _EPISODES_PER_CLIMB_TIMES_EPSILON_SQUARED / self.settings.epsilon**2
        return self.sampler.follow(climb.policy, math.ceil(episodes))[1]

    def _checked(self, start: ArrayLike) -> np.ndarray:
        policy = np.asarray(start)
        tree = self.tree
        whole = policy.shape == (len(tree),) and policy.dtype.kind in "iu"
        if not whole or policy.min() < 0 or policy.max() >= tree.actions:
            raise InputError(
                f"start must hold an action from 0 to {tree.actions - 1} "
                f"for each of the {len(tree):,} sequences"
            )
        return policy.astype(np.int64)
