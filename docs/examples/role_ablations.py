"""What a run's gate is worth: the same network, with its roles given out in other ways."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from agents.common import InputError
from agents.evaluation import evaluate
from agents.loading import load_policies
from agents.roles import LearnedRoles
from wargus_lite.battle_v0 import vector_env
from wargus_lite_scripts.terminal import print_table, run_command


def ablations(learned: LearnedRoles, scenario: str, episodes: int) -> dict[str, float]:
    gate, options = learned.gate, learned.options
    env = vector_env(min(episodes, 200), scenario, observation="shared", **options)

    def wins(**changes: np.ndarray) -> float:
        return evaluate(replace(learned, gate=replace(gate, **changes)), env, episodes).won.mean()

    only = np.eye(len(gate.roles), dtype=bool)
    commonest = np.where(gate.kept, gate.biases, -np.inf).argmax(axis=1)
    alike = (only[[role] * len(commonest)] for role in np.flatnonzero(gate.kept.any(axis=0)))
    return {
        "The gate": wins(),
        "By lot, in its usual shares": wins(slopes=0 * gate.slopes),  # a family's rows are by lot
        "By type: each kind's commonest role": wins(kept=only[commonest]),
        "All alike: the best one role": max(wins(kept=kept) for kept in alike),
    }


def main(run: str, scenario: str, episodes: Annotated[int, typer.Option(min=1)] = 200) -> None:
    """Print the wins on a family's split, for each seed of a run of `train --method roles`,
    or of a shipped name such as learned-roles:convoy."""
    policies = load_policies(run)
    if not isinstance(policies[0].content, LearnedRoles):
        raise InputError(f"{run} is no run of --method roles")
    columns = [ablations(each.content, scenario, episodes) for each in policies]
    rows = [[name, *(f"{column[name]:.0%}" for column in columns)] for name in columns[0]]
    print_table(f"Wins on {scenario}", ["Roles", *(Path(p.name).stem for p in policies)], rows)


if __name__ == "__main__":
    run_command(main)
