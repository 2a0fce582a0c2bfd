"""wargus-lite train"""

from dataclasses import asdict
from itertools import cycle
from typing import Annotated, Any

import typer

from agents.common.errors import InputError
from agents.evaluation import curves
from agents.evaluation.episode_table import episode_table
from agents.loading import LoadedPolicy, load_policies
from agents.olpomdp import Settings
from agents.roles import Library, RolePrior
from agents.roles.experiments.single_map import (
    CHECK_EPISODES,
    FROM_A_LIBRARY,
    Plan,
    Start,
    train_seeds,
)
from agents.roles.library.battle_set import CREDIT
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.shared import battle_options, battles
from wargus_lite_scripts.terminal import console, percent, print_table, progress_bar, run_command


def _by_start(what: str, name: str) -> Any:
    usual = f"{getattr(Settings, name)}, or {getattr(FROM_A_LIBRARY, name)} from a library"
    return typer.Option(help=f"OLPOMDP's {what}; {usual}.")


def main(
    scenario: Annotated[str, typer.Argument(help="A map's name, generated:SEED or a TOML file.")],
    prior: Annotated[
        str | None, typer.Option(metavar="FILE", help="Start from this role prior, or library.")
    ] = None,
    episodes: battles.Episodes = 3000,
    seeds: battles.SeedCount = 1,
    seed: Seed = 0,
    reward: Annotated[
        str | None,
        typer.Option(
            help=f"attackers, killer, team or damage; attackers, or {CREDIT} from a library."
        ),
    ] = None,
    fog: battle_options.Fog = None,
    step_size: Annotated[float | None, _by_start("step size, η", "step_size")] = None,
    trace_decay: Annotated[float | None, _by_start("trace decay, β", "trace_decay")] = None,
    reward_limit: battles.RewardLimit = Settings.reward_limit,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Train a team on one battle by OLPOMDP, and save each seed's policies."""
    if scenario == "generated":
        raise InputError("train takes one battle, such as generated:7; lifelong takes them all")
    priors = load_policies(prior) if prior else []
    method = _method(priors)
    usual = FROM_A_LIBRARY if method == "library" else Settings()
    learning = Settings(
        usual.step_size if step_size is None else step_size,
        usual.trace_decay if trace_decay is None else trace_decay,
        reward_limit,
    )
    options = {
        "reward": reward or (CREDIT if method == "library" else "attackers"),
        "fog": any(each.options.get("fog") for each in priors) if fog is None else fog,
    }
    make_env, settings = battles.portable(scenario, **options)
    own = list(range(seed, seed + seeds))
    known = [each.content for each in priors] or [None]
    starts = {number: Start.of(each) for number, each in zip(own, cycle(known))}
    plan = Plan(scenario, options, starts, episodes, learning, checked=bool(priors))
    settings |= {"seeds": own, "episodes": episodes, "learning": asdict(learning), "prior": prior}
    settings["prior_digest"] = " ".join(str(each.digest) for each in priors) or None
    with open_run("train", settings, out, workers, cluster) as run:
        with progress_bar("Episodes") as progress:
            outcomes, teams, fresh = train_seeds(make_env, plan, run, progress)
        first = outcomes.won[:, : curves.WINDOW].mean(axis=1)
        last = outcomes.won[:, -curves.FINAL_WINDOW :].mean(axis=1)
        rows = []
        for number, team, *rates in zip(own, teams, first, last, fresh, strict=True):
            name = f"policies/seed-{number}.npz"
            with run.file(name) as path:
                team.save(path)
            rows.append([number, *(f"{rate:.0%}" for rate in rates), run.folder / name])
        columns = ["seed", *curves.window_names(episodes), f"saved, in {CHECK_EPISODES} more"]
        title = f"Win rates on {scenario}" + " under fog" * bool(options["fog"])
        print_table(title, [*columns, "policy"], rows)
        measures = curves.transfer_measures(outcomes.won)
        if len(priors) > 1:
            used = min(seeds, len(priors))
            console.print(
                f"The seeds started in turn from {used} of the run's {len(priors)} priors."
            )
        if seeds > 1:
            console.print(f"At the end, with a 95% interval: {percent(measures['final'])}")
        run.write_table("episodes.csv", episode_table({(scenario, method): outcomes}, own))
        run.write_figure("curve.png", curves.curve_figure(outcomes.won, scenario))
        run.finish({"measures": measures, "saved_win_rates": fresh})


def _method(priors: list[LoadedPolicy]) -> str:
    if not priors:
        return "scratch"
    if not isinstance(priors[0].content, Library | RolePrior):
        raise InputError(
            f"{priors[0].name} is a {priors[0].kind}, not a role prior; "
            "`wargus-lite roles RUN` makes one from a trained team"
        )
    return "library" if isinstance(priors[0].content, Library) else "roles"


if __name__ == "__main__":
    run_command(main)
