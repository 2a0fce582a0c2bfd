"""Learning a teacher's roles by DAgger: watch it play, then play while it labels the steps."""

from dataclasses import replace

import numpy as np

from agents.evaluation.battles import PolicyMaker
from agents.evaluation.seeds import derive
from agents.roles.imitation.choice_log import UnitChoices, rollout
from agents.roles.imitation.demonstrations import Demonstrations, cloned
from agents.roles.imitation.finding import mixture_of, role_log
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.shelf import Shelf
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
            self._collect(battles, episodes - shown, derive(seed, "tried"), self.shelf())

    def shelf(self, per_unit: bool = False) -> Shelf:
        """What it knows now. `per_unit`, each unit's policy is also fitted to its own choices."""
        rows = ((unit.features, unit.name, unit.type, unit.scenario) for unit in self._units)
        features, *labels = map(np.array, zip(*rows, strict=True))
        weights = cloned(self._units, self._roles, per_unit)
        unknown = np.zeros((len(weights), len(PHASES), len(TARGET_KINDS)))
        return Shelf.taught(Units(weights, features, unknown, *labels), self._roles)

    def _collect(self, battles: BattleSet, episodes: int, seed: int, shelf: Shelf | None) -> None:
        copies = battles.only(list(range(len(battles.numbers))) * episodes)
        metadata = copies.env.metadata
        seeds = [derive(seed, row) for row in range(len(copies.numbers))]
        student = None
        if shelf:
            student = copies.policy(copies.first_weights(shelf.initialize, seed), seed)
        teacher = self._teacher.for_battle(metadata)
        steps = rollout(teacher, copies.env, seeds, copies.options, actor=student)
        steps = self._demonstrations.recording(metadata, copies.names, steps)
        if self._role_log and not shelf:
            steps = self._role_log.recording(metadata, copies.names, steps)
        self.steps += sum(int(playing.sum()) for *_, playing in steps)


def sharpened(shelf: Shelf, battles: BattleSet, seed: int) -> tuple[Shelf, int]:
    """With its weights times the factor that wins most. Also returns the steps taken.

    What a fit cannot explain of a teacher's choices, it would otherwise play as chance.
    """
    weights = battles.first_weights(shelf.initialize, seed)
    tried = [battles.play(factor * weights, seed) for factor in _SHARPNESS]
    factor = _SHARPNESS[int(np.argmax([each.won.sum() for each in tried]))]
    sharp = _changed(shelf, weights=factor * shelf.prior.units.weights)
    return sharp, sum(int(each.steps.sum()) for each in tried)


def with_attention(shelf: Shelf, battles: BattleSet, seed: int) -> Shelf:
    """The same, knowing what its units choose in these, their own, battles."""
    units = shelf.prior.units
    place = {key: row for row, key in enumerate(zip(units.scenarios, units.names, strict=True))}
    agents = battles.env.metadata["agent_names"]
    rows = np.array([[place.get((name, agent), 0) for agent in agents] for name in battles.names])
    teams = trained_units(battles.env, units.weights[rows], battles.names, [seed], battles.options)
    attention = units.attention.copy()
    for team in teams:
        for key, own in zip(
            zip(team.scenarios, team.names, strict=True), team.attention, strict=True
        ):
            if key in place:
                attention[place[key]] = own
    return _changed(shelf, attention=attention)


def _changed(shelf: Shelf, **columns: np.ndarray) -> Shelf:
    return replace(shelf, prior=replace(shelf.prior, units=replace(shelf.prior.units, **columns)))
