"""Learning a teacher's roles by DAgger: watch it play, then play while it labels the steps."""

from dataclasses import replace
from typing import Any

import numpy as np

from agents.evaluation.battles import PolicyMaker
from agents.evaluation.seeds import derive
from agents.features.sets import TACTICAL
from agents.roles.imitation.choice_log import UnitChoices, rollout
from agents.roles.imitation.demonstrations import Demonstrations, cloned
from agents.roles.imitation.finding import mixture_of, role_log
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.role_set import RoleSet
from agents.roles.training import trained_units
from agents.roles.units import PHASES, TARGET_KINDS, Units

_MOST_UNITS = 2000  # the latest are kept
_SHARPNESS = 1, 2, 4


class Student:
    """Without `roles` it is the baseline that fits one policy to each type, from the same data."""

    def __init__(self, teacher: PolicyMaker, seed: int, roles: bool = True) -> None:
        self._teacher = teacher
        self._role_log = role_log(seed) if roles else None  # of the teacher's own play
        self._demonstrations = Demonstrations(derive(seed, "demonstrations"))
        self._units: list[UnitChoices] = []
        self._roles = np.zeros(0, int)
        self.steps = 0  # in which the teacher was asked

    def meet(self, battles: BattleSet, episodes: int, seed: int) -> None:
        """The teacher plays half of the episodes, and the student the rest."""
        shown = -(-episodes // 2)
        self._collect(battles, shown, derive(seed, "shown"), None)
        self._units = self._demonstrations.choosers()[-_MOST_UNITS:]
        self._demonstrations.keep(self._units)
        self._roles = np.zeros(len(self._units), int)
        if self._role_log:
            watched = self._role_log.keep(self._units)
            self._roles = mixture_of(watched, seed).posterior().roles
        if episodes > shown:
            self._collect(battles, episodes - shown, derive(seed, "tried"), self.role_set())

    def role_set(self, per_unit: bool = False) -> RoleSet:
        """What it knows now. `per_unit`, each unit's policy is also fitted to its own choices."""
        rows = ((unit.features, unit.name, unit.type, unit.scenario) for unit in self._units)
        features, names, types, battles = map(np.array, zip(*rows, strict=True))
        weights = cloned(self._units, self._roles, per_unit)
        unknown = np.zeros((len(weights), len(PHASES), len(TARGET_KINDS)))
        return RoleSet.taught(
            Units(weights, features, unknown, names, types, battles, TACTICAL.name), self._roles
        )

    def _collect(
        self, battles: BattleSet, episodes: int, seed: int, role_set: RoleSet | None
    ) -> None:
        copies = battles.only(list(range(len(battles.numbers))) * episodes)
        metadata = copies.env.metadata
        seeds = [derive(seed, row) for row in range(len(copies.numbers))]
        student = None
        if role_set:
            weights = copies.first_weights(role_set.initialize, seed)
            student = copies.policy(weights, seed, role_set.own_layout)
        teacher = self._teacher.for_battle(metadata)
        steps = rollout(teacher, copies.env, seeds, copies.options, actor=student)
        steps = self._demonstrations.recording(metadata, copies.names, steps)
        if self._role_log and not role_set:
            steps = self._role_log.recording(metadata, copies.names, steps)
        self.steps += sum(int(playing.sum()) for *_, playing in steps)


def sharpened(role_set: RoleSet, battles: BattleSet, seed: int) -> tuple[RoleSet, int]:
    """With its weights times the factor that wins most. Also returns the steps taken.

    What a fit cannot explain of a teacher's choices, it would otherwise play as chance.
    """
    weights = battles.first_weights(role_set.initialize, seed)
    tried = [battles.play(factor * weights, seed, role_set.own_layout) for factor in _SHARPNESS]
    factor = _SHARPNESS[int(np.argmax([each.won.sum() for each in tried]))]
    sharp = _changed(role_set, weights=factor * role_set.prior.units.weights)
    return sharp, sum(int(each.steps.sum()) for each in tried)


def with_attention(role_set: RoleSet, battles: BattleSet, seed: int) -> RoleSet:
    """The same, knowing what its units choose in these, their own, battles."""
    units = role_set.prior.units
    place = {key: row for row, key in enumerate(zip(units.scenarios, units.names, strict=True))}
    agents = battles.env.metadata["agent_names"]
    rows = np.array([[place.get((name, agent), 0) for agent in agents] for name in battles.names])
    teams = trained_units(
        battles.env,
        units.weights[rows],
        role_set.own_layout,
        battles.names,
        [seed],
        battles.options,
    )
    attention = units.attention.copy()
    for team in teams:
        for key, own in zip(
            zip(team.scenarios, team.names, strict=True), team.attention, strict=True
        ):
            if key in place:
                attention[place[key]] = own
    return _changed(role_set, attention=attention)


def _changed(role_set: RoleSet, **columns: Any) -> RoleSet:
    return replace(
        role_set, prior=replace(role_set.prior, units=replace(role_set.prior.units, **columns))
    )
