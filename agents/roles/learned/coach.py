"""In training: the gate tries other divisions, and a role pays a reward of its own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.observation.reader import View
from agents.features.packed import Packed
from agents.ppo.coach import Coach
from agents.roles.learned.casting import Casting
from agents.roles.learned.gate import Division, Noise, RoleGate
from agents.roles.learned.rewards import RoleRewards, fading
from agents.roles.learned.search import GENERATION, Trials, improved, score
from agents.roles.learned.settings import RoleSettings
from agents.roles.learned.traits import TRAITS, Survey

_LEADS = (0, 0.5), (1.0, 4.0)  # how far a role may fall behind, by the share of training
_WARM_UP = 0.06  # the share of training for which the gate waits, while every role is learned
_NO_ANCHOR, _ON_THE_WAY, _REACHED = range(3)
_PAUSE = 16  # steps between looks at the finished episodes


class RoleCoach(Coach):
    """`head_start` is the share of every schedule that a prior has already been through."""

    def __init__(
        self,
        metadata: Mapping[str, Any],
        gate: RoleGate,
        settings: RoleSettings,
        seed: int,
        head_start: float = 0.0,
    ) -> None:
        self._settings, self._head_start = settings, head_start
        self.pack = self._casting = _TrialCasting(metadata, gate, settings, seed)
        self._finished: list[Trials] = []
        self.advance(0.0)

    def advance(self, done: float) -> float:
        settings = self._settings
        self._done = self._head_start + (1 - self._head_start) * done
        self._casting.noise = settings.noise * (settings.last_noise / settings.noise) ** self._done
        return self._done

    def pay(self, team_rewards: np.ndarray, over: np.ndarray, won: np.ndarray) -> np.ndarray:
        casting, share = self._casting, fading(self._done, self._settings)
        # Units that ignore their anchors soon do any job passably, and would crowd out the roles
        # that teach one job well. Only wins are marked down, so they stay where they are needed.
        strayed = (casting.progress != _REACHED) & (casting.trials.kind >= 0)
        strays = strayed.sum(axis=1) / (casting.trials.kind >= 0).sum(axis=1).clip(1)
        wins = won * np.exp(-share * self._settings.stray_cost * strays)
        casting.trials.scores[:] += score(team_rewards, wins)
        if over.any():
            self._finished.append(casting.trials.only(over))
        if casting.steps % _PAUSE == 0:
            self._improve(GENERATION)
        return share * casting.earned.reshape(len(over), -1)

    def arrays(self) -> dict[str, Any]:
        self._improve(1)
        return self._casting.gate.arrays() | {"head_start": self._head_start}

    def _improve(self, least: int) -> None:
        casting = self._casting
        if sum(len(each.scores) for each in self._finished) < least:
            return
        trials = Trials(*map(np.concatenate, zip(*self._finished, strict=True)))
        # An episode waits for all that began before it, or the short ones would count for more.
        ripe = trials.begun < casting.trials.begun.min()
        if np.count_nonzero(ripe) < least:
            return
        self._finished = [trials.only(~ripe)]
        if self._done >= _WARM_UP:
            rate, lead = self._settings.gate_rate, float(np.interp(self._done, *_LEADS))
            casting.gate = improved(casting.gate, trials.only(ripe), casting.noise, rate, lead)


class _TrialCasting(Casting):
    """Adds noise, and notes it. Also what each unit's role paid it in the last step."""

    def __init__(
        self, metadata: Mapping[str, Any], gate: RoleGate, settings: RoleSettings, seed: int
    ) -> None:
        super().__init__(metadata, gate)
        self._random = np.random.default_rng(seed)
        self._rewards = RoleRewards(settings)
        self.noise, self.steps = 0.0, 0
        self.trials: Any = None

    def __call__(self, observation: Any, view: View | None = None) -> Packed:
        view = self.read(observation)
        starts = observation["elapsed"][:, 0, 0] == 0
        shape = len(starts), len(self._agent_rows)
        kinds, roles = self.gate.biases.shape
        if self.trials is None:
            sizes: Any = (*shape, len(TRAITS)), (*shape, roles), (shape[0], kinds, roles)
            self.trials = Trials(
                np.full(shape, -1), *map(np.zeros, sizes), *np.zeros((2, shape[0]))
            )
            self.progress = np.full(shape, _NO_ANCHOR)
        trials, count = self.trials, np.count_nonzero(starts)
        self.steps += 1
        trials.kind[starts], trials.scores[starts], trials.begun[starts] = -1, 0, self.steps
        trials.unit_noise[starts] = self._random.normal(0, self.noise, (count, shape[1], roles))
        trials.share_noise[starts] = self._random.normal(0, self.noise, (count, kinds, roles))
        seen = super().__call__(observation, view)
        anchored, gaps = (self.anchors.row >= 0).reshape(shape), self.anchors.gap.reshape(shape)
        self.progress[starts] = np.where(anchored[starts], _ON_THE_WAY, _NO_ANCHOR)
        self.progress[(self.progress == _ON_THE_WAY) & anchored & (gaps < 1)] = _REACHED
        self.earned = self._rewards(view, self.gate.roles[self.roles, 0], self.anchors, starts)
        return seen

    def _divide(self, survey: Survey, teams: np.ndarray) -> Division:
        trials, rows = self.trials, np.zeros(len(survey.traits), int)
        rows[survey.viewer] = teams
        division = self.gate.divide(
            survey, Noise(trials.share_noise[rows], trials.unit_noise[rows])
        )
        trials.kind[teams, survey.agent] = division.kind
        trials.scaled[teams, survey.agent] = division.scaled
        return division
