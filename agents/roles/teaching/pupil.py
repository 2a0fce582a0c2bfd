"""Learning a teacher's roles, battle after battle: watch it, then play while it corrects."""

from collections import deque
from dataclasses import replace

import numpy as np

from agents.evaluation.battles import PolicyMaker
from agents.evaluation.seeds import derive
from agents.roles.behaviour.finding import find_roles
from agents.roles.behaviour.watching import Notebook, played
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.shelf import Shelf
from agents.roles.teaching.lessons import Key, Lessons
from agents.roles.training import trained_units
from agents.roles.units import PHASES, TARGET_KINDS, Units

_MOST_UNITS = 2000  # the latest are kept
_SHARPNESS = 1, 2, 4


class Pupil:
    """Without `roles` it is the baseline that fits one policy to each type, by the same lessons."""

    def __init__(self, teacher: PolicyMaker, seed: int, roles: bool = True) -> None:
        self._teacher = teacher
        self._seed = seed
        self._notebook = Notebook(seed) if roles else None
        self._lessons = Lessons(derive(seed, "lessons"))
        self._units: dict[Key, tuple[np.ndarray, str]] = {}  # each one's features and type
        self._roles = np.zeros(0, int)
        self.steps = 0  # in which the teacher was asked

    def meet(self, battles: BattleSet, episodes: int, seed: int) -> None:
        """The teacher plays half of the episodes. In the rest the pupil does, which is DAgger."""
        agents = battles.env.metadata["agent_names"]
        for name, (new_units, places) in zip(battles.names, battles.new_units, strict=True):
            keys = [(name, agents[place]) for place in places]
            self._units.update(zip(keys, zip(*new_units, strict=True), strict=True))
        shown = -(-episodes // 2)
        self._attend(battles, shown, derive(seed, "shown"), None)
        kept = [key for key in self._units if key in self._lessons.of][-_MOST_UNITS:]
        self._units = {key: self._units[key] for key in kept}
        self._lessons.of = {key: self._lessons.of[key] for key in kept}
        self._roles = self._found_roles(seed)
        if episodes > shown:
            self._attend(battles, episodes - shown, derive(seed, "tried"), self.shelf())

    def shelf(self, singly: bool = False) -> Shelf:
        """What it knows now. `singly`, each unit's policy is also fitted to its own lessons."""
        features, types = map(np.array, zip(*self._units.values(), strict=True))
        battles, names = map(np.array, zip(*self._units, strict=True))
        weights = self._lessons.policies(list(self._units), types, self._roles, singly)
        unknown = np.zeros((len(types), len(PHASES), len(TARGET_KINDS)))
        units = Units(weights, features, unknown, names, types, battles)
        return Shelf.taught(units, self._roles)

    def _attend(self, battles: BattleSet, episodes: int, seed: int, shelf: Shelf | None) -> None:
        copies = battles.only(list(range(len(battles.numbers))) * episodes)
        metadata = copies.env.metadata
        seeds = [derive(seed, row) for row in range(len(copies.numbers))]
        pupil = shelf and copies.policy(copies.first_weights(shelf.initialize, seed), seed)
        teacher = self._teacher.for_battle(metadata)
        steps = played(teacher, copies.env, seeds, copies.options, pupil)
        steps = self._lessons.noting(metadata, copies.names, map(self._counted, steps))
        if self._notebook and not shelf:
            self._notebook.note(metadata, copies.names, steps)
        deque(steps, 0)

    def _counted(self, step: tuple) -> tuple:
        self.steps += int(step[2].sum())
        return step

    def _found_roles(self, seed: int) -> np.ndarray:
        if self._notebook is None:
            return np.zeros(len(self._units), int)
        watched = self._notebook.only(self._units)
        self._units = {key: self._units[key] for key in watched}
        return find_roles(list(watched.values()), seed).fit.roles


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
