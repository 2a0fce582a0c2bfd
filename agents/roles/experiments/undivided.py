"""The role learner's control: no roles, but every input and reward that the roles bring."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar

import numpy as np

from agents.common.errors import InputError
from agents.common.observation.reader import View
from agents.common.policy import episode_starts
from agents.evaluation.battles import MakeEnv
from agents.features.duties import DUTIES, GOAL, NEAREST, with_roles
from agents.features.network import FULL, WITH_ROLES, Layout
from agents.features.packed import Packed
from agents.ppo.coach import Coach
from agents.ppo.training import Stretch, train_one
from agents.roles.learned.casting import Casting
from agents.roles.learned.gate import Division, RoleGate
from agents.roles.learned.rewards import RoleRewards, fading
from agents.roles.learned.settings import PPO_DEFAULTS, RoleSettings
from agents.roles.learned.trained import LearnedRoles
from agents.roles.learned.training import RoleConfig, usual_steps
from agents.roles.learned.traits import TRAITS, Survey

_DUTIES = range(GOAL, len(DUTIES))
_ANCHOR = slice(FULL.own + len(DUTIES), WITH_ROLES.own)  # the columns after those that name a role
_LAYOUT = WITH_ROLES._replace(
    name="network-undivided",
    own=FULL.own + len(_DUTIES) * (_ANCHOR.stop - _ANCHOR.start) + len(TRAITS),
    pair=FULL.pair + len(_DUTIES) * (WITH_ROLES.pair - FULL.pair),
)


def learn_without_roles(make_env: MakeEnv, steps: int | None = None, seed: int = 0) -> Any:
    """The control for `learn_roles`, with its default settings.

    Every unit reads the traits that the gate would, and the nearest anchor of each sort. It is paid
    the sum of those anchors' rewards.

    Args:
        make_env, steps, seed: As for `learn_roles`.

    Returns:
        A network for `evaluate`. It cannot be saved.
    """
    steps = usual_steps(make_env) if steps is None else steps
    return train_one(_Config(make_env, steps, PPO_DEFAULTS), seed)


class _Inputs(Casting):
    """The gate only scales the traits. With `paid`, it notes each unit's reward."""

    def __init__(
        self, metadata: Mapping[str, Any], gate: RoleGate, paid: RoleSettings | None = None
    ) -> None:
        super().__init__(metadata, gate)
        self._rewards = [RoleRewards(paid) for _ in _DUTIES] if paid else []
        self._scaled = np.zeros((0, self._units, len(TRAITS)), np.float32)

    def __call__(self, observation: Any, view: View | None = None) -> Packed:
        self._starts = episode_starts(observation).reshape(-1)
        if len(self._scaled) != len(self._starts):
            self._scaled = np.zeros((len(self._starts), *self._scaled.shape[1:]), np.float32)
        return super().__call__(observation, view)

    def _divide(self, survey: Survey, teams: np.ndarray) -> Division:
        division = self.gate.divide(survey)
        self._scaled[teams, self._agent_rows[survey.agent]] = division.scaled
        return division

    def _told(self, seen: Packed, view: View, duties: np.ndarray, posts: np.ndarray) -> Packed:
        teams = seen.place // (len(duties) // len(self._starts))
        own, pairs = [seen.own, self._scaled[teams, seen.own_row] / 2], [seen.pairs]
        self.earned = np.zeros(len(duties))
        for number, duty in enumerate(_DUTIES):
            alike = np.full_like(duties, duty)
            told, anchors = with_roles(seen, view, alike, np.full_like(posts, NEAREST))
            own.append(told.own[:, _ANCHOR])
            pairs.append(told.pairs[:, FULL.pair :])
            if self._rewards:
                self.earned += self._rewards[number](view, alike, anchors, self._starts)
        return seen._replace(own=np.hstack(own), pairs=np.hstack(pairs))


class _Coach(Coach):
    def __init__(self, metadata: Mapping[str, Any], gate: RoleGate, settings: RoleSettings) -> None:
        self.pack = self._inputs = _Inputs(metadata, gate, settings)
        self._settings, self._paid = settings, 1.0

    def advance(self, done: float) -> float:
        self._paid = fading(done, self._settings)
        return done

    def pay(self, team_rewards: np.ndarray, over: np.ndarray, won: np.ndarray) -> np.ndarray:
        return self._paid * self._inputs.earned.reshape(len(over), -1)

    def arrays(self) -> dict[str, Any]:
        return self._inputs.gate.arrays()


class _Undivided(LearnedRoles):
    def _layout(self) -> Layout:
        return _LAYOUT

    def _casting(self, metadata: Mapping[str, Any]) -> Casting:
        return _Inputs(metadata, self.gate)

    def save(self, path: str | PathLike[str]) -> None:
        raise InputError("a control without roles cannot be saved")


@dataclass(frozen=True)
class _Config(RoleConfig):
    layout: ClassVar[Layout] = _LAYOUT

    def coach(
        self, metadata: Mapping[str, Any], seed: int, number: int, before: Stretch | None
    ) -> Coach:
        return _Coach(metadata, self.starts(seed).blank_gate(), self.roles)

    def reviewed(self, stretch: dict[str, Any], seed: int, number: int) -> dict[str, Any]:
        return stretch

    def trained(self, stretch: Stretch, metadata: Mapping[str, Any]) -> LearnedRoles:
        return _Undivided(**vars(super().trained(stretch, metadata)))
