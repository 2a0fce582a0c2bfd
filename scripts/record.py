"""wargus-lite record"""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np
import typer

from agents.evaluation.battles import MAX_EPISODES
from agents.evaluation.seeds import derive
from agents.offline.recording import FOLDER, episodes_a_file, record_file
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.shared import battle_options, battles
from wargus_lite_scripts.terminal import console, progress_bar, run_command

_DESCRIBED = "agent_names", "action_names", "unit_names", "observation_fields", "state_fields"


def main(
    policy: Annotated[str, typer.Argument(help="Any policy, as for evaluate.")],
    scenario: Annotated[
        str | None,
        typer.Option(help="A map, generated or a TOML file; a saved policy's own, or training."),
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, max=MAX_EPISODES, help="How many.")] = 1000,
    fog: battle_options.Fog = None,
    reward: battle_options.Reward = None,
    moves: battle_options.Moves = False,
    defenders: battle_options.Defenders = None,
    max_cycles: battle_options.MaxCycles = None,
    seed: Seed = 0,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Record a policy's episodes for offline learning, as compressed arrays."""
    loaded = battle_options.load_one(policy, seed)
    asked: dict[str, Any] = {
        "fog": fog,
        "reward": reward,
        "moves": moves or None,
        "defenders": defenders,
    }
    asked["max_cycles"] = max_cycles
    options = loaded.options | {name: value for name, value in asked.items() if value is not None}
    make_env, settings = battles.portable(scenario or loaded.scenario or "training", **options)
    metadata = make_env(num_envs=1).metadata
    loaded.for_battle(metadata)  # a misfit is refused here
    size = episodes_a_file(make_env)
    jobs = {
        f"{FOLDER}/{first:08}.npz": partial(
            record_file,
            make_env,
            replace(loaded, seed=derive(seed, "policy", first)),
            range(first, min(first + size, episodes)),
            seed,
        )
        for first in range(0, episodes, size)
    }
    settings |= {"policy": policy, "policy_digest": loaded.digest, "episodes": episodes}
    settings |= {"seed": seed, "files": len(jobs)}
    with open_run("record", settings, out, workers, cluster) as run:
        with progress_bar("Files") as progress:
            run.write_files(jobs, progress)
        steps = wins = stored = 0
        for name in jobs:
            with np.load(run.folder / name) as file:
                steps += int(file["length"].sum())
                wins += int(file["won"].sum())
            stored += (run.folder / name).stat().st_size
        console.print(
            f"{episodes:,} episodes, {wins / episodes:.0%} of them won: "
            f"{steps:,} steps in {stored / 1e6:,.1f} MB."
        )
        described = {name: metadata[name] for name in _DESCRIBED}
        run.finish({"env_steps": steps, "win_rate": wins / episodes, **described})


if __name__ == "__main__":
    run_command(main)
