"""In training: the gate tries other divisions, and a role pays a reward of its own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.observation.reader import View
from agents.features.duties import HOME, Anchors
from agents.features.packed import Packed
from agents.ppo.coach import Coach
from agents.roles.learned.casting import Casting
from agents.roles.learned.gate import Division, Noise, RoleGate
from agents.roles.learned.search import GENERATION, Trials, improved
from agents.roles.learned.settings import RoleSettings
from agents.roles.learned.traits import TRAITS, Survey

_LEADS = (0, 0.5), (1.0, 4.0)  # how far a role may fall behind, by the share of training
_WARM_UP = 0.06  # the share of training for which the gate waits, while every role is learned


class RoleCoach(Coach):
    """`head_start` is the share of the search that a prior has already done.

    `done` reads back with that share added, so PPO's rate and entropy bonus start as far along.
    """

    def __init__(
        self,
        metadata: Mapping[str, Any],
        gate: RoleGate,
        settings: RoleSettings,
        seed: int,
        head_start: float = 0.0,
    ) -> None:
        self._settings, self._head_start = settings, head_start
        self.pack = self._casting = _TrialCasting(metadata, gate, seed)
        self._finished: list[Trials] = []
        self.done = 0.0

    @property
    def done(self) -> float:
        return self._done

    @done.setter
    def done(self, share: float) -> None:
        settings = self._settings
        self._done = self._head_start + (1 - self._head_start) * share
        self._casting.noise = settings.noise * (settings.last_noise / settings.noise) ** self._done

    def pay(self, team_rewards: np.ndarray, over: np.ndarray) -> np.ndarray:
        casting, settings = self._casting, self._settings
        casting.trials.returns[:] += team_rewards
        if over.any():
            self._finished.append(Trials(*(each[over] for each in casting.trials)))
        if sum(len(each.returns) for each in self._finished) >= GENERATION:
            self._improve()
        shaping = (
            settings.approach_reward * casting.nearer + settings.anchor_reward * casting.served
        )
        return np.clip(2 - 2 * self.done / settings.shaping_share, 0, 1) * shaping

    def arrays(self) -> dict[str, Any]:
        self._improve()
        return self._casting.gate.arrays() | {"head_start": self._head_start}

    def _improve(self) -> None:
        finished, self._finished, casting = self._finished, [], self._casting
        if finished and self.done >= _WARM_UP:
            trials = Trials(*map(np.concatenate, zip(*finished, strict=True)))
            rate, lead = self._settings.gate_rate, np.interp(self.done, *_LEADS)
            casting.gate = improved(casting.gate, trials, casting.noise, rate, float(lead))


class _TrialCasting(Casting):
    """Adds noise, and notes it. Also how each unit did by its anchor in the last step."""

    def __init__(self, metadata: Mapping[str, Any], gate: RoleGate, seed: int) -> None:
        super().__init__(metadata, gate)
        self._random = np.random.default_rng(seed)
        self.noise = 0.0
        self.trials: Any = None

    def __call__(self, observation: Any, view: View | None = None) -> Packed:
        view = self.read(observation)
        starts = observation["elapsed"][:, 0, 0] == 0
        shape = len(starts), len(self._agent_rows)
        kinds, roles = self.gate.biases.shape
        if self.trials is None:
            sizes: Any = (*shape, len(TRAITS)), (*shape, roles), (shape[0], kinds, roles), shape[0]
            self.trials = Trials(np.full(shape, -1), *map(np.zeros, sizes))
            self.anchors = Anchors(np.full(len(view.table), -1), *np.zeros((3, len(view.table))))
        trials, count, before = self.trials, np.count_nonzero(starts), self.anchors
        trials.kind[starts], trials.returns[starts] = -1, 0
        trials.unit_noise[starts] = self._random.normal(0, self.noise, (count, shape[1], roles))
        trials.share_noise[starts] = self._random.normal(0, self.noise, (count, kinds, roles))
        seen = super().__call__(observation, view)
        now = self.anchors
        same = (now.row == before.row) & (now.row >= 0) & ~starts.repeat(shape[1])
        side = np.where(self.gate.roles[self.roles, 0] == HOME, -1, 1)
        self.nearer = (same * (before.gap - now.gap)).reshape(shape)
        self.served = (same * side * before.share * (before.health - now.health)).reshape(shape)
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
