"""One seed's way to a library: by OLPOMDP, or from a teacher. Its baselines learn beside it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from agents.common import storage
from agents.common.description import BattleDescription
from agents.evaluation.battles import MakeEnv, PolicyMaker
from agents.evaluation.seeds import derive
from agents.roles.imitation.student import Student, sharpened, with_attention
from agents.roles.library import growth
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.library import traits_of
from agents.roles.library.role_set import RoleSet
from agents.roles.library.switch_search import learn_switches
from agents.roles.prior.prior import RolePrior
from agents.roles.units import Units


@dataclass(frozen=True)
class Course:
    training_battles: range  # the only ones that are learned from
    battles: int
    battles_at_once: int  # learned side by side, between two updates of the library
    battle_episodes: int
    switch_battles: int  # on which the switches are learned

    def draw(self, seed: int, purpose: str, numbers: range) -> list[int]:
        battles = self.training_battles
        return [battles[derive(seed, purpose, number) % len(battles)] for number in numbers]

    def rounds(self, make_env: MakeEnv, seed: int) -> Iterator[tuple[int, BattleSet, int]]:
        """How many battles each will have met, those that it meets, and its seed."""
        for first in range(0, self.battles, self.battles_at_once):
            last = min(first + self.battles_at_once, self.battles)
            battles = BattleSet(make_env, self.draw(seed, "met", range(first, last)))
            yield last, battles, derive(seed, "round", first)


class _Progress:
    """A library's size, and its wins on the test's battles, after some of the rounds."""

    _MOST_POINTS = 6

    def __init__(self, course: Course, battles: BattleSet, seed: int) -> None:
        self._total = course.battles
        self._battles = battles
        self._seed = derive(seed, "milestone")
        self.rows: list[tuple[float, ...]] = []

    def due(self, met: int) -> bool:
        last = self.rows[-1][0] if self.rows else 0
        return met == self._total or met - last >= self._total / self._MOST_POINTS

    def note(self, met: int, role_set: RoleSet) -> None:
        weights = self._battles.first_weights(role_set.initialize, self._seed)
        wins = self._battles.play(weights, self._seed, role_set.own_layout).won.mean()
        self.rows.append((met, wins, len(role_set.prior.units), role_set.prior.count))


def by_olpomdp(
    make_env: MakeEnv,
    lessons: MakeEnv,
    course: Course,
    source: RolePrior,
    tested: Sequence[int],
    seed: int,
) -> dict[str, Any]:
    """From the `source` map's prior, learning on the battles that `lessons` makes."""
    practice = _practice(make_env, course, seed)
    units = source.units.made_tactical() if practice.env.metadata["moves"] else source.units
    founding = role_set = RoleSet.learned(units, seed)
    progress = _Progress(course, BattleSet(make_env, tested), seed)
    progress.note(0, role_set)
    rivals = [*role_set.means, units.weights.mean(axis=0)]
    layout = founding.own_layout
    spent = 0
    for met, battles, own in course.rounds(lessons, seed):
        teams, steps = growth.meet(battles, role_set, course.battle_episodes, own)
        role_set = role_set.grown(Units.joined(teams), met, own) if teams else role_set
        rivals.append(growth.learn_shared(battles, rivals[-1], layout, course.battle_episodes, own))
        spent += steps
        if progress.due(met):
            progress.note(met, role_set)
    baselines = storage.nested({"single-map": founding.stored()})
    baselines["shared"] = growth.best_shared(practice, rivals, layout, seed)
    return baselines | _finished(
        make_env, course, role_set, practice, progress, {"learning": spent}, seed
    )


def from_a_teacher(
    make_env: MakeEnv, course: Course, teacher: PolicyMaker, tested: Sequence[int], seed: int
) -> dict[str, Any]:
    student, baseline = Student(teacher, seed), Student(teacher, seed, roles=False)
    progress = _Progress(course, BattleSet(make_env, tested), seed)
    for met, battles, own in course.rounds(make_env, seed):
        for each in student, baseline:
            each.meet(battles, course.battle_episodes, own)
        if met < course.battles and progress.due(met):
            progress.note(met, student.role_set())
    practice = _practice(make_env, course, seed)
    role_set = student.role_set(per_unit=True)
    progress.note(course.battles, role_set)
    role_set, steps = sharpened(role_set, practice, seed)
    known = dict.fromkeys(int(name.rpartition(":")[2]) for name in role_set.prior.units.scenarios)
    role_set = with_attention(role_set, BattleSet(make_env, list(known)), seed)
    spent = {"with the teacher": student.steps, "sharpening": steps}
    baselines = storage.nested(
        {"one-role": sharpened(baseline.role_set(), practice, seed)[0].stored()}
    )
    return baselines | _finished(make_env, course, role_set, practice, progress, spent, seed)


def _practice(make_env: MakeEnv, course: Course, seed: int) -> BattleSet:
    return BattleSet(make_env, course.draw(seed, "practice", range(course.switch_battles)))


def _finished(
    make_env: MakeEnv,
    course: Course,
    role_set: RoleSet,
    practice: BattleSet,
    progress: _Progress,
    spent: dict[str, int],
    seed: int,
) -> dict[str, Any]:
    """With its switches, and its wins on training battles that are the same for every seed."""
    role_set, switch_steps = learn_switches(role_set, practice, seed)
    battles = BattleSet(make_env, course.draw(0, "audition", range(course.switch_battles)))
    common = battles.play_switching(battles.first_weights(role_set.initialize, 0), 0, role_set)
    home = BattleDescription.of(battles.env.metadata)
    role_set = replace(role_set, prior=replace(role_set.prior, battles=[home]))
    return storage.nested({"library": role_set.stored()}) | {
        "kind": traits_of(battles.env.metadata["battle_kinds"][0]),
        "progress": np.array(progress.rows),
        "steps": spent | {"switches": switch_steps},
        "common_wins": common.won.sum(),
    }
