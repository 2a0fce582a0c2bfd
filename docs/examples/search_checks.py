"""How much of the possible gain the default `search` makes on some model files."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from agents.mces import Problem, Settings, search
from wargus_lite import model_file_v0
from wargus_lite.tabular import Controller, FiniteVectorEnv, Game, reward_range
from wargus_lite.tabular.exact import Table, joint_value, pooled, solve_decentralized, table_value
from wargus_lite_scripts.terminal import print_table, run_command


def main(
    files: list[Path],
    horizon: int = 6,
    centralized: bool = False,
    seeds: Annotated[int, typer.Option(min=1)] = 10,
    explore: int | None = None,
) -> None:
    """Print each file's gains, from its best constant policy (0%) to its optimum (100%)."""
    rows = [
        [file.name, *checked(model_file_v0.game(file, horizon), centralized, seeds, explore)]
        for file in files
    ]
    columns = "file", "constant", "optimum", "least gain", "95% or more", "most steps", "global"
    print_table(f"Horizon {horizon}, {seeds} seeds", columns, rows)


def checked(game: Game, centralized: bool, seeds: int, explore: int | None) -> list[str | int]:
    horizon, one = game.horizon, pooled(game.model)
    model = one if centralized else game.model
    constants = (
        Controller.blind(each, *one.observation_counts) for each in np.eye(one.joint_actions)
    )
    constant = max(joint_value(one, [each], horizon)[0] for each in constants)
    best = solve_decentralized(model, horizon).value
    team = list(zip(model.action_counts, model.observation_counts, strict=True))
    problem = Problem(horizon, *reward_range(model), model.blank_start, team=team)
    gains, steps, proved = [], [], 0
    for seed in range(seeds):
        result = search(
            lambda rows: FiniteVectorEnv(game, rows), problem, Settings(explore=explore), seed=seed
        )
        tables = [Table(agent.policy, agent.sequences.successors()) for agent in result.agents]
        missed = best - table_value(model, tables, horizon)
        gains.append(1 - missed / max(best - constant, 1e-9))
        steps.append(result.env_steps)
        proved += result.near_optimal
    good = sum(gain >= 0.95 for gain in gains)
    return [f"{constant:.4g}", f"{best:.4g}", f"{min(gains):.1%}", good, f"{max(steps):,}", proved]


if __name__ == "__main__":
    run_command(main)
