"""Sample, fit ever larger models, plan in the best, and keep the controller that plays best."""

import math
from itertools import chain, cycle

import numpy as np

from agents.evaluation.seeds import derive
from agents.mces.compact.dynamics import dynamics_of
from agents.mces.compact.episodes import Episodes
from agents.mces.compact.hidden_model import HiddenModel, Shape
from agents.mces.compact.planning import plan
from agents.mces.playing import Policies, Record, play_round
from agents.mces.rounds import Rounds

# The new models of each generation. The last few are repeated.
_FIRST_SHAPES = (
    [Shape(False, 4, 1), Shape(False, 8, 50), Shape(True, 4, 2)],
    [Shape(False, 16, 100), Shape(True, 8, 10)],
)
_LATER_SHAPES = (
    [Shape(False, 32, 2)],
    [Shape(False, 16, 2), Shape(True, 16, 2)],
    [Shape(False, 64, 10)],
)
_MEMORYLESS = Shape(True, 1, 0)
_LEAST_GENERATIONS, _PATIENCE = 5, 2
_MOST_CELLS = 2_000_000  # of a model's matrices
_MOST_PAIRS = 1_000_000  # of an observation and an action, for states by observation
_SAMPLED, _MOST_SAMPLED, _MOST_KEPT = 1 / 8, 800_000, 5_000_000  # steps
_TRIAL = 1 / 12  # of the steps, for each controller
_NOISE = np.array([0.02, 0.05, 0.15, 0.4])  # an episode's chance of a random action
_FITTED_STEPS, _PLANNING_WORK = 2_000_000, 1.5e10
_MOST_EPOCHS = 100
_LEADING = 5  # times as many steps for the best model so far
_CLEAR, _DOUBTFUL = 2.5, 1.0  # standard errors
_BETTER_FIT = 0.003  # nats a step


class CompactSearch:
    """It stops once it no longer gains, and goes on past its `steps` only while it does."""

    def __init__(self, rounds: Rounds, steps: int, effort: float, seed: int) -> None:
        """`effort` scales the computing between the samples."""
        self._rounds, self._steps, self._effort = rounds, steps, effort
        self._random = np.random.default_rng(derive(seed, "compact"))
        self._episodes = Episodes(rounds.actions, rounds.observations)
        self._models: dict[bool, HiddenModel] = {}  # the best of each kind
        self._reward_edges: np.ndarray | None = None
        self.best: Record | None = None

    def run(self) -> Record | None:
        rounds, stale = self._rounds, 0
        due = rounds.steps + self._steps
        for generation, shapes in enumerate(chain(_FIRST_SHAPES, cycle(_LATER_SHAPES))):
            self._sample()
            fits_better = self._fit(shapes)
            if not self._models:
                break
            challenger = self.trial(self._plan(self._leader()))
            lead = challenger.lead_over(self.best) if self.best else math.inf
            # The later one knows more, which counts where the trials cannot tell.
            self.best = challenger if lead > -_DOUBTFUL else self.best
            stale = 0 if lead > _CLEAR or (fits_better and rounds.steps < due) else stale + 1
            settled = stale >= _PATIENCE and generation + 1 >= _LEAST_GENERATIONS
            if settled or (stale and rounds.steps >= due):
                break
        return self.best

    def trial(self, policies: Policies) -> Record:
        episodes = int(_TRIAL * self._steps / self._rounds.problem.horizon)
        return Record.of(self._rounds, policies, "trial", episodes)

    def _sample(self) -> None:
        """At random first. Then by the best controller with some noise, and by a curious one."""
        rounds, random, episodes = self._rounds, self._random, self._episodes
        if len(episodes.paid) > _MOST_KEPT:
            return
        steps = min(_SAMPLED * self._steps, _MOST_SAMPLED * max(self._effort, 1))
        players: list[tuple[Policies | None, float]] = [(None, 0.5)]
        if self.best:
            players = [(self.best.policies, 0.8), (self._curious(), 0.2)]
        played = []
        for policies, share in players:
            until = rounds.steps + share * steps
            while rounds.steps < until:
                count = int(16 * share * steps / rounds.problem.horizon)
                played.append(play_round(rounds, policies, "samples", count, (random, _NOISE))[0])
        episodes.add(played)

    def _curious(self) -> Policies | None:
        """Seeks the actions that were seldom taken after an observation."""
        if not self._by_observation() or len(self._rounds.team) > 1:
            return None
        model = HiddenModel(_MEMORYLESS, self._random)
        model.take_up(self._episodes, self._episodes.symbols(True))
        return self._plan(model, curious=True)

    def _by_observation(self) -> bool:
        return self._rounds.observations * self._rounds.actions <= _MOST_PAIRS

    def _leader(self) -> HiddenModel:
        return max(self._models.values(), key=lambda model: model.score)

    def _fit(self, shapes: list[Shape]) -> bool:
        """Returns whether a new model is clearly the best."""
        episodes, leader = self._episodes, self._models and self._leader()
        if not np.array_equal(episodes.reward_edges, self._reward_edges):  # type: ignore[arg-type]
            self._reward_edges = episodes.reward_edges  # the old models' symbols no longer hold
            shapes = [*shapes, _MEMORYLESS, *(old.shape for old in self._models.values())]
            self._models = {}
        old_score = new_score = -np.inf
        for kind in {False, self._by_observation()}:
            symbols, old = episodes.symbols(kind), self._models.get(kind)
            models = [old] if old else []
            models += [
                HiddenModel(shape, self._random)
                for shape in shapes
                if shape.by_observation == kind
                and len(symbols.keys) * shape.states**2 <= _MOST_CELLS
            ]
            for model in models:
                steps = _FITTED_STEPS * self._effort * min(32 / model.states, 1)
                steps *= min(_LEADING, _LEADING * 16 / model.states) if model is leader else 1
                model.take_up(episodes, symbols)
                model.fit(int(min(steps, _MOST_EPOCHS * len(episodes.paid))), model is not old)
                if model is old:
                    old_score = max(old_score, model.score)
                else:
                    new_score = max(new_score, model.score)
                self._rounds.on_round()
            if models:
                self._models[kind] = max(models, key=lambda model: model.score)
        return bool(new_score > old_score + _BETTER_FIT)

    def _plan(self, model: HiddenModel, curious: bool = False) -> Policies:
        rounds = self._rounds
        dynamics = dynamics_of(model, rounds.problem, rounds.team, curious)
        return plan(dynamics, rounds.team, _PLANNING_WORK * self._effort, self._random)
