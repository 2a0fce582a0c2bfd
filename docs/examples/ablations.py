"""What each of the expert's skills is worth, on each family's held-out battles."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from agents.evaluation import evaluate
from agents.scripted import Expert
from wargus_lite.battle import FAMILIES, SPLITS, load_scenario
from wargus_lite.battle_v0 import vector_env
from wargus_lite_scripts.terminal import print_table, run_command


def main(episodes: Annotated[int, typer.Option(min=1)] = 1000) -> None:
    """Take away one thing at a time, and print the expert's wins."""

    def wins(scenario: Any, skills: dict[str, Any] | None = None, **options: Any) -> str:
        env = vector_env(min(episodes, 100), scenario, **options)
        return f"{evaluate(Expert(env.metadata, **skills or {}), env, episodes).won.mean():.0%}"

    columns = []
    for family in FAMILIES:
        split = f"{family}:held-out"
        battles = [load_scenario(f"{family}:{number}") for number in SPLITS["held-out"]]
        columns.append(
            {
                "Nothing": wins(split),
                "Moves": wins(split, moves=False),
                "Its sight of the ground": wins(split, terrain=False),
                "The ground itself": wins([replace(b, ground=0 * b.ground) for b in battles]),
                "Healing": wins(split, {"heal": False}),
                "The split: all escort": wins(split, {"role": "escort"}),
                "The split: all guard": wins(split, {"role": "guard"}),
            }
        )
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table("The expert's wins", ["Taken away", *FAMILIES], rows)


if __name__ == "__main__":
    run_command(main)
