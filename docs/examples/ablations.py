"""What each of the expert's skills and roles is worth, on each family's held-out battles."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations, product
from typing import Annotated, Any

import numpy as np
import typer

from agents.evaluation import evaluate
from agents.scripted import Expert
from wargus_lite.battle import FAMILIES, SPLITS, load_scenario
from wargus_lite.battle_v0 import vector_env
from wargus_lite_scripts.terminal import print_table, run_command

THREATS = {"escort": "knight", "rearguard": "brigand", "flanker": "catapult"}  # in a convoy


class OneGroup:
    """A convoy's footmen all take the role of the first (role, enemy) whose enemy is in sight."""

    def __init__(self, metadata: Mapping[str, Any], duties: Sequence[tuple[str, str]]) -> None:
        roles = [*(role for role, _ in duties), "escort"]
        self.experts = [Expert(metadata, reassign=fixed({role: 1})) for role in roles]
        self.rows = np.array([np.equal(metadata["unit_types"], enemy) for _, enemy in duties])

    def __call__(self, observation: Any) -> np.ndarray:
        alive = observation["units"][..., 0]
        pressing = np.column_stack([alive @ self.rows.T > 0, np.ones(len(alive))])
        actions = np.array([expert(observation) for expert in self.experts])
        return actions[pressing.argmax(axis=1), np.arange(len(alive))]


def fixed(shares: Mapping[str, float]) -> dict[str, Mapping[str, float]]:
    """The same split in every battle."""
    return dict.fromkeys(THREATS, shares)


def wins(
    episodes: int, scenario: Any, policy: Callable[..., Any] = Expert, **options: Any
) -> float:
    env = vector_env(min(episodes, 100), scenario, observation="shared", **options)
    return evaluate(policy(env.metadata), env, episodes).won.mean()


def skills(episodes: int, family: str) -> dict[str, float]:
    split = partial(wins, episodes, f"{family}:held-out")
    battles = [load_scenario(f"{family}:{number}") for number in SPLITS["held-out"]]
    return {
        "Nothing": split(),
        "Moves": split(moves=False),
        "Its sight of the ground": split(terrain=False),
        "The ground itself": wins(episodes, [replace(b, ground=0 * b.ground) for b in battles]),
        "Healing": split(partial(Expert, heal=False)),
        "The split: all escort": split(partial(Expert, role="escort")),
        "The split: all guard": split(partial(Expert, role="guard")),
    }


def convoy_roles(episodes: int) -> dict[str, float]:
    """Where there are several ways, the best counts."""
    split = partial(wins, episodes, "convoy:held-out")

    def best(*ways: Mapping[str, Mapping[str, float]]) -> float:
        return max(split(partial(Expert, reassign=way)) for way in ways)

    found = {"By the threats": split()}
    for role in THREATS:
        one, other = (each for each in THREATS if each != role)
        found[f"No {role}"] = best(*({role: {one: s, other: 1 - s}} for s in (0, 0.5, 1)))
    ninths = (np.array(parts) / 9 for parts in product(range(1, 6), repeat=3) if sum(parts) == 9)
    found["A fixed split"] = best(*(fixed(dict(zip(THREATS, s, strict=True))) for s in ninths))
    found |= {f"Only {role}": best(fixed({role: 1})) for role in THREATS}
    waiting = ("escort", "knight"), ("escort", "brigand"), ("flanker", "catapult")
    orders = *permutations(THREATS.items()), waiting
    found["One group"] = max(split(partial(OneGroup, duties=order)) for order in orders)
    return found


def main(episodes: Annotated[int, typer.Option(min=1)] = 1000) -> None:
    """Take away one thing at a time, and print the expert's wins."""
    columns = [skills(episodes, family) for family in FAMILIES]
    rows = [[name, *(f"{column[name]:.0%}" for column in columns)] for name in columns[0]]
    print_table("The expert's wins", ["Taken away", *FAMILIES], rows)
    rows = [[name, f"{rate:.0%}"] for name, rate in convoy_roles(episodes).items()]
    print_table("The roles of a convoy", ["The footmen", "Wins"], rows)


if __name__ == "__main__":
    run_command(main)
