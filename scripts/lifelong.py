"""wargus-lite lifelong"""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

import numpy as np
import typer

from agents.roles import explanation
from agents.roles.experiments import lifelong_report
from agents.roles.experiments.comparison import Test
from agents.roles.experiments.lifelong import Plan, run_lifelong
from wargus_lite.battle_v0 import HELD_OUT_BATTLES, TRAINING_BATTLES
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.shared.battles import SeedCount, make_env
from wargus_lite_scripts.terminal import console, percent, print_table, progress_bar, run_command


def _count(text: str, most: int = 100_000) -> Any:
    return typer.Option(min=1, max=most, help=text)


def main(
    seeds: SeedCount = 5,
    seed: Seed = 0,
    battles: Annotated[int, _count("Training battles that each library meets.")] = Plan.battles,
    battles_at_once: Annotated[
        int, _count("Battles between two updates of the library.", 1000)
    ] = Plan.battles_at_once,
    battle_episodes: Annotated[int, _count("Episodes on each.")] = Plan.battle_episodes,
    switch_battles: Annotated[
        int, _count("Training battles on which switches are learned.", 10_000)
    ] = Plan.switch_battles,
    source_episodes: Annotated[int, _count("Episodes on the first map.")] = Plan.source_episodes,
    held_out: Annotated[
        int, _count("How many of the held-out battles to test on.", len(HELD_OUT_BATTLES))
    ] = len(HELD_OUT_BATTLES),
    budget: Annotated[int, _count("Episodes allowed on each new battle.")] = Test.budget,
    scratch_episodes: Annotated[
        int, _count("How long scratch may try to reach the script.")
    ] = Test.scratch_episodes,
    tuning: Annotated[
        bool, typer.Option("--tuning", help="Test on training battles, not the held-out ones.")
    ] = False,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Grow a role library over generated battles, and test it on battles it has never seen."""
    tested = (TRAINING_BATTLES if tuning else HELD_OUT_BATTLES)[:held_out]
    plan = Plan(
        list(range(seed, seed + seeds)),
        "training",
        "generated",
        TRAINING_BATTLES,
        Test(list(tested), budget, scratch_episodes),
        *(battles, battles_at_once, battle_episodes, switch_battles, source_episodes),
    )
    settings = asdict(plan) | {"training_battles": str(TRAINING_BATTLES)}
    with open_run("lifelong", settings, out, workers, cluster) as run:
        with progress_bar("Learning") as progress:
            results = run_lifelong(make_env, plan, run, progress)
        summary = lifelong_report.summary(results)
        library = results.libraries[-1][plan.seeds.index(results.best)]
        _show(summary, plan, "training" if tuning else "held-out")
        run.write_table("heldout.csv", lifelong_report.heldout_table(results, plan))
        run.write_figure("lifelong.png", lifelong_report.lifelong_figure(results, plan))
        title = f"The library's roles (seed {results.best})"
        run.write_figure("roles.png", explanation.roles_figure(library.prior, title))
        for own, each in zip(plan.seeds, results.libraries[-1], strict=True):
            with run.file(f"libraries/seed-{own}.npz") as path:
                each.save(path)
        with run.file("library.npz") as path:
            library.save(path)
        console.print(f"library.npz is seed {results.best}'s, the best on training battles.")
        for situation, role in explanation.switches(library).items():
            console.print(f"With {situation}, every unit switches to {role}.")
        switches = [explanation.switches(each) for each in results.libraries[-1]]
        run.finish(summary | {"best_seed": results.best, "switches": switches})


def _show(summary: dict[str, Any], plan: Plan, kind: str) -> None:
    points = partial(percent, signed=True)
    print_table(
        f"{len(plan.test.battles)} {kind} battles, with 95% intervals over {len(plan.seeds)} seeds",
        ["method", "episodes used", "wins", "points over the script"],
        [
            [name, f"{row['episodes']:.1f}", percent(row["win_rate"]), points(row["over_script"])]
            for name, row in summary["methods"].items()
        ],
    )
    gains = [[idea, points(gain)] for idea, gain in summary["ablations"].items()]
    print_table("Each idea's own gain", ["idea", "points"], gains)
    print_table(
        "Episodes to reach the script's win rate",
        ["method", "by seed", "never"],
        [
            [
                name,
                ", ".join(
                    f">{row['limit']}" if np.isinf(n) else f"{n:.0f}" for n in row["episodes"]
                ),
                row["never_reached"],
            ]
            for name, row in summary["episodes_to_script"].items()
        ],
    )


if __name__ == "__main__":
    run_command(main)
