"""The paper's experiment: learn one map, find its roles, and start larger maps from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from agents.common import storage
from agents.common.description import BattleDescription
from agents.common.runs import Progress, Run
from agents.evaluation import curves
from agents.evaluation.battles import MakeEnv, Outcomes
from agents.evaluation.seeds import derive, in_blocks
from agents.olpomdp import Settings
from agents.roles import initializers
from agents.roles.prior.prior import RolePrior, fit_prior
from agents.roles.switching import PolicyLayout
from agents.roles.training import first_units, train, trained_team
from agents.roles.units import Initializer

METHODS = ("roles", "scratch", "popularity", "copy-by-type")
LABELS = {"roles": "roles (learned prior)"}  # a script has the same name
_SOURCE_SEEDS_PER_JOB = 5  # these two are for speed; no result depends on them
_TARGET_SEEDS_PER_JOB = 10


@dataclass(frozen=True)
class TransferPlan:
    seeds: Sequence[int]
    source: str  # the map that is learned from scratch
    targets: Sequence[str]  # the maps that its roles are carried to
    source_episodes: int = 3000
    episodes: int = 500
    learning: Settings = field(default_factory=Settings)


class Results(NamedTuple):
    episodes: dict[tuple[str, str], Outcomes]  # by scenario and method, as (seeds, episodes)
    priors: list[RolePrior]  # by seed


def initializer_of(method: str, prior: RolePrior) -> Initializer:
    known: dict[str, Initializer] = {
        "roles": prior.draw,
        "scratch": initializers.scratch,
        "popularity": partial(prior.draw, gated=False),
        "copy-by-type": partial(initializers.copy_by_type, prior.units),
    }
    return known[method]


def learn_sources(
    make_env: MakeEnv, plan: TransferPlan, run: Run, progress: Progress | None = None
) -> tuple[Outcomes, list[RolePrior]]:
    """For each seed, learn the source map from scratch and fit a prior to the team."""
    blocks = in_blocks(plan.seeds, _SOURCE_SEEDS_PER_JOB)
    jobs = {f"{seeds[0]}": partial(_learn_source, make_env, plan, seeds) for seeds in blocks}
    learned = run.map("source", jobs, progress).values()
    priors = [
        RolePrior.from_stored(storage.part_of(result, str(seed)))
        for seeds, result in zip(blocks, learned, strict=True)
        for seed in seeds
    ]
    return Outcomes.joined(learned), priors


def run_transfer(make_env: MakeEnv, plan: TransferPlan, run: Run, progress: Progress) -> Results:
    sources = in_blocks(plan.seeds, _SOURCE_SEEDS_PER_JOB)
    targets = in_blocks(plan.seeds, _TARGET_SEEDS_PER_JOB)
    pairs = [(scenario, method) for scenario in reversed(plan.targets) for method in METHODS]
    total = len(sources) + len(targets) * len(pairs)
    source, fitted = learn_sources(make_env, plan, run, lambda done, _: progress(done, total))
    priors = dict(zip(plan.seeds, fitted, strict=True))
    jobs = {
        f"{scenario}.{method}.{seeds[0]}": partial(
            _learn_target, make_env, plan, scenario, method, {seed: priors[seed] for seed in seeds}
        )
        for scenario, method in pairs
        for seeds in targets
    }
    carried = run.map("target", jobs, lambda done, _: progress(len(sources) + done, total))
    episodes = {(plan.source, "scratch"): source}
    for scenario in plan.targets:
        for method in METHODS:
            parts = [carried[f"{scenario}.{method}.{seeds[0]}"] for seeds in targets]
            episodes[scenario, method] = Outcomes.joined(parts)
    return Results(episodes, fitted)


def measures(results: Results) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for (scenario, method), episodes in results.episodes.items():
        found.setdefault(scenario, {})[method] = curves.transfer_measures(episodes.won)
    return found


def types_apart(prior: RolePrior) -> bool:
    """Whether no role holds two unit types, which the sampler never saw."""
    return all(len(set(prior.members(role).types)) == 1 for role in range(prior.count))


def chance_of_joining(
    env: VectorEnv, priors: Sequence[RolePrior], newcomer: str, veteran: str
) -> float:
    """That a new unit of this battle draws a role held by units of the veteran's type alone."""
    new_units, _ = first_units(env)[0]
    newcomers = new_units.features[np.array(new_units.types) == newcomer]
    probabilities = []
    for prior in priors:
        theirs = [set(prior.members(role).types) == {veteran} for role in range(prior.count)]
        probabilities.append(prior.probabilities(newcomers)[:, theirs].sum(axis=1).mean())
    return float(np.mean(probabilities or np.nan))


def run_seed(seed: int, scenario: str) -> int:
    """Shared by the methods, so that they meet the same luck."""
    return derive(seed, scenario)


def _learn_source(make_env: MakeEnv, plan: TransferPlan, seeds: Sequence[int]) -> dict[str, Any]:
    env, single = (make_env(num_envs=rows, scenario=plan.source) for rows in (len(seeds), 1))
    own = [run_seed(seed, plan.source) for seed in seeds]
    history = train(
        env, [initializers.scratch] * len(own), own, plan.source_episodes, plan.learning
    )
    result = dict(zip(Outcomes._fields, history, strict=False))
    for seed, weights in zip(seeds, history.weights, strict=True):
        team = trained_team(single, weights, PolicyLayout(), plan.source, seed)
        prior = fit_prior(team, derive(seed, "roles"))
        prior = replace(prior, battles=[BattleDescription.of(single.metadata)])
        result |= storage.nested({str(seed): prior.stored()})
    return result


def _learn_target(
    make_env: MakeEnv,
    plan: TransferPlan,
    scenario: str,
    method: str,
    priors: Mapping[int, RolePrior],
) -> dict[str, Any]:
    env = make_env(num_envs=len(priors), scenario=scenario)
    beginnings = [initializer_of(method, prior) for prior in priors.values()]
    seeds = [run_seed(seed, scenario) for seed in priors]
    history = train(env, beginnings, seeds, plan.episodes, plan.learning)
    return dict(zip(Outcomes._fields, history, strict=False))
