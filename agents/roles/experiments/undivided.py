"""The role learner's control: no roles, but every input and reward that the roles bring."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np

from agents.common.errors import InputError
from agents.common.observation.reader import View
from agents.common.policy import episode_starts
from agents.evaluation.battles import MakeEnv
from agents.features.duties import DUTIES, FREE, OWN_COLUMNS, PAIR_COLUMNS, with_roles
from agents.features.network import FULL, WITH_ROLES, Layout
from agents.features.packed import Packed
from agents.ppo.coach import Coach
from agents.ppo.training import Stretch, train_one
from agents.roles.learned.casting import Casting
from agents.roles.learned.gate import Division, RoleGate
from agents.roles.learned.rewards import RoleRewards, fading
from agents.roles.learned.settings import PPO_DEFAULTS, RoleSettings
from agents.roles.learned.trained import LearnedRoles
from agents.roles.learned.training import ROLE_DEFAULTS, RoleConfig, usual_steps
from agents.roles.learned.traits import TRAITS, Survey


def learn_without_roles(
    make_env: MakeEnv, steps: int | None = None, seed: int = 0, roles: RoleSettings = ROLE_DEFAULTS
) -> Any:
    """The control for `learn_roles`, with its settings for PPO.

    Every unit reads the traits that the gate would, and the anchor of every role. It is paid what
    all those roles pay, but is charged for being away only if it is at none of the anchors.

    Args:
        make_env, steps, seed: As for `learn_roles`.
        roles: What the roles would pay. With the three rewards at 0, it has their inputs alone.

    Returns:
        A network for `evaluate`. It cannot be saved.
    """
    steps = usual_steps(make_env) if steps is None else steps
    gate = RoleConfig(make_env, roles=roles).starts(seed).blank_gate()
    return train_one(_Config(make_env, steps, PPO_DEFAULTS, roles=roles, gate=gate), seed)


def _layout_for(gate: RoleGate) -> Layout:
    anchors = int(np.count_nonzero(gate.roles[:, 0] != FREE))
    own = FULL.own + len(TRAITS) + anchors * (OWN_COLUMNS - len(DUTIES))
    return WITH_ROLES._replace(name="undivided", own=own, pair=FULL.pair + anchors * PAIR_COLUMNS)


class _Inputs(Casting):
    """The gate only lists the roles and scales the traits. With `paid`, it notes the rewards."""

    def __init__(
        self, metadata: Mapping[str, Any], gate: RoleGate, paid: RoleSettings | None = None
    ) -> None:
        super().__init__(metadata, gate)
        self._anchored, self._paid = np.flatnonzero(gate.roles[:, 0] != FREE), paid
        self._rewards = (
            [RoleRewards(replace(paid, away_cost=0)) for _ in gate.roles] if paid else []
        )
        self._scaled = np.zeros((0, len(TRAITS)), np.float32)  # by observer, as are the posts

    def __call__(self, observation: Any, view: View | None = None) -> Packed:
        view = self.read(observation) if view is None else view
        self._starts = episode_starts(observation).reshape(-1)
        if len(self._scaled) != len(view.table):
            self._scaled = np.zeros((len(view.table), len(TRAITS)), np.float32)
            self._every_post = np.zeros((len(self.gate.roles), len(view.table)), np.int64)
        return super().__call__(observation, view)

    def _divide(self, survey: Survey, teams: np.ndarray) -> Division:
        self._division = self.gate.divide(survey)
        return self._division

    def _posts(self, view: View, observers: np.ndarray, roles: np.ndarray) -> np.ndarray:
        self._scaled[observers] = self._division.scaled / 2
        for role in self._anchored:
            alike = np.full_like(roles, role)
            self._every_post[role, observers] = super()._posts(view, observers, alike)
        return roles

    def _told(self, seen: Packed, view: View, duties: np.ndarray, posts: np.ndarray) -> Packed:
        own, pairs = [seen.own, self._scaled[seen.place]], [seen.pairs]
        blank = seen._replace(own=seen.own[:, :0], pairs=seen.pairs[:, :0])
        self.earned, away = np.zeros(len(duties)), np.ones(len(duties))
        for role in self._anchored:
            alike = np.full_like(duties, self.gate.roles[role, 0])
            told, anchors = with_roles(blank, view, alike, self._every_post[role])
            own.append(told.own[:, len(DUTIES) :])
            pairs.append(told.pairs)
            away = np.where(anchors.row >= 0, np.minimum(away, anchors.gap), away)
            if self._paid:
                self.earned += self._rewards[role](view, alike, anchors, self._starts)
        self.earned -= away * (self._paid.away_cost if self._paid else 0)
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
        return _layout_for(self.gate)

    def _casting(self, metadata: Mapping[str, Any]) -> Casting:
        return _Inputs(metadata, self.gate)

    def save(self, path: str | PathLike[str]) -> None:
        raise InputError("a control without roles cannot be saved")


@dataclass(frozen=True)
class _Config(RoleConfig):
    gate: RoleGate = field(kw_only=True)

    @property
    def layout(self) -> Layout:
        return _layout_for(self.gate)

    def coach(
        self, metadata: Mapping[str, Any], seed: int, number: int, before: Stretch | None
    ) -> Coach:
        return _Coach(metadata, self.gate, self.roles)

    def reviewed(self, stretch: dict[str, Any], seed: int, number: int) -> dict[str, Any]:
        return stretch

    def trained(self, stretch: Stretch, metadata: Mapping[str, Any]) -> LearnedRoles:
        return _Undivided(**vars(super().trained(stretch, metadata)))
