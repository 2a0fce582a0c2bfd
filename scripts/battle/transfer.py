"""wargus-lite transfer"""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from agents.common.description import BattleDescription
from agents.common.runs import Run
from agents.evaluation.report import episode_rows
from agents.olpomdp import Settings
from agents.roles import explanation
from agents.roles.experiments import transfer
from agents.roles.experiments.transfer_report import across_maps, tables, transfer_figure
from agents.roles.initializers import scratch
from agents.roles.policies import InitializedPolicy, PriorPolicy
from agents.roles.prior.prior import RolePrior
from wargus_lite import battle_v0
from wargus_lite_scripts.battle import environment
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.terminal import console, print_report, progress_bar, run_command

MAPS = {
    "training": "training: the source task",
    "transfer1": "transfer1: three knights (Figure 2)",
    "transfer1-two-knights": "transfer1-two-knights",
    "transfer2": "transfer2: footmen are new (Figure 3)",
}
SOURCE, *TARGETS = MAPS


def main(
    seeds: environment.SeedCount = 10,
    seed: Seed = 0,
    episodes: environment.Episodes = transfer.TransferPlan.episodes,
    source_episodes: Annotated[
        int, typer.Option(min=1, max=10**6, help="Episodes on the training map.")
    ] = transfer.TransferPlan.source_episodes,
    step_size: environment.StepSize = Settings.step_size,
    trace_decay: environment.TraceDecay = Settings.trace_decay,
    reward_limit: environment.RewardLimit = Settings.reward_limit,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Train a team on the paper's training map, find its roles, and carry them to larger maps."""
    learning = Settings(step_size, trace_decay, reward_limit)
    plan = transfer.TransferPlan(
        list(range(seed, seed + seeds)), SOURCE, TARGETS, source_episodes, episodes, learning
    )
    described = {name: BattleDescription.of(environment.metadata_of(name)) for name in MAPS}
    settings = asdict(plan) | {"battles": [each.stored() for each in described.values()]}
    with open_run("transfer", settings, out, workers, cluster) as run:
        with progress_bar("Learning") as progress:
            results = transfer.run_transfer(environment.make_env, plan, run, progress)
        source = results.episodes[SOURCE, "scratch"]
        summary = {
            "measures": transfer.measures(results),
            "across_maps": across_maps(results, plan),
            "roles": _role_findings(results.priors),
            "source_steps": source.steps.sum(axis=1).mean(),
        }
        print_report(tables(summary, plan))
        _show_roles(summary["roles"])
        rows = [
            episode_rows(name, described[name], method, plan.seeds, outcomes)
            for (name, method), outcomes in results.episodes.items()
        ]
        run.write_table("episodes.csv", pd.concat(rows))
        run.write_figure("curves.png", transfer_figure(results, MAPS))
        title = f"The roles found on the training map (seed {seed})"
        run.write_figure("roles.png", explanation.roles_figure(results.priors[0], title))
        for own, prior in zip(plan.seeds, results.priors, strict=True):
            with run.file(f"priors/seed-{own}.npz") as path:
                prior.save(path)
        _film_first_battle(run, results.priors[0], seed)
        run.finish(summary)


def _role_findings(priors: list[RolePrior]) -> dict[str, Any]:
    """The paper's claims about the roles."""
    apart = list(filter(transfer.types_apart, priors))
    joining = partial(transfer.chance_of_joining, battle_v0.vector_env(1, "transfer2"), apart)
    return {
        "role_counts": [prior.count for prior in priors],
        "ballista_apart": [transfer.types_apart(prior) for prior in priors],
        "ballista_draws_its_role": joining("ballista", "ballista"),
        "footman_draws_archer_role": joining("footman", "archer"),
    }


def _show_roles(roles: dict[str, Any]) -> None:
    console.print(
        f"Roles found: {', '.join(map(str, roles['role_counts']))}. The ballista's holds no archer "
        f"for {np.sum(roles['ballista_apart'])} of {len(roles['role_counts'])} seeds."
    )
    if any(roles["ballista_apart"]):
        console.print(
            f"For those, new ballistas draw it {roles['ballista_draws_its_role']:.0%} of the time, "
            f"and footmen an archer's role {roles['footman_draws_archer_role']:.0%}."
        )


def _film_first_battle(run: Run, prior: RolePrior, seed: int) -> None:
    from wargus_lite.battle import drawing
    from wargus_lite.battle.replay import record_battle

    env = battle_v0.gym_env("transfer2", record=True)
    policies = {
        "First battle from scratch": InitializedPolicy(scratch, env.metadata, seed),
        "First battle with the role prior": PriorPolicy(prior, env.metadata, seed),
    }
    films = {}
    for caption, policy in policies.items():
        replay = record_battle(env, policy, seed)
        films[caption] = drawing.replay_frames(replay, tinted=True, speed=6, fps=12, tile=16)
    with run.file("first-battle.gif") as path:
        drawing.write_video(path, drawing.side_by_side(films), fps=12)


if __name__ == "__main__":
    run_command(main)
