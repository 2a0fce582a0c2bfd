"""How much of the possible gain the default `search` makes on some model files."""

import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from agents.mces import Settings, search_match
from wargus_lite.finite_games import Match, load_match
from wargus_lite.tabular import Controller
from wargus_lite.tabular.exact import joint_value, pooled, solve_within_limits
from wargus_lite_scripts.terminal import print_table, run_command


def main(
    files: list[Path],
    horizon: int = 6,
    discount: float | None = None,
    centralized: bool = False,
    seeds: Annotated[int, typer.Option(min=1)] = 10,
    explore: int | None = None,
) -> None:
    """Print each file's gains, from its best constant policy (0%) to the best known (100%)."""
    matches = (load_match(str(file), horizon, None, centralized, discount) for file in files)
    rows = [
        [file.name, *checked(match, seeds, explore)]
        for file, match in zip(files, matches, strict=True)
    ]
    columns = "file", "constant", "best known", "upper bound", "least gain", "95% or more"
    print_table(f"Horizon {horizon}, {seeds} seeds", [*columns, "most CPU s", "global"], rows)


def checked(match: Match, seeds: int, explore: int | None) -> list[str | int]:
    one, known = pooled(match.model), (match.horizon, match.discount)
    constants = (
        Controller.blind(each, *one.observation_counts) for each in np.eye(one.joint_actions)
    )
    constant = max(joint_value(one, [each], *known)[0] for each in constants)
    solved = solve_within_limits(match.model, *known)
    values, seconds, proved = [], [], 0
    for seed in range(seeds):
        began = time.process_time()
        result = search_match(match, Settings(explore=explore), seed)
        seconds.append(time.process_time() - began)
        values.append(match.value(match.names.controllers(result.graphs()), budget=10**9))
        proved += result.near_optimal
    best = max(solved.value, *values)
    gains = 1 - (best - np.array(values)) / max(best - constant, 1e-9)
    figures = (f"{each:.4g}" for each in (constant, best, solved.upper_bound))
    return [*figures, f"{gains.min():.1%}", sum(gains >= 0.95), f"{max(seconds):.0f}", proved]


if __name__ == "__main__":
    run_command(main)
