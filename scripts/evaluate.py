"""wargus-lite evaluate"""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np
import typer

from agents.evaluation.battles import MAX_EPISODES, MakeEnv, Outcomes, evaluate
from agents.evaluation.episode_table import episode_table
from agents.evaluation.intervals import Estimate
from agents.loading import LoadedPolicy, load_policy
from agents.scripted import SCRIPTS
from agents.scripted.fixed_sequence import best_fixed_sequence
from wargus_lite.battle_v0 import HELD_OUT_BATTLES, TRAINING_BATTLES
from wargus_lite_scripts.output import Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.shared import battle_options, battles
from wargus_lite_scripts.terminal import console, percent, print_table, progress_bar, run_command

HELD_OUT, FIXED_SEQUENCE = "held-out", "fixed-sequence"
_DEFAULT_MAPS = ("training", "transfer1", "transfer1-two-knights", "transfer2", HELD_OUT)
_BATCH_BYTES = 2**24


def main(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="POLICY...",
            help=f"A script ({', '.join(SCRIPTS)}), {FIXED_SEQUENCE}, library, a saved policy or "
            "prior, a run's folder, or MODULE:FUNCTION from a team's observation to its actions.",
        ),
    ],
    scenario: Annotated[
        list[str] | None,
        typer.Option(
            help=f"A map, a TOML file or {HELD_OUT}; repeat it for several. "
            f"By default the paper's maps and {HELD_OUT}."
        ),
    ] = None,
    episodes: Annotated[
        int, typer.Option(min=1, max=MAX_EPISODES, help="Episodes on each map.")
    ] = 200,
    fog: battle_options.Fog = False,
    moves: battle_options.Moves = False,
    defenders: battle_options.Defenders = None,
    seed: Seed = 0,
    out: Out = None,
    workers: WorkerCount = 1,
) -> None:
    """Measure win rates with 95% intervals, on any maps and on the held-out battles."""
    found = {name: _load(name, seed) for name in names}
    options = {"fog": fog, "moves": moves, "defenders": defenders}
    maps = {
        name: battles.portable("generated" if name == HELD_OUT else name, **options)
        for name in scenario or _DEFAULT_MAPS
    }
    settings = {
        "policies": {name: loaded and loaded.digest for name, loaded in found.items()},
        "maps": {name: own for name, (_, own) in maps.items()},
        "episodes": episodes,
        "seed": seed,
    }
    pairs = [(place, name) for place in maps for name in found]
    jobs = {
        str(number): partial(_play, found[name], maps[place][0], place, episodes, seed)
        for number, (place, name) in enumerate(pairs)
    }
    with open_run("evaluate", settings, out, workers) as run:
        with progress_bar("Evaluating") as progress:
            played = dict(zip(pairs, run.map("maps", jobs, progress).values(), strict=True))
        results = [_summary(*pair, result) for pair, result in played.items()]
        _show(results, episodes)
        outcomes = {pair: Outcomes.joined([result]) for pair, result in played.items()}
        by_seed = {pair: Outcomes(*(c[None] for c in each)) for pair, each in outcomes.items()}
        run.write_table("episodes.csv", episode_table(by_seed, [seed]))
        run.finish({"results": results})


def _load(name: str, seed: int) -> LoadedPolicy | None:
    """None stands for the fixed sequence, which is searched for on each map."""
    return None if name == FIXED_SEQUENCE else load_policy(name, seed, by_type=True)


def _play(
    loaded: LoadedPolicy | None, make_env: MakeEnv, place: str, episodes: int, seed: int
) -> dict[str, Any]:
    space = make_env(num_envs=1).single_observation_space["observation"]  # type: ignore[index]
    rows = min(episodes, 100, max(_BATCH_BYTES // (4 * int(np.prod(space.shape))), 1))
    env = make_env(num_envs=rows)
    practice, held_out = (TRAINING_BATTLES, HELD_OUT_BATTLES) if place == HELD_OUT else (None, None)
    policy = loaded or best_fixed_sequence(make_env, seed, practice)
    return evaluate(policy, env, episodes, seed, held_out)._asdict() | {
        "kind": loaded.kind if loaded else "fixed sequence",
        "by_type": loaded is not None and not loaded.fits(env.metadata),
    }


def _summary(place: str, name: str, result: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "scenario": place,
        "policy": name,
        "kind": result["kind"],
        "win_rate": Estimate(*result["win_rate"])._asdict(),
        "mean_return": result["returns"].mean(),
        "mean_steps": result["steps"].mean(),
        "carried_by_type": result["by_type"],
    }


def _show(results: list[dict[str, Any]], episodes: int) -> None:
    rows = [
        [
            row["scenario"],
            row["policy"] + " *" * row["carried_by_type"],
            row["kind"],
            percent(row["win_rate"]),
            f"{row['mean_return']:.1f}",
            f"{row['mean_steps']:.0f}",
        ]
        for row in results
    ]
    columns = ["map", "policy", "kind", "wins (95% interval)", "return", "steps"]
    print_table(f"{episodes:,} episodes on each map", columns, rows)
    if any(row["carried_by_type"] for row in results):
        console.print("* Trained for other units: each plays the mean policy of the nearest type.")


if __name__ == "__main__":
    run_command(main)
