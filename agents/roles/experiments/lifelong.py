"""The lifelong experiment: grow a library for each seed, then compare it on new battles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from agents.common.runs import Progress, Run
from agents.evaluation.battles import MakeEnv
from agents.evaluation.seeds import derive
from agents.roles.experiments import transfer
from agents.roles.experiments.comparison import METHODS, Experience, Test, run_method
from agents.roles.library import growth
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.library import Library
from agents.roles.units import Units

STAGES = 3  # the library is kept and measured this many times as it grows


@dataclass(frozen=True)
class Plan:
    seeds: Sequence[int]
    source: str  # the map of the first prior
    family: str  # the scenario whose battles are numbered
    training_battles: range  # the only ones that are learned from
    test: Test
    battles: int = 72
    battles_at_once: int = 12  # learned side by side, between two updates of the library
    battle_episodes: int = 48
    switch_battles: int = 100  # on which the switches are learned
    source_episodes: int = transfer.Plan.source_episodes

    @property
    def milestones(self) -> list[int]:
        """How many battles have been met after each stage, from none."""
        return np.unique(np.linspace(0, self.battles, STAGES + 1).astype(int)).tolist()


class Results(NamedTuple):
    libraries: list[list[Library]]  # by milestone, then by seed
    milestone_wins: dict[str, np.ndarray]  # (seeds, milestones), with and without switching
    methods: dict[str, dict[str, np.ndarray]]  # by method and result, with seeds on the first axis
    best: int  # the seed whose library won most of the same training battles


def run_lifelong(make_env: MakeEnv, plan: Plan, run: Run, progress: Progress) -> Results:
    seeds = plan.seeds
    milestones = plan.milestones
    total = len(seeds) * (len(milestones) + len(METHODS) + 1)
    finished = 0

    def stage(name: str, jobs: Mapping[str, Any]) -> list[dict[str, Any]]:
        nonlocal finished
        results = run.map(name, jobs, lambda done, _: progress(finished + done, total))
        finished += len(jobs)
        return list(results.values())

    progress(0, total)
    first_map = transfer.Plan(seeds, plan.source, (), plan.source_episodes)
    _, priors = transfer.learn_sources(make_env, first_map, run)
    make_env = partial(make_env, scenario=plan.family)
    latest = [Library.founded_on(prior) for prior in priors]
    shared = [prior.units.weights.mean(axis=0) for prior in priors]
    libraries = []
    wins = []
    for first, last in pairwise([0, *milestones]):
        jobs = {
            f"{seed}": partial(_grow, make_env, plan, library, policy, range(first, last), seed)
            for seed, library, policy in zip(seeds, latest, shared, strict=True)
        }
        grown = stage(f"met-{last}", jobs)
        latest = [Library.from_stored(g) for g in grown]
        shared = [g["shared"] for g in grown]
        libraries.append(latest)
        wins.append([result["wins"] for result in grown])
    jobs = {
        f"{seed}": partial(_try_out, make_env, plan, library)
        for seed, library in zip(seeds, latest, strict=True)
    }
    best = seeds[int(np.argmax([result["wins"] for result in stage("audition", jobs)]))]
    experiences = dict(zip(seeds, map(Experience, libraries[0], latest, shared), strict=True))
    jobs = {
        f"{method}.{seed}": partial(run_method, make_env, method, experience, plan.test, seed)
        for method in reversed(METHODS)  # the slow ones first
        for seed, experience in experiences.items()
    }
    tested = dict(zip(jobs, stage("test", jobs), strict=True))
    methods = {
        method: {
            key: np.array([tested[f"{method}.{seed}"][key] for seed in seeds])
            for key in tested[f"{method}.{seeds[0]}"]
        }
        for method in METHODS
    }
    by_variant = dict(zip(("library", "library-no-switching"), np.transpose(wins), strict=True))
    return Results(libraries, by_variant, methods, best)


def _grow(
    make_env: MakeEnv, plan: Plan, library: Library, shared: np.ndarray, met: range, seed: int
) -> dict[str, Any]:
    """Meet some more battles, with the library and with the one shared policy alike."""
    practice = BattleSet(make_env, _draw(plan, seed, "practice", range(plan.switch_battles)))
    rivals = [shared] if met else [shared, *library.means]
    for first in met[:: plan.battles_at_once]:
        last = min(first + plan.battles_at_once, met.stop)
        own = derive(seed, "round", first)
        battles = BattleSet(make_env, _draw(plan, seed, "met", range(first, last)))
        if teams := growth.meet(battles, library.initialize, plan.battle_episodes, own):
            library = library.grown(Units.joined(teams), last, own)
        rivals.append(growth.learn_shared(battles, rivals[-1], plan.battle_episodes, own))
    library = growth.learn_switches(library, practice, seed)
    shared = growth.best_shared(practice, rivals, seed)
    battles = BattleSet(make_env, plan.test.battles)
    own = derive(seed, "milestone")
    weights = battles.first_weights(library.initialize, own)
    played = battles.play_switching(weights, own, library), battles.play(weights, own)
    wins = [outcomes.won.mean() for outcomes in played]
    return library.stored() | {"shared": shared, "wins": wins}


def _try_out(make_env: MakeEnv, plan: Plan, library: Library) -> dict[str, Any]:
    battles = BattleSet(make_env, _draw(plan, 0, "audition", range(3 * plan.switch_battles)))
    weights = battles.first_weights(library.initialize, 0)
    return {"wins": battles.play_switching(weights, 0, library).won.sum()}


def _draw(plan: Plan, seed: int, purpose: str, numbers: range) -> list[int]:
    battles = plan.training_battles
    return [battles[derive(seed, purpose, number) % len(battles)] for number in numbers]
