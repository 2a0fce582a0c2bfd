"""wargus-lite evaluate"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from agents.common.workers import Job
from agents.evaluation.battles import (
    MAX_EPISODES,
    MakeEnv,
    Outcomes,
    evaluate,
    rows_that_fit,
    win_rate_over_seeds,
)
from agents.evaluation.episode_table import episode_table
from agents.evaluation.intervals import Estimate
from agents.loading import LoadedPolicy, load_policies
from agents.scripted import SCRIPTS
from agents.scripted.fixed_sequence import best_fixed_sequence
from wargus_lite.battle_v0 import HELD_OUT_BATTLES, TRAINING_BATTLES
from wargus_lite_scripts.output import Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.shared import battle_options, battles
from wargus_lite_scripts.terminal import console, percent, print_table, progress_bar, run_command

HELD_OUT, FIXED_SEQUENCE = "held-out", "fixed-sequence"
_DEFAULT_MAPS = ("training", "transfer1", "transfer1-two-knights", "transfer2", HELD_OUT)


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
    fog: battle_options.Fog = None,
    reward: battle_options.Reward = None,
    moves: battle_options.Moves = False,
    defenders: battle_options.Defenders = None,
    seed: Seed = 0,
    out: Out = None,
    workers: WorkerCount = 1,
) -> None:
    """Measure win rates with 95% intervals, on any maps and on the held-out battles."""
    found = {name: _load(name, seed) for name in names}
    asked = {"fog": fog, "reward": reward, "moves": moves or None, "defenders": defenders}
    asked = {name: value for name, value in asked.items() if value is not None}
    places = list(dict.fromkeys(scenario or _DEFAULT_MAPS))
    jobs: dict[str, Job] = {}
    numbers: dict[tuple[str, str], list[str]] = {}
    maps = {}
    for place in places:
        make_env, maps[place] = battles.portable(
            "generated" if place == HELD_OUT else place, **asked
        )
        for name, seeds in found.items():
            for loaded in seeds:
                number = str(len(jobs))
                options = (loaded.options if loaded else {}) | asked
                jobs[number] = partial(_play, loaded, make_env, options, place, episodes, seed)
                numbers.setdefault((place, name), []).append(number)
    sources = {
        name: [loaded and [loaded.digest, loaded.options] for loaded in seeds]
        for name, seeds in found.items()
    }
    settings = {"policies": sources, "maps": maps, "episodes": episodes, "seed": seed}
    with open_run("evaluate", settings, out, workers) as run:
        with progress_bar("Evaluating") as progress:
            played = run.map("maps", jobs, progress)
        results = []
        tables = []
        for pair, own in numbers.items():
            each = [played[number] for number in own]
            outcomes = Outcomes(*(np.array([one[key] for one in each]) for key in Outcomes._fields))
            labels = [_seed_of(one["name"]) for one in each] if len(each) > 1 else [seed]
            results.append(_summary(*pair, each, outcomes, labels))
            tables.append(episode_table({pair: outcomes}, labels))
        _show(results, episodes)
        run.write_table("episodes.csv", pd.concat(tables))
        run.finish({"results": results})


def _load(name: str, seed: int) -> Sequence[LoadedPolicy | None]:
    """None stands for the fixed sequence, which is searched for on each map."""
    return [None] if name == FIXED_SEQUENCE else load_policies(name, seed, by_type=True)


def _seed_of(file: str) -> Any:
    label = Path(file).stem.removeprefix("seed-")
    return int(label) if label.isdecimal() else label


def _play(
    loaded: LoadedPolicy | None,
    make_env: MakeEnv,
    options: Mapping[str, Any],
    place: str,
    episodes: int,
    seed: int,
) -> dict[str, Any]:
    make_env = partial(make_env, **options)
    env = make_env(num_envs=rows_that_fit(make_env, min(episodes, 100)))
    practice, held_out = (TRAINING_BATTLES, HELD_OUT_BATTLES) if place == HELD_OUT else (None, None)
    policy = loaded or best_fixed_sequence(make_env, seed, practice)
    return evaluate(policy, env, episodes, seed, held_out)._asdict() | {
        "name": loaded.name if loaded else FIXED_SEQUENCE,
        "kind": loaded.kind if loaded else "fixed sequence",
        "options": {"fog": False, "reward": "attackers", **options},
        "by_type": loaded is not None and not loaded.fits(env.metadata),
    }


def _summary(
    place: str, name: str, each: Sequence[Mapping[str, Any]], outcomes: Outcomes, seeds: list[Any]
) -> dict[str, Any]:
    held_out = HELD_OUT_BATTLES if place == HELD_OUT else None
    by_seed = [
        {"seed": seed, **_measures(Estimate(*one["win_rate"]), one["returns"], one["steps"])}
        for seed, one in zip(seeds, each, strict=True)
    ]
    return {
        "scenario": place,
        "policy": name,
        "kind": each[0]["kind"],
        "options": each[0]["options"],
        **_measures(win_rate_over_seeds(outcomes.won, held_out), outcomes.returns, outcomes.steps),
        "carried_by_type": each[0]["by_type"],
        "by_seed": by_seed if len(each) > 1 else [],
    }


def _measures(win_rate: Estimate, returns: np.ndarray, steps: np.ndarray) -> dict[str, Any]:
    return {
        "win_rate": win_rate._asdict(),
        "mean_return": returns.mean(),
        "mean_steps": steps.mean(),
    }


def _show(results: list[dict[str, Any]], episodes: int) -> None:
    def figures(row: Mapping[str, Any]) -> list[str]:
        return [percent(row["win_rate"]), f"{row['mean_return']:.1f}", f"{row['mean_steps']:.0f}"]

    rows = []
    for row in results:
        options = row["options"]
        place = row["scenario"] + ", fog" * options["fog"]
        place += ", moves" * options.get("moves", False)
        place += f", defenders {options.get('defenders')}" * ("defenders" in options)
        place += f", reward {options['reward']}" * (options["reward"] != "attackers")
        kind = row["kind"] + f", {len(row['by_seed'])} seeds" * bool(row["by_seed"])
        rows.append([place, row["policy"] + " *" * row["carried_by_type"], kind, *figures(row)])
        rows += [["", f"  seed {one['seed']}", "", *figures(one)] for one in row["by_seed"]]
    columns = ["map", "policy", "kind", "wins (95% interval)", "return", "steps"]
    print_table(f"{episodes:,} episodes on each map", columns, rows)
    if any(row["carried_by_type"] for row in results):
        console.print("* Trained for other units: each plays the mean policy of the nearest type.")


if __name__ == "__main__":
    run_command(main)
