"""wargus-lite record"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np
import typer

from agents.evaluation.battles import MAX_EPISODES, MakeEnv
from agents.evaluation.seeds import derive
from agents.loading import LoadedPolicy
from agents.loading.fingerprint import seeded
from agents.offline.recording import FOLDER, episodes_a_file, record_file
from wargus_lite_scripts.battle import environment
from wargus_lite_scripts.battle import options as battle_options
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.terminal import console, progress_bar, run_command

_DESCRIBED = (
    "agent_names",
    "action_names",
    "unit_names",
    "observation_fields",
    "state_fields",
    "terrain",
)


def main(
    policy: Annotated[str, typer.Argument(help="Any policy, as for evaluate.")],
    scenario: Annotated[
        str | None,
        typer.Option(
            help="A map, generated, a family or a TOML file; a saved policy's own, or training."
        ),
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, max=MAX_EPISODES, help="How many.")] = 1000,
    fog: battle_options.Fog = None,
    reward: battle_options.Reward = None,
    moves: battle_options.Moves = None,
    terrain: battle_options.Terrain = None,
    difficulty: battle_options.Difficulty = None,
    team_size: battle_options.TeamSize = None,
    mirrored: battle_options.Mirrored = None,
    pad: battle_options.Pad = False,
    defenders: battle_options.Defenders = None,
    max_cycles: battle_options.MaxCycles = None,
    seed: Seed = 0,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Record a policy's episodes for offline learning, as compressed arrays."""
    loaded = battle_options.load_one(policy, seed)
    source = scenario or battle_options.home_of(loaded)
    options = battle_options.learned_under(loaded, source)
    options |= battle_options.given(
        fog=fog,
        reward=reward,
        moves=moves,
        terrain=terrain,
        defenders=defenders,
        max_cycles=max_cycles,
    )
    options |= battle_options.given(difficulty=difficulty, team_size=team_size, mirrored=mirrored)
    options |= battle_options.given(pad=pad or None)
    make_env, settings = environment.portable(source, **options)
    metadata = make_env(num_envs=1).metadata
    loaded.for_battle(metadata)  # a misfit is refused here
    size = episodes_a_file(make_env)
    jobs = {
        f"{FOLDER}/{first:08}.npz": partial(
            _file, make_env, loaded, range(first, min(first + size, episodes)), seed
        )
        for first in range(0, episodes, size)
    }
    digest = battle_options.lasting_digest(loaded, make_env)
    settings |= {"policy": policy, "policy_digest": digest, "episodes": episodes}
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


def _file(make_env: MakeEnv, policy: LoadedPolicy, numbers: range, seed: int) -> Mapping[str, Any]:
    policy = replace(policy, seed=derive(seed, "policy", numbers[0]))
    return seeded(policy, policy.seed, partial(record_file, make_env, policy, numbers, seed))


if __name__ == "__main__":
    run_command(main)
