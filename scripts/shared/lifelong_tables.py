"""What `lifelong` prints."""

from typing import Any

import numpy as np

from wargus_lite_scripts.terminal import console, percent, print_table


def show(summary: dict[str, Any], subject: str, battles: int, seeds: int) -> None:
    for split, found in summary["splits"].items():
        print_table(
            f"{subject}: {battles} {split} battles"
            + f", with 95% intervals over {seeds} seeds" * (seeds > 1),
            ["method", "episodes used", "wins", "by seed", "points over the script"],
            [
                [
                    name,
                    f"{row['episodes']:.1f}",
                    percent(row["win_rate"]),
                    f"{row['by_seed'].min():.0%} to {row['by_seed'].max():.0%}",
                    percent(row["over_script"], signed=True),
                ]
                for name, row in found["methods"].items()
            ],
        )
        gains = [
            [idea, percent(gain, signed=True), percent(gain["over_battles"], signed=True)]
            for idea, gain in found["ablations"].items()
        ]
        columns = ["idea", "points, over seeds", "over battles, for these seeds"]
        print_table(f"{subject}: each idea's own gain on {split}", columns, gains)
        if found["episodes_to_script"]:
            rows = [
                [name, _needed(row), row["never_reached"]]
                for name, row in found["episodes_to_script"].items()
            ]
            print_table(
                "Episodes to reach the script's win rate", ["method", "by seed", "never"], rows
            )
    costs = "; ".join(f"{purpose} {steps:,.0f}" for purpose, steps in summary["steps"].items())
    console.print(f"Steps that a seed's library cost: {costs}.")


def _needed(row: dict[str, Any]) -> str:
    return ", ".join(f">{row['limit']}" if np.isinf(n) else f"{n:.0f}" for n in row["episodes"])
