"""wargus-lite train"""

from dataclasses import asdict
from typing import Annotated

import typer

from agents.evaluation import curves
from agents.evaluation.episode_table import episode_table
from agents.loading import LoadedPolicy, load_policy
from agents.olpomdp import Settings
from agents.roles import Library, RolePrior
from agents.roles.experiments.single_map import train_seeds
from agents.roles.initializers import scratch
from agents.roles.training import trained_team
from agents.roles.units import Initializer, save_team
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.shared import battle_options, battles
from wargus_lite_scripts.terminal import console, percent, print_table, progress_bar, run_command


def main(
    scenario: Annotated[str, typer.Argument(help="A map's name, generated:SEED or a TOML file.")],
    prior: Annotated[
        str | None, typer.Option(metavar="FILE", help="Start from this role prior, or library.")
    ] = None,
    episodes: battles.Episodes = 3000,
    seeds: battles.SeedCount = 1,
    seed: Seed = 0,
    reward: Annotated[str, typer.Option(help="attackers, killer, team or damage.")] = "attackers",
    fog: battle_options.Fog = False,
    step_size: battles.StepSize = Settings.step_size,
    trace_decay: battles.TraceDecay = Settings.trace_decay,
    reward_limit: battles.RewardLimit = Settings.reward_limit,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Train a team on one battle by OLPOMDP, and save each seed's policies."""
    if scenario == "generated":
        raise ValueError("train takes one battle, such as generated:7; lifelong takes them all")
    make_env, settings = battles.portable(scenario, reward=reward, fog=fog)
    env = make_env(num_envs=1)
    own = list(range(seed, seed + seeds))
    learning = Settings(step_size, trace_decay, reward_limit)
    loaded = load_policy(prior) if prior else None
    method, start = _initializer(loaded)
    settings |= {"seeds": own, "episodes": episodes, "learning": asdict(learning), "prior": prior}
    settings["prior_digest"] = loaded and loaded.digest
    with open_run("train", settings, out, workers, cluster) as run:
        with progress_bar("Episodes") as progress:
            outcomes, weights = train_seeds(make_env, start, own, episodes, learning, run, progress)
        first = outcomes.won[:, : curves.WINDOW].mean(axis=1)
        last = outcomes.won[:, -curves.FINAL_WINDOW :].mean(axis=1)
        rows = []
        for index, number in enumerate(own):
            name = f"policies/seed-{number}.npz"
            with run.file(name) as path:
                save_team(path, trained_team(env, weights[index], scenario, number), last[index])
            rows.append([number, f"{first[index]:.0%}", f"{last[index]:.0%}", run.folder / name])
        columns = ["seed", *curves.window_names(episodes), "policy"]
        print_table(f"Win rates on {scenario}", columns, rows)
        measures = curves.transfer_measures(outcomes.won)
        if seeds > 1:
            console.print(f"At the end, with a 95% interval: {percent(measures['final'])}")
        run.write_table("episodes.csv", episode_table({(scenario, method): outcomes}, own))
        run.write_figure("curve.png", curves.curve_figure(outcomes.won, scenario))
        run.finish({"measures": measures})


def _initializer(loaded: LoadedPolicy | None) -> tuple[str, Initializer]:
    """The method's name, and how it gives new units their first policies."""
    if loaded is None:
        return "scratch", scratch
    if isinstance(loaded.content, Library):
        return "library", loaded.content.initialize
    if isinstance(loaded.content, RolePrior):
        return "roles", loaded.content.draw
    raise ValueError(
        f"{loaded.name} is a {loaded.kind}, not a role prior; "
        "`wargus-lite roles RUN` makes one from a trained team"
    )


if __name__ == "__main__":
    run_command(main)
