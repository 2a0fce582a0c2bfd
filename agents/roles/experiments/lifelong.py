"""The lifelong experiment: grow a library for each seed, then compare it on new battles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from agents.common import storage
from agents.common.runs import Progress, Run
from agents.evaluation.battles import MakeEnv, PolicyMaker
from agents.roles.experiments import schooling, transfer
from agents.roles.experiments.comparison import Experience, Test, run_method
from agents.roles.library.library import Library
from agents.roles.library.role_set import RoleSet

Measured = dict[str, np.ndarray]  # one method's results by name, with seeds on the first axis


@dataclass(frozen=True)
class LifelongPlan:
    seeds: Sequence[int]
    family: str  # the scenario whose battles are numbered
    options: Mapping[str, Any]  # its arguments
    course: schooling.Course
    tests: Mapping[str, Test]  # by split
    # For OLPOMDP, without a teacher: the first prior's map, and what makes its battles easier.
    source: str
    source_episodes: int
    easier: Mapping[str, Any]


class Results(NamedTuple):
    libraries: list[Library]  # by seed
    progress: np.ndarray  # (seeds, points, 4): battles met, wins, policies and roles
    splits: dict[str, dict[str, Measured]]
    steps: dict[str, float]  # that a seed's library cost, by purpose
    best: int  # the seed whose library won most of the same training battles


def run_lifelong(
    make_env: MakeEnv,
    plan: LifelongPlan,
    players: Mapping[int, Mapping[str, PolicyMaker]],
    run: Run,
    progress: Progress,
) -> Results:
    """`players` has each seed's "scripted", and any "teacher" and "network"."""
    seeds = plan.seeds
    progress(0, 100)
    family = partial(make_env, scenario=plan.family, **plan.options)
    tested = next(iter(plan.tests.values())).battles
    steps = {}
    if "teacher" in players[seeds[0]]:
        learn = partial(schooling.from_a_teacher, family, plan.course)
        jobs = {f"{seed}": partial(learn, players[seed]["teacher"], tested, seed) for seed in seeds}
    else:
        first_map = transfer.TransferPlan(seeds, plan.source, (), plan.source_episodes)
        source, priors = transfer.learn_sources(make_env, first_map, run)
        steps["first map"] = source.steps.sum(axis=1).mean()
        learn = partial(schooling.by_olpomdp, family, partial(family, **plan.easier), plan.course)
        jobs = {
            f"{s}": partial(learn, prior, tested, s) for s, prior in zip(seeds, priors, strict=True)
        }
    grown = list(
        run.map("grow", jobs, lambda done, total: progress(40 * done // total, 100)).values()
    )
    steps |= {key: np.mean([each["steps"][key] for each in grown]) for key in grown[0]["steps"]}
    known = {
        seed: _experience(each, players[seed]) for seed, each in zip(seeds, grown, strict=True)
    }
    splits = _tested(
        family, plan, known, run, lambda done, total: progress(40 + 60 * done // total, 100)
    )
    libraries = [
        Library([known[seed].role_sets["library"]], each["kind"][None])
        for seed, each in zip(seeds, grown, strict=True)
    ]
    best = seeds[int(np.argmax([each["common_wins"] for each in grown]))]
    return Results(libraries, np.array([each["progress"] for each in grown]), splits, steps, best)


def _experience(grown: Mapping[str, Any], players: Mapping[str, PolicyMaker]) -> Experience:
    names = "library", "single-map" if "shared" in grown else "one-role"
    role_sets = {name: RoleSet.from_stored(storage.part_of(grown, name)) for name in names}
    return Experience(role_sets, players, grown.get("shared"))


def _tested(
    make_env: MakeEnv,
    plan: LifelongPlan,
    known: Mapping[int, Experience],
    run: Run,
    progress: Progress,
) -> dict[str, dict[str, Measured]]:
    first = known[plan.seeds[0]]
    methods = {
        split: first.at_once + first.adapting * (test.budget > 0)
        for split, test in plan.tests.items()
    }
    pairs = [(split, method) for split in methods for method in methods[split]]
    jobs = {
        f"{split}.{method}.{seed}": partial(
            run_method, make_env, method, own, plan.tests[split], seed
        )
        for split, method in sorted(pairs, key=lambda pair: pair[1] in first.at_once)  # slow first
        for seed, own in known.items()
    }
    done = run.map("test", jobs, progress)
    splits: dict[str, dict[str, Measured]] = {split: {} for split in methods}
    for split, method in pairs:
        rows = [done[f"{split}.{method}.{seed}"] for seed in plan.seeds]
        splits[split][method] = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    return splits
